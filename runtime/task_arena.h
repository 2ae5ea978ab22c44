// Worker threads that steal jobs from one another: all that befrt uses of
// oneTBB. Threads start when there is work for them. Any thread may call any
// method. Destroying the arena waits for its jobs.
#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "runtime/work_queue.h"

namespace befrt {

class TaskArena {
 public:
  // The arena owns no job, and does not touch one once it has begun to run.
  class Job {
   public:
    virtual void Run() = 0;

   protected:
    ~Job() = default;
  };

  // The cores that this process may use.
  static int CoreCount();
  // Of this thread among those of its arena, or 0.
  static int ThreadNumber();

  // `threads` counts one that calls WorkUntil.
  explicit TaskArena(int threads);
  ~TaskArena();

  // On one of the arena's threads, the job goes to that thread's deque.
  void Spawn(Job& job);
  // The job waits for those that are here already.
  void Enqueue(Job& job);
  // The destructor waits until what this gives is destroyed.
  Task Hold();
  // Calls `start`, then runs jobs until some thread has called `wake`. For one
  // thread at a time, which is not in a job.
  void WorkUntil(absl::FunctionRef<void(Task wake)> start);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace befrt
