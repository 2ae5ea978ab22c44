// A dense, row-major array in the memory of the host or of a device:
// `!t.tensor`.
#pragma once

#include <string_view>
#include <utility>

#include "bef/array_type.h"
#include "runtime/device.h"
#include "runtime/host_buffer.h"
#include "runtime/object.h"

namespace befrt {

class Tensor final : public Object {
 public:
  static constexpr std::string_view kTypeName = "!t.tensor";

  // The buffer has exactly the type's size.
  Tensor(ArrayType type, Ref<Buffer> buffer)
      : type_(std::move(type)), buffer_(std::move(buffer)) {}

  const ArrayType& type() const { return type_; }
  Buffer& buffer() const { return *buffer_; }
  // Null if the tensor is on a device.
  HostBuffer* host_buffer() const {
    return dynamic_cast<HostBuffer*>(buffer_.get());
  }

 private:
  ArrayType type_;
  Ref<Buffer> buffer_;
};

}  // namespace befrt
