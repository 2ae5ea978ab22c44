// Worker threads that steal tasks from one another: all that befrt uses of
// oneTBB. Threads start when there is work for them. Any thread may call any
// method. Destroying the arena waits for its tasks.
#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "runtime/work_queue.h"

namespace befrt {

class TaskArena {
 public:
  // Runs each task, in whatever surroundings it needs.
  class Server {
   public:
    virtual void Serve(Task& task) = 0;

   protected:
    ~Server() = default;
  };

  // The cores that this process may use.
  static int CoreCount();
  // Of this thread among those of its arena, or 0.
  static int ThreadNumber();

  // `threads` counts one that calls WorkUntil.
  TaskArena(int threads, Server& server);
  ~TaskArena();

  // On one of the arena's threads, the task goes to that thread's deque.
  void Spawn(Task task);
  // The task waits for those that are here already.
  void Enqueue(Task task);
  // The destructor waits until what this gives is destroyed.
  Task Hold();
  // Calls `start`, then runs tasks until some thread has called `wake`. For one
  // thread at a time, which is not in a task.
  void WorkUntil(absl::FunctionRef<void(Task wake)> start);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace befrt
