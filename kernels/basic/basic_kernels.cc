#include "kernels/basic/basic_kernels.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/basic/arithmetic_kernels.h"
#include "kernels/basic/constant_kernels.h"
#include "kernels/basic/print_kernels.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

Chain NewChain() { return {}; }

// The executor has done the waiting.
Chain MergeChains(Variadic<Value>) { return {}; }

struct HostDevice final : Object {
  static constexpr std::string_view kTypeName = "!tfrt.device";
  static constexpr std::string_view kName = "CPU:0";
};

class GetDevice {
 public:
  explicit GetDevice(LoadContext& context)
      : name_(context.Attribute<std::string_view>("device_name")) {}

  absl::StatusOr<Ref<HostDevice>> operator()(Chain) const {
    if (name_ == HostDevice::kName) return MakeRef<HostDevice>();
    return absl::NotFoundError(absl::StrFormat("cannot find device %s", name_));
  }

 private:
  std::string_view name_;
};

}  // namespace

absl::Status RegisterBasicKernels(KernelRegistry& registry) {
  BEFRT_RETURN_IF_ERROR(RegisterArithmeticKernels(registry));
  BEFRT_RETURN_IF_ERROR(RegisterConstantKernels(registry));
  BEFRT_RETURN_IF_ERROR(RegisterPrintKernels(registry));
  return registry.Add({
      {"tfrt.new.chain", kKernel<NewChain>},
      {"tfrt.merge.chains", kKernel<MergeChains>},
      {"tfrt.get_device", kStatefulKernel<GetDevice>},
  });
}

}  // namespace befrt
