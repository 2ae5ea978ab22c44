#include "kernels/cuda/fft_kernels.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/cuda/binding.h"
#include "kernels/cuda/blocking.h"
#include "kernels/cuda/fft.h"
#include "runtime/typed_kernel.h"

namespace befrt::cuda {
namespace {

class CreatePlan {
 public:
  explicit CreatePlan(LoadContext& context)
      : fft_{Enumerator<cufftType>(context, "kind"),
             context.Attribute<int64_t>("batch"),
             context.Attribute<std::vector<int64_t>>("dims"),
             context.Attribute<std::vector<int64_t>>("in_strides"),
             context.Attribute<std::vector<int64_t>>("out_strides")} {}

  void operator()(Runtime& runtime, Context& context,
                  Promise<FftPlan> plan) const {
    SetBlocking(runtime, std::move(plan),
                [&] { return FftPlan::Create(context, fft_); });
  }

 private:
  Fft fft_;
};

int64_t WorkspaceBytes(const FftPlan& plan) { return plan.workspace_bytes(); }

class Execute {
 public:
  explicit Execute(LoadContext& context)
      : direction_(context.Attribute<int32_t>("direction")) {}

  absl::Status operator()(const Stream& stream, FftPlan& plan,
                          const DeviceBuffer& input, const DeviceBuffer& output,
                          const DeviceBuffer& workspace) const {
    return plan.Run(stream, direction_, {input}, {output}, {workspace});
  }

 private:
  int direction_;
};

}  // namespace

absl::Status RegisterFftKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_gpu.fft.create", kStatefulKernel<CreatePlan>},
      {"tfrt_gpu.fft.get_workspace_size", kKernel<WorkspaceBytes>},
      {"tfrt_gpu.fft.execute", kStatefulKernel<Execute>},
  });
}

}  // namespace befrt::cuda
