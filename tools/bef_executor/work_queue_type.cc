#include "tools/bef_executor/work_queue_type.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "kernels/print_line.h"

namespace befrt {
namespace {

bool ParseCount(absl::string_view text, int& count) {
  return absl::SimpleAtoi(text, &count) && count >= 1 &&
         count <= WorkQueue::kMaxThreads;
}

bool ParseMultiThreaded(absl::string_view type, int& threads, int& blocking) {
  if (type == "mstd") return true;
  if (!absl::ConsumePrefix(&type, "mstd:")) return false;
  const size_t comma = type.find(',');
  return ParseCount(type.substr(0, comma), threads) &&
         (comma == type.npos || ParseCount(type.substr(comma + 1), blocking));
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkQueue>> ChooseWorkQueue(
    const std::string& type) {
  if (type == "s") {
    PrintLine("Choosing single-threaded work queue.");
    return WorkQueue::Create(1);
  }
  int threads = WorkQueue::Create(0)->threads();
  int blocking = WorkQueue::kDefaultBlockingThreads;
  if (!ParseMultiThreaded(type, threads, blocking)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "couldn't create work queue type %s; it must be s or mstd[:N[,M]], "
        "with numbers from 1 to %d",
        type, WorkQueue::kMaxThreads));
  }
  PrintLine(
      "Choosing Multi-threaded C++ work queue (%d threads, %d blocking "
      "threads) work queue.",
      threads, blocking);
  // With the caller alone, blocking tasks would get no threads either.
  return WorkQueue::Create(std::max(threads, 2), blocking);
}

}  // namespace befrt
