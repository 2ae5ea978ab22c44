// What flows between kernels: scalars, chains and handles. Each fits in one
// untagged register, because types are checked when the program is loaded.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "runtime/object.h"

namespace befrt {

// An empty value that orders effects.
struct Chain {};

// The MLIR type that a C++ type stands for.
template <typename T>
inline constexpr std::string_view kTypeNameOf = T::kTypeName;
template <>
inline constexpr std::string_view kTypeNameOf<Chain> = "!tfrt.chain";
template <>
inline constexpr std::string_view kTypeNameOf<bool> = "i1";
template <>
inline constexpr std::string_view kTypeNameOf<int32_t> = "i32";
template <>
inline constexpr std::string_view kTypeNameOf<int64_t> = "i64";
template <>
inline constexpr std::string_view kTypeNameOf<uint32_t> = "ui32";
template <>
inline constexpr std::string_view kTypeNameOf<uint64_t> = "ui64";
template <>
inline constexpr std::string_view kTypeNameOf<float> = "f32";
template <>
inline constexpr std::string_view kTypeNameOf<double> = "f64";

// A type that is held in the register itself.
template <typename T>
concept Immediate =
    std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(uint64_t);

// A type that a register points to.
template <typename T>
concept Handle = std::derived_from<T, Object>;

// Whether values of the MLIR type `name` are handles.
constexpr bool IsHandleType(std::string_view name) {
  return name.starts_with('!') ? name != kTypeNameOf<Chain>
                               : name == "complex<f64>";
}

class Register {
 public:
  template <Immediate T>
  T Get() const {
    T value{};
    if constexpr (!std::is_empty_v<T>) {
      std::memcpy(static_cast<void*>(&value), this, sizeof(T));
    }
    return value;
  }
  template <Handle T>
  T& Get() const {
    return static_cast<T&>(*object_);
  }

  template <Immediate T>
  void Set(T value) {
    if constexpr (!std::is_empty_v<T>) {
      // Whole, since copying a register stalls after a narrower store.
      uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof(T));
      bits_ = bits;
    }
  }
  // Borrows an object that outlives the register's readers.
  void Set(Object& object) { object_ = &object; }
  // Holds the reference, which is not null, until Release.
  template <Handle T>
  void Set(Ref<T> object) {
    object_ = object.Leak();
  }
  void Release() { Ref<Object>::Adopt(object_); }

 private:
  union {
    uint64_t bits_ = 0;
    Object* object_;
  };
};

// A value of a type that is known only at run time. It does not own a handle.
class Value {
 public:
  Value() = default;
  Value(std::string_view type, Register contents)
      : type_(type), contents_(contents) {}
  template <Immediate T>
  explicit Value(T value) : type_(kTypeNameOf<T>) {
    contents_.Set(value);
  }
  Value(std::string_view type, Object& object) : type_(type) {
    contents_.Set(object);
  }

  std::string_view type() const { return type_; }
  Register contents() const { return contents_; }

  template <typename T>
  bool Is() const {
    return type_ == kTypeNameOf<T>;
  }
  // Requires Is<T>(), or a base class of the handle. Gives a scalar by value
  // and a handle by reference.
  template <typename T>
  decltype(auto) As() const {
    return contents_.Get<T>();
  }

 private:
  std::string_view type_;
  Register contents_;
};

}  // namespace befrt
