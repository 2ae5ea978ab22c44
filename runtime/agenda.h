// What an execution can do next without waiting. Only its runner uses it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/async_value.h"

namespace befrt {

struct FrameOp {
  Frame* frame;
  uint32_t op;
};

class Agenda {
 public:
  // A value that has its outcome, which its frame has yet to receive.
  void AddArrival(AsyncValue& value) {
    value.next = std::exchange(arrivals_, &value);
  }
  // Null if there is none.
  AsyncValue* TakeArrival() {
    return arrivals_ ? std::exchange(arrivals_, arrivals_->next) : nullptr;
  }

  // An op that was set aside and can now start.
  void AddReady(FrameOp ready, uint64_t frame_rank) {
    ready_.push_back({ready, frame_rank});
    std::ranges::push_heap(ready_, Later());
  }
  bool has_ready() const { return !ready_.empty(); }
  // The earliest, so that ready ops run in program order.
  FrameOp TakeReady() {
    std::ranges::pop_heap(ready_, Later());
    const FrameOp ready = ready_.back().op;
    ready_.pop_back();
    return ready;
  }

 private:
  struct Ready {
    FrameOp op;
    uint64_t frame_rank;
  };
  struct Later {
    bool operator()(const Ready& a, const Ready& b) const {
      return std::tie(a.frame_rank, a.op.op) > std::tie(b.frame_rank, b.op.op);
    }
  };

  AsyncValue* arrivals_ = nullptr;
  std::vector<Ready> ready_;
};

}  // namespace befrt
