// Times a chain of additions by a plugin's kernel against one by a built-in
// kernel.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "bef/test_program.h"
#include "include/befrt/plugin.hpp"
#include "runtime/plugins/loader.h"
#include "runtime/program.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

int32_t Add(int32_t a, int32_t b) { return a + b; }

void RegisterKernels(BefrtRegistry* c_registry) {
  plugin::Registry registry(*c_registry);
  registry.Add<Add>("plugin, cost declared", /*cost_ns=*/1);
  registry.Add<Add>("plugin, cost unknown");
}

// The least time for one op.
double Nanoseconds(const char* kernel, const KernelRegistry& registry) {
  constexpr int kOps = 200;
  bef::TestProgram source({"i32"});
  uint32_t sum = 0;
  for (int i = 0; i < kOps; ++i) sum = source.Call(kernel, {sum, 0}, {"i32"});
  source.Return({sum});
  Runtime runtime(WorkQueue::Create(2));
  const auto program = Program::Load(*source.Open(), registry, runtime).value();

  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int i = 0; i < 20'000; ++i) {
    Request request;
    const Value one(1);
    Result result;
    const auto start = std::chrono::steady_clock::now();
    program->functions()[0]
        .Call(request, {&one, 1}, {&result, 1})
        .IgnoreError();
    least = std::min<decltype(least)>(least,
                                      std::chrono::steady_clock::now() - start);
    if (result.value.As<int32_t>() != kOps + 1) std::abort();
  }
  return least.count() / kOps;
}

int Main() {
  KernelRegistry registry;
  const BefrtPlugin plugin = {sizeof plugin, BEFRT_PLUGIN_ABI, RegisterKernels};
  if (!registry.Add({{"built in", kKernel<Add>}}).ok() ||
      !RegisterPlugin(plugin, "benchmark", registry).ok()) {
    return 1;
  }
  const double built_in = Nanoseconds("built in", registry);
  std::printf("%-22s %5.2f ns\n", "built in", built_in);
  for (const char* kernel : {"plugin, cost declared", "plugin, cost unknown"}) {
    const double time = Nanoseconds(kernel, registry);
    std::printf("%-22s %5.2f ns  %.1fx\n", kernel, time, time / built_in);
  }
  return 0;
}

}  // namespace
}  // namespace befrt

int main() { return befrt::Main(); }
