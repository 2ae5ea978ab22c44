#include "runtime/host_buffer.h"

#include "absl/strings/str_format.h"

namespace befrt {

absl::StatusOr<Ref<HostBuffer>> HostBuffer::Allocate(Allocator& allocator,
                                                     size_t size) {
  if (size == 0) return Borrow({});
  auto* data = static_cast<std::byte*>(allocator.Allocate(size));
  if (!data) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("cannot allocate %d bytes of host memory", size));
  }
  return Ref<HostBuffer>::Adopt(
      new HostBuffer({data, size}, &allocator, nullptr));
}

Ref<HostBuffer> HostBuffer::Borrow(MutableBytes bytes, Ref<Object> owner) {
  return Ref<HostBuffer>::Adopt(
      new HostBuffer(bytes, nullptr, std::move(owner)));
}

HostBuffer::~HostBuffer() {
  if (allocator_) allocator_->Deallocate(data(), size());
}

}  // namespace befrt
