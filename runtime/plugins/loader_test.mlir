// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: tfrt_translate --mlir-to-bef program.mlir -o program.bef
// DEFINE: %{cc} = gcc -shared -fPIC -I%befrt_include
// DEFINE: %{fails} = not bef_executor program.bef 2>&1 --shared_libs

// A bare name is found here, and a library's start-up code leaves subnormals on.
// RUN: %{cc} -ffast-math half.c -o libhalf.so
// RUN: %{cc} empty.c -o libempty.so
// RUN: bef_executor program.bef --shared_libs=libempty.so,libhalf.so | FileCheck %s
// RUN: bef_executor program.bef --shared_libs=libhalf.so --shared_libs=libempty.so | FileCheck %s
// CHECK: 'main' returned 5.87747{{.}}e-39

// RUN: %{fails}=libabsent.so | FileCheck %s --check-prefix=ABSENT
// ABSENT: couldn't load library libabsent.so: {{.*}}No such file

// RUN: %{fails}=half.c | FileCheck %s --check-prefix=TEXT
// TEXT: couldn't load library half.c: {{.*}}ELF

// RUN: %{fails}=libempty.so | FileCheck %s --check-prefix=EMPTY
// EMPTY: unknown kernel name 'test.half'; libempty.so has neither BefrtGetPlugin nor

// RUN: cp libhalf.so libcopy.so
// RUN: %{fails}=libhalf.so,libcopy.so | FileCheck %s --check-prefix=TWICE
// TWICE: couldn't load library libcopy.so: duplicate kernel name 'test.half': libhalf.so has already

// RUN: %{cc} newer.c -o libnewer.so
// RUN: %{fails}=libnewer.so | FileCheck %s --check-prefix=NEWER
// NEWER: couldn't load library libnewer.so: it has plugin ABI {{[0-9]+}}, which is newer

// RUN: g++ -shared -fPIC upstream.cc -o libupstream.so
// RUN: %{fails}=libupstream.so | FileCheck %s --check-prefix=UPSTREAM
// RUN: g++ -shared -fPIC -DADD upstream.cc -o libupstream.so
// RUN: %{fails}=libupstream.so | FileCheck %s --check-prefix=UPSTREAM
// UPSTREAM: couldn't load library libupstream.so: it is a library for upstream TFRT, whose RegisterKernels

//--- program.mlir
func.func @main() -> f32 {
  %least_normal = tfrt.constant.f32 0x00800000
  %half = "test.half"(%least_normal) : (f32) -> f32
  tfrt.return %half : f32
}

//--- half.c
#include "befrt/plugin.h"

static BefrtCode Half(BefrtCall* call) {
  *(float*)call->results[0].scalar = *(float*)call->operands[0].scalar / 2;
  return BEFRT_OK;
}

BEFRT_PLUGIN(registry) {
  BefrtKernel kernel = {sizeof kernel, "test.half", "(f32) -> (f32)", Half};
  registry->add_kernel(registry, &kernel);
}

//--- empty.c
int nothing;

//--- newer.c
#include "befrt/plugin.h"

const BefrtPlugin* BefrtGetPlugin(void) {
  static const BefrtPlugin plugin = {sizeof plugin, BEFRT_PLUGIN_ABI + 1};
  return &plugin;
}

//--- upstream.cc
namespace tfrt {
struct KernelRegistry {
  void AddKernel(const char* name);
};
}

extern "C" void RegisterKernels(tfrt::KernelRegistry* registry) {
#ifdef ADD
  registry->AddKernel("test.half");
#endif
}
