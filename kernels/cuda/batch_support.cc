#include "kernels/cuda/batch_support.h"

#include <array>
#include <concepts>

#include "bef/status_macros.h"

namespace befrt::cuda {
namespace {

constexpr char kPtx[] = R"(
.version 7.0
.target sm_75
.address_size 64

// A thread for each matrix.
.visible .entry list_matrices(.param .u64 threads, .param .u64 pointers,
                              .param .u64 first, .param .u64 stride) {
  .reg .pred %skip;
  .reg .u32 %block, %width, %thread;
  .reg .u64 %i, %x, %y, %at;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %i, %thread;
  mad.wide.u32 %i, %block, %width, %i;
  ld.param.u64 %x, [threads];
  setp.ge.u64 %skip, %i, %x;
  @%skip ret;
  ld.param.u64 %x, [first];
  ld.param.u64 %y, [stride];
  mad.lo.u64 %x, %i, %y, %x;
  ld.param.u64 %at, [pointers];
  mad.lo.u64 %at, %i, 8, %at;
  st.u64 [%at], %x;
  ret;
}

// A thread for each 32-bit word. `width` counts words; `pitch` and `stride`, bytes.
.visible .entry copy_triangles(.param .u64 threads, .param .u64 to,
                               .param .u64 from, .param .u64 n,
                               .param .u64 width, .param .u64 pitch,
                               .param .u64 stride, .param .u64 upper) {
  .reg .pred %skip, %upper;
  .reg .u32 %block, %width, %thread, %word;
  .reg .u64 %i, %x, %n, %height, %row, %column, %low, %high, %at;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %i, %thread;
  mad.wide.u32 %i, %block, %width, %i;
  ld.param.u64 %x, [threads];
  setp.ge.u64 %skip, %i, %x;
  @%skip ret;

  ld.param.u64 %n, [n];
  ld.param.u64 %x, [width];
  mul.lo.u64 %height, %n, %x;
  rem.u64 %at, %i, %height;
  div.u64 %row, %at, %x;
  div.u64 %i, %i, %height;
  rem.u64 %column, %i, %n;
  div.u64 %i, %i, %n;

  ld.param.u64 %x, [upper];
  setp.ne.u64 %upper, %x, 0;
  selp.u64 %low, %row, %column, %upper;
  selp.u64 %high, %column, %row, %upper;
  setp.ge.u64 %skip, %low, %high;
  @%skip ret;

  mul.lo.u64 %at, %at, 4;
  ld.param.u64 %x, [pitch];
  mad.lo.u64 %at, %column, %x, %at;
  ld.param.u64 %x, [stride];
  mad.lo.u64 %at, %i, %x, %at;
  ld.param.u64 %x, [from];
  add.u64 %x, %x, %at;
  ld.u32 %word, [%x];
  ld.param.u64 %x, [to];
  add.u64 %x, %x, %at;
  st.u32 [%x], %word;
  ret;
}
)";

// Each kernel takes its number of threads, then more 64-bit numbers.
absl::Status Launch(const Function& kernel, const Stream& stream,
                    uint64_t threads, std::integral auto... arguments) {
  constexpr uint64_t kBlock = 256;
  std::array values = {threads, static_cast<uint64_t>(arguments)...};
  std::array<void*, values.size()> pointers;
  for (size_t i = 0; i < values.size(); ++i) pointers[i] = &values[i];
  return kernel.Launch(
      stream, {{(threads + kBlock - 1) / kBlock, 1, 1}, {kBlock, 1, 1}},
      pointers.data());
}

}  // namespace

absl::StatusOr<BatchSupport> BatchSupport::Load(Context& context) {
  BEFRT_ASSIGN_OR_RETURN(const Ref<Module> module,
                         Module::Load(context, {kPtx, sizeof(kPtx)}));
  BatchSupport support;
  BEFRT_ASSIGN_OR_RETURN(support.list_matrices_,
                         Function::Find(*module, "list_matrices"));
  BEFRT_ASSIGN_OR_RETURN(support.copy_triangles_,
                         Function::Find(*module, "copy_triangles"));
  return support;
}

absl::Status BatchSupport::ListMatrices(const Stream& stream,
                                        CUdeviceptr pointers, CUdeviceptr first,
                                        const Matrices& matrices,
                                        int32_t count) const {
  BEFRT_ASSIGN_OR_RETURN(const uint64_t width,
                         ElementBytes(matrices.array.type));
  return Launch(*list_matrices_, stream, count, pointers, first,
                matrices.stride * width);
}

absl::Status BatchSupport::CopyTriangles(const Stream& stream, CUdeviceptr to,
                                         CUdeviceptr from,
                                         const Matrices& matrices, int32_t n,
                                         int32_t count, bool upper) const {
  BEFRT_ASSIGN_OR_RETURN(const uint64_t width,
                         ElementBytes(matrices.array.type));
  const uint64_t words = width / sizeof(uint32_t);
  return Launch(*copy_triangles_, stream, words * n * n * count, to, from, n,
                words, matrices.ld * width, matrices.stride * width, upper);
}

}  // namespace befrt::cuda
