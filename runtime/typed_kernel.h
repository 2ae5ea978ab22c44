// Makes kernels from C++ functions and classes, whose signatures say what the
// op takes and gives. Every call is checked against that when it is loaded.
//
//   // kKernel<Add>
//   int32_t Add(int32_t a, int32_t b);
//
//   // kStatefulKernel<Scale>
//   class Scale {
//    public:
//     explicit Scale(LoadContext& context)                 // optional
//         : factor_(context.Attribute<float>("factor")) {}
//     absl::Status Prepare(LoadContext& context);          // optional
//     float operator()(float x) const { return factor_ * x; }
//     ...
//
// A stateful kernel is made once for each op and lives as long as the program.
// Prepare is called if all attributes could be read. Several threads may be in
// operator() at once. No kernel may block: see runtime/async_value.h.
//
// Parameter                  What it receives
//   a scalar, Chain            an operand; trailing chains need no parameter
//   T&, const T&, Ref<T>       an operand of handle type T
//   Value                      an operand of any type
//   Variadic<P>                the operands that the others leave, each as a P
//   Runtime&                   the work queue and the allocator
//   Request&                   cancellation, and resources
//   Promise<T>                 a result to set later; the kernel returns void,
//                              and its operands live until all are set
//   Promise<void>              the same, for an op that has no result
//   Promises                   the same, for results that Prepare checks
//
// Return type                What the op gives
//   void                       nothing, or its promises
//   a scalar, Chain, Ref<T>    one result
//   T&                         a handle that lives as long as the program
//   std::tuple<...>            several results
//   absl::StatusOr<R>          R, or the error in every result
//   absl::Status               a chain, or the error
//   Jump                       those of a body, which Prepare checks
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "bef/status_macros.h"
#include "runtime/async_value.h"
#include "runtime/kernel.h"
#include "runtime/load_context.h"
#include "runtime/request.h"
#include "runtime/value.h"

namespace befrt {
namespace internal {

// How one operand is read as a parameter of type P.
template <typename P>
struct Operand {
  using T = std::remove_cvref_t<P>;
  static constexpr std::string_view kType = kTypeNameOf<T>;
  static P Read(const Register* registers, const KernelFrame&, uint32_t index) {
    return registers[index].Get<T>();
  }
};

template <typename T>
struct Operand<Ref<T>> {
  static constexpr std::string_view kType = kTypeNameOf<T>;
  static Ref<T> Read(const Register* registers, const KernelFrame&,
                     uint32_t index) {
    return Ref<T>(registers[index].Get<T>());
  }
};

template <>
struct Operand<Value> {
  static constexpr std::string_view kType = {};
  static Value Read(const Register* registers, const KernelFrame& frame,
                    uint32_t index) {
    return {frame.types[index], registers[index]};
  }
};

}  // namespace internal

// Any number of operands. Valid until the kernel returns.
template <typename P>
class Variadic {
 public:
  Variadic(const KernelFrame& frame, std::span<const uint32_t> operands)
      : frame_(frame), operands_(operands) {}

  size_t size() const { return operands_.size(); }
  std::span<const uint32_t> registers() const { return operands_; }
  P operator[](size_t i) const {
    return internal::Operand<P>::Read(frame_.registers, frame_, operands_[i]);
  }

 private:
  const KernelFrame& frame_;
  std::span<const uint32_t> operands_;
};

namespace internal {

// Joins arrays at compile time.
template <typename T, size_t... kSizes>
constexpr auto Concatenate(const std::array<T, kSizes>&... parts) {
  std::array<T, (kSizes + ... + 0)> all{};
  size_t size = 0;
  [[maybe_unused]] auto append = [&](const auto& part) {
    for (const T& element : part) all[size++] = element;
  };
  (append(parts), ...);
  return all;
}

// Walks over a call's registers. Once inlined it is a set of constant offsets.
struct Cursor {
  Register* registers;
  KernelFrame& frame;
  const uint32_t* operand;
  uint32_t variadic_count;
  uint32_t result;
  uint32_t promise = 0;
};

struct BindsNothing {
  static constexpr std::array<OperandSpec, 0> kOperands = {};
  static constexpr std::array<ResultSpec, 0> kResults = {};
  static constexpr bool kPromises = false;
};

// What a parameter of type P adds to the signature, and how it is bound.
template <typename P>
struct Parameter : BindsNothing {
  static constexpr std::array kOperands = {OperandSpec{Operand<P>::kType}};
  static P Take(Cursor& at) {
    return Operand<P>::Read(at.registers, at.frame, *at.operand++);
  }
};

template <typename P>
struct Parameter<Variadic<P>> : BindsNothing {
  static constexpr std::array kOperands = {
      OperandSpec{.type = Operand<P>::kType, .variadic = true}};
  static Variadic<P> Take(Cursor& at) {
    const uint32_t* first =
        std::exchange(at.operand, at.operand + at.variadic_count);
    return {at.frame, {first, at.variadic_count}};
  }
};

template <>
struct Parameter<Runtime&> : BindsNothing {
  static Runtime& Take(Cursor& at) { return at.frame.runtime; }
};

template <>
struct Parameter<Request&> : BindsNothing {
  static Request& Take(Cursor& at) { return *at.frame.request; }
};

template <typename T>
struct BindsPromise : BindsNothing {
  static constexpr bool kPromises = true;
  static Promise<T> Take(Cursor& at) {
    return Promise<T>(at.frame.promised[at.promise++]);
  }
};

template <typename T>
struct Parameter<Promise<T>> : BindsPromise<T> {
  static constexpr std::array kResults = {
      ResultSpec{.type = kTypeNameOf<T>, .owned = Handle<T>}};
};

template <>
struct Parameter<Promise<void>> : BindsPromise<void> {};

inline constexpr std::array kAnyResults = {
    ResultSpec{.type = {}, .variadic = true}};

template <>
struct Parameter<Promises> : BindsPromise<void> {
  static constexpr auto kResults = kAnyResults;
  static Promises Take(Cursor& at) { return Promises(at.frame.promised); }
};

// The results that a return type R stands for. Store returns false on failure.
template <typename R>
struct Returned {
  static constexpr std::array kResults = {
      ResultSpec{kTypeNameOf<std::remove_reference_t<R>>}};
  static bool Store(R result, Cursor& at) {
    at.registers[at.result++].Set(result);
    return true;
  }
};

template <>
struct Returned<void> : BindsNothing {};

template <typename T>
struct Returned<Ref<T>> {
  static constexpr std::array kResults = {
      ResultSpec{.type = kTypeNameOf<T>, .owned = true}};
  static bool Store(Ref<T> result, Cursor& at) {
    at.registers[at.result++].Set(std::move(result));
    return true;
  }
};

template <>
struct Returned<Jump> {
  static constexpr auto kResults = kAnyResults;
  static bool Store(const Jump& jump, Cursor& at) {
    at.frame.jump = jump;
    return true;
  }
};

template <typename... Rs>
struct Returned<std::tuple<Rs...>> {
  static constexpr auto kResults =
      Concatenate<ResultSpec>(Returned<Rs>::kResults...);
  static bool Store(std::tuple<Rs...> results, Cursor& at) {
    return std::apply(
        [&](Rs&... each) {
          return (Returned<Rs>::Store(std::forward<Rs>(each), at) && ...);
        },
        results);
  }
};

template <>
struct Returned<absl::Status> : Returned<Chain> {
  static bool Store(absl::Status status, Cursor& at) {
    if (status.ok()) [[likely]] {
      return true;
    }
    at.frame.failure = std::move(status);
    return false;
  }
};

template <typename R>
struct Returned<absl::StatusOr<R>> : Returned<R> {
  static bool Store(absl::StatusOr<R> result, Cursor& at) {
    return result.ok()
               ? Returned<R>::Store(*std::move(result), at)
               : Returned<absl::Status>::Store(std::move(result).status(), at);
  }
};

// `Self` is the class of a stateful kernel, or void.
template <auto kFunction, typename Self, typename R, typename... Ps>
struct Binding {
  static constexpr auto kOperands =
      Concatenate<OperandSpec>(Parameter<Ps>::kOperands...);
  static constexpr auto kResults = Concatenate<ResultSpec>(
      Returned<R>::kResults, Parameter<Ps>::kResults...);
  static constexpr bool kAsync = (Parameter<Ps>::kPromises || ...);
  static_assert(!kAsync || std::is_void_v<R>,
                "a kernel that takes promises gives all its results by them");

  static R Invoke(void* state, Cursor& at) {
    // Braces, unlike parentheses, evaluate from left to right.
    std::tuple<Ps...> arguments{Parameter<Ps>::Take(at)...};
    if constexpr (std::is_void_v<Self>) {
      return std::apply(kFunction, std::move(arguments));
    } else {
      return std::apply(*static_cast<Self*>(state), std::move(arguments));
    }
  }

  static bool Run(const KernelCall& call, Register* registers,
                  KernelFrame& frame) {
    const uint32_t variadic_count = call.operand_count + 1 - kOperands.size();
    Cursor at{registers, frame, call.operands, variadic_count,
              call.first_result};
    if constexpr (std::is_void_v<R>) {
      Invoke(call.state, at);
      return true;
    } else {
      return Returned<R>::Store(Invoke(call.state, at), at);
    }
  }

  static constexpr Kernel Make(decltype(Kernel::load) load) {
    return {Run, load, kOperands, kResults,
            kAsync                  ? Kernel::Kind::kAsync
            : std::same_as<R, Jump> ? Kernel::Kind::kJump
                                    : Kernel::Kind::kSync};
  }
};

template <auto kFunction, typename R, typename... Ps>
Binding<kFunction, void, R, Ps...> Bind(R (*)(Ps...));
template <auto kFunction, typename Self, typename R, typename... Ps>
Binding<kFunction, Self, R, Ps...> Bind(R (Self::*)(Ps...));
template <auto kFunction, typename Self, typename R, typename... Ps>
Binding<kFunction, Self, R, Ps...> Bind(R (Self::*)(Ps...) const);

template <auto kFunction>
using BindingOf = decltype(Bind<kFunction>(kFunction));

template <typename Self>
absl::StatusOr<Kernel::State> Load(LoadContext& context) {
  std::shared_ptr<Self> self;
  if constexpr (std::is_constructible_v<Self, LoadContext&>) {
    self = std::make_shared<Self>(context);
  } else {
    self = std::make_shared<Self>();
  }
  BEFRT_RETURN_IF_ERROR(context.status());
  if constexpr (requires { self->Prepare(context); }) {
    BEFRT_RETURN_IF_ERROR(self->Prepare(context));
    BEFRT_RETURN_IF_ERROR(context.status());
  }
  return self;
}

}  // namespace internal

template <auto kFunction>
inline constexpr Kernel kKernel = internal::BindingOf<kFunction>::Make(nullptr);

template <typename Self>
inline constexpr Kernel kStatefulKernel =
    internal::BindingOf<&Self::operator()>::Make(internal::Load<Self>);

}  // namespace befrt
