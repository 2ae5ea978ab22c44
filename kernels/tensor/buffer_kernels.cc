#include "kernels/tensor/buffer_kernels.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "kernels/print_line.h"
#include "runtime/host_buffer.h"
#include "runtime/runtime.h"
#include "runtime/typed_kernel.h"

namespace befrt {
namespace {

absl::StatusOr<Ref<HostBuffer>> Slice(HostBuffer& buffer, int64_t offset,
                                      int64_t size) {
  const MutableBytes bytes = buffer.bytes();
  if (offset < 0 || size < 0 || size > std::ssize(bytes) - offset) {
    return absl::OutOfRangeError(
        absl::StrFormat("%d bytes at offset %d are not within a buffer of %d",
                        size, offset, bytes.size()));
  }
  return buffer.Slice(offset, size);
}

absl::StatusOr<Ref<HostBuffer>> Allocate(Runtime& runtime, int64_t size,
                                         int64_t alignment) {
  if (size < 0 || alignment < 0 || !std::has_single_bit<uint64_t>(alignment)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("needs a size of 0 or more and an alignment that is a "
                        "power of two, not %d and %d",
                        size, alignment));
  }
  const size_t slack =
      std::cmp_greater(alignment, Allocator::kAlignment) ? alignment : 0;
  BEFRT_ASSIGN_OR_RETURN(
      Ref<HostBuffer> block,
      HostBuffer::Allocate(runtime.allocator(), size + slack));
  const int64_t offset =
      -reinterpret_cast<uintptr_t>(block->data()) % alignment;
  return block->Slice(offset, size);
}

Chain PrintBuffer(const HostBuffer& buffer) {
  PrintLine("HostBuffer<pointer=0x%x, size=%d>",
            reinterpret_cast<uintptr_t>(buffer.data()), buffer.size());
  return {};
}

}  // namespace

absl::Status RegisterBufferKernels(KernelRegistry& registry) {
  return registry.Add({
      {"tfrt_dht.allocate_buffer", kKernel<Allocate>},
      {"tfrt_dht.get_buffer_slice", kKernel<Slice>},
      {"tfrt_dht.print_buffer", kKernel<PrintBuffer>},
  });
}

}  // namespace befrt
