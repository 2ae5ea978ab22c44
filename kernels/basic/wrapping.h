// Integer arithmetic that wraps where C++ leaves an overflow undefined.
#pragma once

#include <concepts>
#include <type_traits>

namespace befrt {

template <std::signed_integral T>
T WrappingAdd(T a, T b) {
  return static_cast<std::make_unsigned_t<T>>(a) + b;
}

template <std::signed_integral T>
T WrappingSubtract(T a, T b) {
  return static_cast<std::make_unsigned_t<T>>(a) - b;
}

template <std::signed_integral T>
T WrappingMultiply(T a, T b) {
  return static_cast<std::make_unsigned_t<T>>(a) * b;
}

}  // namespace befrt
