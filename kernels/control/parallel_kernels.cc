#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/control/bodies.h"
#include "kernels/control/control_kernels.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

// Sets a chain when its last owner lets go, to the first error if there was
// one.
class Gathering {
 public:
  explicit Gathering(Promise<Chain> done) : done_(std::move(done)) {}
  ~Gathering() { done_.Set(std::move(status_)); }

  void Note(const absl::Status& status) {
    if (status.ok()) return;
    std::lock_guard lock(mutex_);
    status_.Update(status);
  }

 private:
  Promise<Chain> done_;
  std::mutex mutex_;
  absl::Status status_;
};

// Runs a region, or a function, on each block of a range.
template <bool kRegion>
class ParallelFor {
 public:
  absl::Status Prepare(LoadContext& context) {
    BEFRT_ASSIGN_OR_RETURN(
        body_, kRegion ? context.Region(0) : context.Callee("callee"));
    // The bounds and the block size are all i32, and the body takes the bounds.
    const TypeList chain(&kTypeNameOf<Chain>, 1);
    return CheckBody(body_, context.operand_types().subspan(1),
                     body_->result_types().empty() ? TypeList() : chain)
        .status();
  }

  void operator()(Runtime& runtime, Request& request, int32_t start,
                  int32_t end, int32_t block_size, Variadic<Value> operands,
                  Promise<Chain> done) const {
    if (block_size < 1) {
      return done.Fail(absl::InvalidArgumentError(absl::StrFormat(
          "the block size is %d, but must be at least 1", block_size)));
    }
    Blocks blocks{*body_,
                  request,
                  start,
                  end,
                  block_size,
                  CopyValues(operands),
                  std::make_shared<Gathering>(std::move(done))};
    runtime.work_queue().Enqueue([&runtime, blocks = std::move(blocks)] {
      runtime.work_queue().ParallelFor(blocks.count(), 1, blocks);
    });
  }

 private:
  struct Blocks {
    int64_t count() const {
      return std::max<int64_t>(end - start + size - 1, 0) / size;
    }

    void operator()(int64_t first, int64_t last) const {
      std::vector<Value> arguments(2);
      arguments.insert(arguments.end(), operands.begin(), operands.end());
      for (int64_t block = first; block < last; ++block) {
        if (request.cancelled()) return gathering->Note(request.reason());
        const int64_t begin = start + block * size;
        arguments[0] = Value(static_cast<int32_t>(begin));
        arguments[1] = Value(static_cast<int32_t>(std::min(begin + size, end)));
        StartBody(body, request, arguments,
                  [gathering = gathering](const std::vector<Result>& results) {
                    if (!results.empty()) gathering->Note(results[0].status);
                  });
      }
    }

    const Body& body;
    Request& request;
    int64_t start;
    int64_t end;
    int64_t size;
    std::vector<Value> operands;
    std::shared_ptr<Gathering> gathering;
  };

  const Body* body_ = nullptr;
};

}  // namespace

absl::Status RegisterParallelKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt.parallel_for.i32", kStatefulKernel<ParallelFor</*kRegion=*/true>>},
      {"tfrt.parallel_call.i32",
       kStatefulKernel<ParallelFor</*kRegion=*/false>>},
  });
}

}  // namespace befrt
