// A range of bytes in host memory: `!ht.host_buffer`.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "bef/bytes.h"
#include "runtime/allocator.h"
#include "runtime/device.h"

namespace befrt {

class HostBuffer final : public Buffer {
 public:
  static constexpr std::string_view kTypeName = "!ht.host_buffer";

  // Uninitialised memory. The allocator outlives the buffer.
  static absl::StatusOr<Ref<HostBuffer>> Allocate(Allocator& allocator,
                                                  size_t size);
  // A view of memory that belongs to `owner`, or else outlives the buffer.
  static Ref<HostBuffer> Borrow(MutableBytes bytes,
                                Ref<Object> owner = nullptr);

  std::byte* data() const { return static_cast<std::byte*>(pointer()); }
  MutableBytes bytes() const { return {data(), size()}; }
  // Shares part of this buffer's memory, and keeps that alive.
  Ref<HostBuffer> Slice(size_t offset, size_t size);

 private:
  HostBuffer(MutableBytes bytes, Allocator* allocator, Ref<Object> owner)
      : Buffer(bytes.data(), bytes.size()),
        allocator_(allocator),
        owner_(std::move(owner)) {}
  ~HostBuffer() override;

  Allocator* allocator_;  // Null for a view.
  Ref<Object> owner_;
};

}  // namespace befrt
