// The ranks of one NCCL communicator, all in this process: how they meet, and
// how their operations pair up. All of it runs inside a Call().
//
// NCCL may block any call until the peers have made theirs, so the fake always
// does. Waiting releases the machine's mutex, and ends in a report of deadlock.

#pragma once

#include <cuda.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "integration_tests/fake_gpu/device/clock.h"
#include "integration_tests/fake_gpu/device/failure.h"
#include "integration_tests/fake_gpu/libraries/collective.h"

namespace befrt::fake_gpu {

class Clique {
 public:
  // An operation on its way to a stream.
  struct Part {
    std::shared_ptr<Clique> clique;
    Collective collective;
    Timeline stream;
    bool is_enqueued = false;
  };

  // Returns once all ranks have joined.
  void Join(int rank, int ranks, CUdevice device);
  int ranks() const { return ranks_; }
  const std::map<int, CUdevice>& devices() const { return devices_; }

  // Returns once each part has met its peers' and is on its stream.
  static void Issue(std::span<const std::shared_ptr<Part>> group);

 private:
  using Parts = std::vector<std::shared_ptr<Part>>;
  using Queue = std::deque<std::shared_ptr<Part>>;

  // Runs `body`. A failure of it fails the other ranks too, now and later.
  void FailTogether(const auto& body);
  void CheckAlive() const;
  void Offer(const std::shared_ptr<Part>& part);
  // Starts the first operation of `queues`, if none of them is empty.
  static void Match(std::span<Queue* const> queues);
  static void Start(const Parts& parts);

  int ranks_ = 0;
  std::map<int, CUdevice> devices_;
  std::optional<Failure> failure_;
  // What waits for a peer: collectives by rank, the rest by source and target.
  std::map<int, Queue> collectives_;
  std::map<std::pair<int, int>, Queue> sends_, receives_;
};

}  // namespace befrt::fake_gpu
