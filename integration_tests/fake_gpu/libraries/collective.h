// One rank's part in an NCCL operation: its rules and its result.

#pragma once

#include <nccl.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "integration_tests/fake_gpu/device/footprint.h"

namespace befrt::fake_gpu {

struct Collective {
  enum class Kind { kAllGather, kAllReduce, kReduceScatter, kSend, kRecv };

  // Rejects a bad type, reduction, peer or alignment, and buffers that overlap
  // other than in place.
  void Check() const;
  // Rejects `other` unless it is another rank's part in the same operation.
  void CheckMatches(const Collective& other) const;
  std::string Describe() const;

  bool IsPointToPoint() const {
    return kind == Kind::kSend || kind == Kind::kRecv;
  }
  ByteRange Input() const;
  ByteRange Output() const;

  // This rank's output, from the inputs of all that take part, by rank.
  std::vector<std::byte> Compute(
      std::span<const std::vector<std::byte>> inputs) const;

  Kind kind;
  uint64_t input = 0, output = 0;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t reduction = ncclSum;
  int peer = 0;
  int rank = 0, ranks = 0;
};

}  // namespace befrt::fake_gpu
