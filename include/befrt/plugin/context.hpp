// Part of befrt/plugin.hpp: what a running kernel may ask of the runtime.
#ifndef BEFRT_PLUGIN_CONTEXT_HPP_
#define BEFRT_PLUGIN_CONTEXT_HPP_

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "../base.hpp"
#include "../plugin.h"

namespace befrt::plugin {
namespace detail {

// Calls `code`, and gives any exception to `fail(subject, ...)`.
template <typename Subject, typename Fail, typename Code>
BefrtCode Catch(Subject* subject, Fail fail, Code&& code) noexcept {
  try {
    code();
    return BEFRT_OK;
  } catch (const Error& error) {
    return fail(subject, error.code() ? error.code() : BEFRT_UNKNOWN,
                error.what());
  } catch (const std::bad_alloc& error) {
    return fail(subject, BEFRT_RESOURCE_EXHAUSTED, error.what());
  } catch (const std::exception& error) {
    return fail(subject, BEFRT_INTERNAL, error.what());
  } catch (...) {
    return fail(subject, BEFRT_INTERNAL,
                "the kernel threw an exception of unknown type");
  }
}

inline BefrtCode FailCall(BefrtCall* call, BefrtCode code,
                          const char* message) {
  return call->host->fail(call, code, message);
}

}  // namespace detail

// Any thread may use a copy until the call ends.
class Context {
 public:
  explicit Context(BefrtCall& call) : call_(&call) {}

  int threads() const { return call_->host->threads(call_); }

  bool cancelled() const { return call_->host->cancelled(call_); }
  void ThrowIfCancelled() const {
    if (cancelled()) throw Error(BEFRT_CANCELLED, "Cancelled");
  }

  // Room for `count` uninitialised elements, until the call ends. In a kernel
  // for CUDA it is on the device.
  template <typename T>
  T* Scratch(size_t count) const {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 64);
    const size_t bytes =
        count <= SIZE_MAX / sizeof(T) ? count * sizeof(T) : SIZE_MAX;
    void* memory = call_->host->scratch(call_, bytes);
    if (!memory) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }

  // Calls `body(begin, end)` on disjoint ranges that cover [0, count), side by
  // side. After an exception it starts no more, and throws that one here.
  template <typename Body>
  void ParallelFor(int64_t count, int64_t grain, Body&& body) const {
    struct Loop {
      Body& body;
      std::atomic<bool> failed;
      std::exception_ptr failure;
    } loop{body, {false}, nullptr};
    auto run = [](void* data, int64_t begin, int64_t end) noexcept {
      Loop& self = *static_cast<Loop*>(data);
      try {
        if (!self.failed.load(std::memory_order_relaxed)) self.body(begin, end);
      } catch (...) {
        if (!self.failed.exchange(true))
          self.failure = std::current_exception();
      }
    };
    call_->host->parallel_for(call_, count, grain, run, &loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

 protected:
  BefrtCall* call_;
};

// The context of an asynchronous kernel. The call ends when the kernel and its
// tasks have returned and the last copy of this is gone. One that was moved
// from no longer keeps the call from ending, but is usable until it does.
class Async : public Context {
 public:
  explicit Async(BefrtCall& call) : Context(call) { call_->host->hold(call_); }
  Async(const Async& other) : Async(*other.call_) {}
  Async(Async&& other) noexcept
      : Context(other), holds_(std::exchange(other.holds_, false)) {}
  Async& operator=(Async other) noexcept {
    std::swap(call_, other.call_);
    std::swap(holds_, other.holds_);
    return *this;
  }
  ~Async() {
    if (holds_) call_->host->release(call_);
  }

  // Runs `task()` later. An exception in it makes the call fail. Only a
  // blocking task may sleep or wait.
  template <typename Task>
  void Enqueue(Task task) const {
    Submit(call_->host->enqueue, std::move(task));
  }
  template <typename Task>
  void EnqueueBlocking(Task task) const {
    Submit(call_->host->enqueue_blocking, std::move(task));
  }

  // For threads that are not the runtime's, where nothing catches exceptions.
  void Fail(BefrtCode code, const std::string& message) const {
    detail::FailCall(call_, code, message.c_str());
  }

 private:
  template <typename Task>
  void Submit(decltype(BefrtHost::enqueue) enqueue, Task task) const {
    using Job = std::pair<BefrtCall*, Task>;
    auto run = [](void* data) {
      const std::unique_ptr<Job> job(static_cast<Job*>(data));
      detail::Catch(job->first, detail::FailCall, job->second);
    };
    enqueue(call_, run, new Job(call_, std::move(task)));
  }

  bool holds_ = true;
};

// A scalar result that is set later. It keeps the call from ending until then,
// and makes it fail if it is destroyed unset.
template <typename T>
class Promise {
 public:
  Promise(BefrtCall& call, T& result) : async_(call), result_(&result) {}
  Promise(Promise&& other) noexcept
      : async_(std::move(other.async_)),
        result_(std::exchange(other.result_, nullptr)) {}
  Promise& operator=(Promise other) noexcept {
    std::swap(async_, other.async_);
    std::swap(result_, other.result_);
    return *this;
  }
  ~Promise() {
    if (result_)
      async_.Fail(BEFRT_ABORTED, "the kernel did not set its result");
  }

  // Call one of these, once. A second call throws.
  void Set(T value) {
    T& result = TakeResult();
    const Async last = std::move(async_);
    result = value;
  }
  void Fail(BefrtCode code, const std::string& message) {
    TakeResult();
    const Async last = std::move(async_);
    last.Fail(code, message);
  }

 private:
  T& TakeResult() {
    if (result_) return *std::exchange(result_, nullptr);
    throw Error(BEFRT_FAILED_PRECONDITION,
                "the promise was already set, failed or moved");
  }

  Async async_;
  T* result_;
};

}  // namespace befrt::plugin

#endif  // BEFRT_PLUGIN_CONTEXT_HPP_
