// Results that arrive later. A kernel that cannot finish at once takes a
// Promise for each result, returns, and has some thread set them:
//
//   void Synchronize(Runtime& runtime, Ref<Stream> stream, Promise<Chain> done)
//   {
//     runtime.work_queue().EnqueueBlocking(
//         [stream, done = std::move(done)]() mutable {
//           done.Set(stream->Synchronize());
//         });
//   }
//
// Setting a promise never blocks and never runs a kernel or a destructor of the
// program: it posts the value to the call's mailbox.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/result.h"
#include "runtime/value.h"

namespace befrt {

class Frame;
class Mailbox;

// What the executor knows about a register besides its contents. It is looked
// at only while some value of the frame is pending or has failed.
struct AsyncValue {
  enum class State : uint8_t { kReady, kPending, kError };

  // Only the execution's runner uses these four.
  State state = State::kReady;
  // A kernel will post it. Any other pending value waits for the executor.
  bool promised = false;
  // How many more times the value is dropped before the drop that releases it.
  uint32_t holds = 0;
  // A list of the values in other frames that become whatever this one does.
  AsyncValue* followers = nullptr;

  // A promise's holder writes these, then posts the value.
  Register* contents = nullptr;
  absl::Status error;

  Frame* frame = nullptr;
  Mailbox* mailbox = nullptr;
  // In a list of followers, or of values that have arrived.
  AsyncValue* next = nullptr;
};

// Carries resolved values to an execution, and decides which thread runs it.
// The execution has one runner, which parks it when nothing is left to do; the
// next post wakes it. That is the only synchronisation in the executor.
class Mailbox {
 public:
  // Any thread. The execution may be gone by the time this returns.
  void Post(AsyncValue& value);

 protected:
  ~Mailbox() = default;

  // For the runner.
  bool has_posted() const { return posted_.load(std::memory_order_relaxed); }
  // The posted values, oldest first.
  AsyncValue* TakePosted();
  // Ends the calling thread's turn as the runner, unless a value was posted.
  bool TryPark();
  // Called by the post that finds the execution parked, to find it a runner.
  virtual void Wake() = 0;

 private:
  // A stack of values; null when it is empty, and `&parked_` when parked too.
  std::atomic<AsyncValue*> posted_ = nullptr;
  static inline AsyncValue parked_;
};

// Fails a value whose promise was dropped.
void Abandon(AsyncValue& value);

// The duty to resolve one result, of a scalar, chain or handle type T. A
// promise that is destroyed unset fails its result, so no call hangs.
template <typename T>
class Promise {
 public:
  using Contents = std::conditional_t<Handle<T>, Ref<T>, T>;

  explicit Promise(AsyncValue& value) : value_(&value) {}
  Promise(Promise&& other) noexcept
      : value_(std::exchange(other.value_, nullptr)) {}
  Promise& operator=(Promise&&) = delete;
  ~Promise() {
    if (value_) Abandon(*value_);
  }

  // Call one of these, once.
  void Set(Contents contents) {
    value_->contents->Set(std::move(contents));
    Post();
  }
  void Set(absl::StatusOr<Contents> result)
    requires(!std::same_as<T, Chain>)
  {
    result.ok() ? Set(*std::move(result)) : Fail(std::move(result).status());
  }
  void Set(absl::Status status)
    requires std::same_as<T, Chain>
  {
    status.ok() ? Post() : Fail(std::move(status));
  }
  void Fail(absl::Status error) {
    value_->error = std::move(error);
    Post();
  }

 private:
  void Post() {
    AsyncValue& value = *std::exchange(value_, nullptr);
    value.mailbox->Post(value);
  }

  AsyncValue* value_;
};

// The duty to say that an op without results has done its work.
template <>
class Promise<void> : public Promise<Chain> {
 public:
  using Promise<Chain>::Promise;
};

// The duty to resolve all results of an op, whatever their types.
class Promises {
 public:
  explicit Promises(std::span<AsyncValue> values) : values_(values) {}
  Promises(Promises&& other) noexcept
      : values_(std::exchange(other.values_, {})) {}
  Promises& operator=(Promises&&) = delete;
  ~Promises();

  // Call one of these, once. `results` have the op's types.
  void Set(std::vector<Result> results);
  void Fail(const absl::Status& error);

 private:
  std::span<AsyncValue> values_;
};

}  // namespace befrt
