#include "runtime/backlog.h"

#include <mutex>
#include <span>
#include <utility>

namespace befrt {
namespace {

// An owner that takes longer than this for each move has tasks worth sharing.
constexpr std::chrono::microseconds kSlowMove(2);

}  // namespace

void Backlog::Push(Task&& task) {
  std::lock_guard lock(mutex_);
  if (tasks_.size() == tasks_.capacity() && first_ > tasks_.size() / 2) {
    tasks_.erase(tasks_.begin(), tasks_.begin() + std::exchange(first_, 0));
  }
  tasks_.push_back(std::move(task));
  ++moves_;
}

Task Backlog::Pop() {
  std::lock_guard lock(mutex_);
  if (first_ == tasks_.size()) return nullptr;
  ++moves_;
  return std::move(tasks_[first_++]);
}

void Backlog::Release(Sink sink) {
  std::lock_guard lock(mutex_);
  GiveAway(sink);
  claimed_.store(false, std::memory_order_release);
}

bool Backlog::HasTasks() {
  if (!claimed_) return false;
  std::lock_guard lock(mutex_);
  return first_ < tasks_.size();
}

bool Backlog::Inspect(Clock::time_point now, Sink sink) {
  if (!claimed_) return false;
  std::lock_guard lock(mutex_);
  const Clock::duration watched = now - inspected_;
  if (watched < kPatience) return moves_ > 0;
  if (moves_ * kSlowMove < watched) GiveAway(sink);
  inspected_ = now;
  return std::exchange(moves_, 0) > 0;
}

void Backlog::GiveAway(Sink sink) {
  for (Task& task : std::span(tasks_).subspan(first_)) sink(std::move(task));
  tasks_.clear();
  first_ = 0;
}

}  // namespace befrt
