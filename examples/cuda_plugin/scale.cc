// A plugin with one name for two kernels, on the CPU and on CUDA: y = factor *
// x.
//
//   g++ -O2 -shared -fPIC -I$BEFRT/include -I$CUDA_PATH/include scale.cc
//       -L$CUDA_PATH/lib64/stubs -lcuda -o libscale.so

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

#include "befrt/plugin.hpp"

namespace {

using befrt::plugin::Attributes;
using befrt::plugin::Buffer;

// Each thread scales one element.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 x, .param .u64 y, .param .u64 size, .param .f32 factor) {
  .reg .pred %outside;
  .reg .b32 %block, %width, %thread;
  .reg .b64 %i, %size, %from, %to;
  .reg .f32 %value, %factor;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %i, %thread;
  mad.wide.u32 %i, %block, %width, %i;
  ld.param.u64 %size, [size];
  setp.ge.u64 %outside, %i, %size;
  @%outside ret;
  ld.param.u64 %from, [x];
  ld.param.u64 %to, [y];
  ld.param.f32 %factor, [factor];
  mad.lo.u64 %from, %i, 4, %from;
  mad.lo.u64 %to, %i, 4, %to;
  ld.f32 %value, [%from];
  mul.f32 %value, %value, %factor;
  st.f32 [%to], %value;
  ret;
})";

void Check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  throw std::runtime_error(name ? name : "an unknown CUDA error");
}

void CheckSizes(Buffer<const float> x, Buffer<float> y) {
  if (x.size() != y.size()) throw std::invalid_argument("the sizes differ");
}

class ScaleOnCpu {
 public:
  explicit ScaleOnCpu(const Attributes& attributes)
      : factor_(attributes.Get<float>("factor")) {}

  void operator()(Buffer<const float> x, Buffer<float> y) const {
    CheckSizes(x, y);
    for (int64_t i = 0; i < x.size(); ++i) y[i] = factor_ * x[i];
  }

 private:
  float factor_;
};

// The program's context is current in the constructor and the destructor.
class ScaleOnCuda {
 public:
  explicit ScaleOnCuda(const Attributes& attributes)
      : factor_(attributes.Get<float>("factor")) {
    CUmodule module = nullptr;
    Check(cuModuleLoadData(&module, kPtx));
    module_.reset(module);
    Check(cuModuleGetFunction(&function_, module, "scale"));
  }

  // Only enqueues the work: the stream orders it with the rest of the program.
  void operator()(CUstream stream, Buffer<const float> x,
                  Buffer<float> y) const {
    CheckSizes(x, y);
    if (x.size() == 0) return;
    constexpr int kThreads = 128;
    const float* from = x.data();
    float* to = y.data();
    int64_t size = x.size();
    float factor = factor_;
    void* arguments[] = {static_cast<void*>(&from), static_cast<void*>(&to),
                         &size, &factor};
    Check(cuLaunchKernel(function_, (size + kThreads - 1) / kThreads, 1, 1,
                         kThreads, 1, 1, 0, stream, arguments, nullptr));
  }

 private:
  float factor_;
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_{nullptr,
                                                            cuModuleUnload};
  CUfunction function_ = nullptr;
};

}  // namespace

BEFRT_CPP_PLUGIN(registry) {
  registry.Add<ScaleOnCpu>("demo.scale");
  registry.Add<ScaleOnCuda>("demo.scale");
}
