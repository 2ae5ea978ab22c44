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
    if (ready_.size() > 1) std::ranges::push_heap(ready_, Later());
  }
  bool has_ready() const { return !ready_.empty(); }
  // The earliest, so that ready ops run in program order.
  FrameOp TakeReady() {
    if (ready_.size() > 1) std::ranges::pop_heap(ready_, Later());
    const FrameOp ready = ready_.back().op;
    ready_.pop_back();
    return ready;
  }

  // An iteration whose loop can go on.
  void AddLoop(Frame& iteration) { later_loops_.push_back(&iteration); }
  bool has_loops() const { return !loops_.empty() || !later_loops_.empty(); }
  // The one that has waited longest.
  Frame& TakeLoop() {
    if (loops_.empty()) {
      loops_.assign(later_loops_.rbegin(), later_loops_.rend());
      later_loops_.clear();
    }
    Frame& iteration = *loops_.back();
    loops_.pop_back();
    return iteration;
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
  // A queue of two stacks, which unlike a deque keeps its memory.
  std::vector<Frame*> loops_;
  std::vector<Frame*> later_loops_;
};

}  // namespace befrt
