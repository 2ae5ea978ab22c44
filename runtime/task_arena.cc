// ThreadSanitizer cannot see inside the oneTBB library, so it would misjudge
// the inline half of oneTBB too. This file is therefore built without it, and
// tells it of each hand-over instead.

#include "runtime/task_arena.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <optional>
#include <utility>

#ifdef BEFRT_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace befrt {
namespace {

// What precedes a Give happens before what follows a Take of that address.
#ifdef BEFRT_THREAD_SANITIZER
void Give(const void* address) { __tsan_release(const_cast<void*>(address)); }
void Take(const void* address) { __tsan_acquire(const_cast<void*>(address)); }
#else
void Give(const void*) {}
void Take(const void*) {}
#endif

// The server of the task that this thread is running, if any.
thread_local const TaskArena::Server* serving = nullptr;

// A task as oneTBB keeps it, in memory that it reuses for others.
class Parcel {
 public:
  Parcel(TaskArena::Server& server, Task task)
      : server_(server), task_(std::move(task)) {}
  Parcel(Parcel&& other) noexcept : server_(other.server_) {
    Take(this);
    task_.emplace(std::move(*other.task_));
    Give(this);
  }

  // oneTBB calls its functors as const.
  void operator()() const {
    Take(this);
    const TaskArena::Server* outer = std::exchange(serving, &server_);
    server_.Serve(*task_);
    serving = outer;
    task_.reset();
    Give(this);
    Give(&server_);
  }

 private:
  TaskArena::Server& server_;
  mutable std::optional<Task> task_;
};

// A group waits for a deferred task until that is run or destroyed. This one is
// destroyed by its first call, or else with the function.
Task Detain(tbb::task_group& group, const void* waiter) {
  struct Token {
    Token(tbb::task_handle task, const void* waiter)
        : task(std::move(task)), waiter(waiter) {}
    Token(Token&&) noexcept = default;
    ~Token() { (*this)(); }

    void operator()() {
      if (!task) return;
      const tbb::task_handle released = std::move(task);
      Give(waiter);
    }

    tbb::task_handle task;
    const void* waiter;
  };
  return Token(group.defer([] {}), waiter);
}

}  // namespace

struct TaskArena::State {
  State(int threads, Server& server) : server(server), arena(threads) {
    if (threads > CoreCount()) {
      more_workers.emplace(tbb::global_control::max_allowed_parallelism,
                           threads);
    }
  }

  Server& server;
  // oneTBB starts no more workers than there are cores unless it is told to.
  std::optional<tbb::global_control> more_workers;
  tbb::task_arena arena;
  tbb::task_group tasks;
};

int TaskArena::CoreCount() { return tbb::info::default_concurrency(); }

int TaskArena::ThreadNumber() {
  return serving ? tbb::this_task_arena::current_thread_index() : 0;
}

TaskArena::TaskArena(int threads, Server& server)
    : state_(std::make_unique<State>(threads, server)) {}

TaskArena::~TaskArena() {
  if (!state_->arena.is_active()) return;
  state_->arena.execute([this] { state_->tasks.wait(); });
  Take(&state_->server);
}

void TaskArena::Spawn(Task task) {
  if (serving != &state_->server) return Enqueue(std::move(task));
  state_->tasks.run(Parcel(state_->server, std::move(task)));
}

void TaskArena::Enqueue(Task task) {
  // The task may end, and its owner destroy the arena, before enqueue returns.
  const Task held = Hold();
  state_->arena.enqueue(
      state_->tasks.defer(Parcel(state_->server, std::move(task))));
}

Task TaskArena::Hold() {
  state_->arena.initialize();
  return Detain(state_->tasks, &state_->server);
}

void TaskArena::WorkUntil(absl::FunctionRef<void(Task wake)> start) {
  tbb::task_group group;
  start(Detain(group, &group));
  state_->arena.execute([&] { group.wait(); });
  Take(&group);
}

}  // namespace befrt
