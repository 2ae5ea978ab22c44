// cuDNN's backend descriptors as typed bags of attributes. What the attributes
// mean is the business of cudnn_operations.h and cudnn_planning.h. All of it
// runs inside a Call().

#pragma once

#include <cudnn_graph.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "integration_tests/fake_gpu/driver/handles.h"

namespace befrt::fake_gpu {

class Descriptor {
 public:
  using Type = cudnnBackendDescriptorType_t;
  using Attribute = cudnnBackendAttributeName_t;

  explicit Descriptor(Type type);

  // These two check the attribute's name, type and count, and the descriptor's
  // state. CopyOut returns how many values there are.
  void CopyIn(Attribute attribute, cudnnBackendAttributeType_t type,
              int64_t count, const void* values);
  int64_t CopyOut(Attribute attribute, cudnnBackendAttributeType_t type,
                  int64_t capacity, void* values) const;

  Type type() const { return type_; }
  bool is_final() const { return is_final_; }
  void set_final() { is_final_ = true; }

  bool Has(Attribute attribute) const { return values_.contains(attribute); }

  // The getters reject a descriptor that lacks the attribute.
  template <typename T>
  std::vector<T> GetAll(Attribute attribute) const {
    const std::span<const std::byte> bytes = Bytes(attribute);
    return std::vector<T>(
        reinterpret_cast<const T*>(bytes.data()),
        reinterpret_cast<const T*>(bytes.data() + bytes.size()));
  }
  template <typename T>
  T Get(Attribute attribute) const {
    return GetAll<T>(attribute).front();
  }
  // An attribute that may be a float or a double.
  double GetReal(Attribute attribute, double if_unset) const;
  // The live, finalized descriptor of `type` that the attribute names.
  const Descriptor& Follow(Attribute attribute, Type type) const;

  // For what the library works out itself.
  template <typename T>
  void Set(Attribute attribute, const std::vector<T>& values) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    values_[attribute].assign(bytes.begin(), bytes.end());
  }

 private:
  std::span<const std::byte> Bytes(Attribute attribute) const;

  Type type_;
  bool is_final_ = false;
  std::map<Attribute, std::vector<std::byte>> values_;
};

Handles<cudnnBackendDescriptor_t, Descriptor, cudnnStatus_t>& Descriptors();

// The live descriptor `handle`, which must be of `type` and finalized.
const Descriptor& GetFinal(cudnnBackendDescriptor_t handle,
                           Descriptor::Type type);

}  // namespace befrt::fake_gpu
