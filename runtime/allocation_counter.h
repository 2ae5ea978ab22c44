// For tests that something allocates nothing. Linking this replaces the global
// operator new.
#pragma once

namespace befrt {

// The calling thread's calls of operator new so far.
int AllocationCount();

}  // namespace befrt
