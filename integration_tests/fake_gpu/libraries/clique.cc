#include "integration_tests/fake_gpu/libraries/clique.h"

#include <algorithm>
#include <condition_variable>

#include "integration_tests/fake_gpu/device/settings.h"
#include "integration_tests/fake_gpu/driver/machine.h"

namespace befrt::fake_gpu {
namespace {

auto& changed = *new std::condition_variable_any;

bool WaitFor(const auto& condition) {
  changed.notify_all();
  return changed.wait_for(GetMachine().mutex, GetSettings().peer_timeout,
                          condition);
}

// The operations of a group run side by side.
void CheckIndependent(std::span<const std::shared_ptr<Clique::Part>> group) {
  std::vector<Footprint> earlier;
  for (const auto& part : group) {
    Footprint footprint;
    for (const auto& [range, access] :
         {std::pair(part->collective.Input(), Access::kRead),
          std::pair(part->collective.Output(), Access::kWrite)}) {
      if (range.begin != range.end) footprint.Add(range, access);
    }
    footprint.Seal();
    for (size_t i = 0; i < earlier.size(); ++i) {
      Require(!footprint.FindConflict(earlier[i]), ncclInvalidUsage,
              "race: in one group, %s and %s share bytes that one writes",
              group[i]->collective.Describe(), part->collective.Describe());
    }
    earlier.push_back(std::move(footprint));
  }
}

}  // namespace

void Clique::FailTogether(const auto& body) {
  CheckAlive();
  try {
    body();
  } catch (const Failure& failure) {
    failure_ = failure;
    changed.notify_all();
    throw;
  }
  CheckAlive();
}

void Clique::CheckAlive() const {
  if (failure_)
    Decline(static_cast<ncclResult_t>(failure_->status), failure_->message);
}

void Clique::Join(int rank, int ranks, CUdevice device) {
  FailTogether([&] {
    Require(ranks_ == 0 || ranks_ == ranks, ncclInvalidUsage,
            "rank %d counts %d ranks, but another %d", rank, ranks, ranks_);
    for (const auto& [other, its_device] : devices_) {
      Require(other != rank, ncclInvalidUsage, "rank %d joins twice", rank);
      Require(its_device != device, ncclInvalidUsage,
              "ranks %d and %d are both on device %d", other, rank, device);
    }
    ranks_ = ranks;
    devices_[rank] = device;
    const bool ended =
        WaitFor([&] { return failure_ || std::ssize(devices_) == ranks_; });
    Require(ended, ncclInvalidUsage,
            "deadlock: only %d of %d ranks have joined", devices_.size(),
            ranks_);
  });
}

void Clique::Issue(std::span<const std::shared_ptr<Part>> group) {
  if (group.empty()) return;
  group[0]->clique->FailTogether([&] { CheckIndependent(group); });
  for (const auto& part : group)
    part->clique->FailTogether([&] { part->clique->Offer(part); });
  for (const auto& part : group) {
    const Collective& collective = part->collective;
    Clique& clique = *part->clique;
    if (part->is_enqueued) continue;
    clique.FailTogether([&] {
      Require(
          !collective.IsPointToPoint() || collective.peer != collective.rank,
          ncclInvalidUsage, "%s has no counterpart in its group",
          collective.Describe());
      Require(WaitFor([&] { return clique.failure_ || part->is_enqueued; }),
              ncclInvalidUsage, "deadlock: no peer answers %s",
              collective.Describe());
    });
  }
}

void Clique::Offer(const std::shared_ptr<Part>& part) {
  const Collective& collective = part->collective;
  std::vector<Queue*> queues;
  if (collective.IsPointToPoint()) {
    const bool sends = collective.kind == Collective::Kind::kSend;
    const auto link = sends ? std::pair(collective.rank, collective.peer)
                            : std::pair(collective.peer, collective.rank);
    queues = {&sends_[link], &receives_[link]};
    queues[sends ? 0 : 1]->push_back(part);
  } else {
    for (int rank = 0; rank < ranks_; ++rank)
      queues.push_back(&collectives_[rank]);
    queues[collective.rank]->push_back(part);
  }
  Match(queues);
}

void Clique::Match(std::span<Queue* const> queues) {
  if (std::ranges::any_of(queues, &Queue::empty)) return;
  Parts parts;
  for (Queue* queue : queues) {
    parts.push_back(queue->front());
    queue->pop_front();
    parts.front()->collective.CheckMatches(parts.back()->collective);
  }
  Start(parts);
  changed.notify_all();
}

// Each stream reads its input, waits for the others, and writes its output.
void Clique::Start(const Parts& parts) {
  Scheduler& scheduler = GetMachine().scheduler;
  const auto inputs =
      std::make_shared<std::vector<std::vector<std::byte>>>(parts.size());
  Clock all_read;
  for (size_t i = 0; i < parts.size(); ++i) {
    const ByteRange range = parts[i]->collective.Input();
    const auto read = [=](WorkMemory& memory) {
      const uint64_t size = range.end - range.begin;
      if (size == 0) return;
      const std::byte* bytes = memory.Use(range.begin, size, Access::kRead);
      (*inputs)[i].assign(bytes, bytes + size);
    };
    scheduler.Enqueue(parts[i]->stream,
                      {parts[i]->collective.Describe(), read});
    all_read.Join(scheduler.End(parts[i]->stream));
  }
  for (const auto& part : parts) {
    const auto write = [inputs,
                        collective = part->collective](WorkMemory& memory) {
      const std::vector<std::byte> bytes = collective.Compute(*inputs);
      if (bytes.empty()) return;
      std::ranges::copy(
          bytes, memory.Use(collective.output, bytes.size(), Access::kWrite));
    };
    scheduler.Order(part->stream, all_read);
    scheduler.Enqueue(part->stream, {part->collective.Describe(), write});
    part->is_enqueued = true;
  }
}

}  // namespace befrt::fake_gpu
