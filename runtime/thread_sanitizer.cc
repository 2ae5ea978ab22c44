// Linked into programs that are built with ThreadSanitizer, which cannot see
// how Debian's abseil and oneTBB order threads. See also task_arena.cc.

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

// A status is retained inline but released in the library. This takes the
// library's place, so that both are seen.
void absl::Status::UnrefNonInlined(uintptr_t rep) {
  auto* shared = RepToPointer(rep);
  if (shared->ref.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
}

// For the copies and frees that the libraries make themselves. This hides no
// access that befrt's code makes.
extern "C" const char* __tsan_default_suppressions() {
  return "called_from_lib:libabsl_status.so\n"
         "called_from_lib:libabsl_cord.so\n"
         "called_from_lib:libtbb.so\n";
}
