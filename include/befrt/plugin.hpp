// Kernels as typed C++ functions and classes, over plugin.h. Header-only, for
// C++17 and later. docs/kernels.md is the guide.
//
//   float Negate(float x) { return -x; }
//
//   BEFRT_CPP_PLUGIN(registry) { registry.Add<Negate>("my.negate"); }
//
// Parameter                  What it receives
//   a number or bool           a scalar operand
//   Buffer<const T, rank>      an operand; without a rank, of any rank
//   Buffer<T, rank>            a result to fill
//   Variadic<P>                the operands, or results, that the others leave
//   Context                    threads, scratch memory and cancellation
//   Async                      the same and tasks; the kernel is asynchronous
//   Promise<T>                 a scalar result to set later; likewise
//   CUstream, cudaStream_t     the stream; the kernel is for CUDA
//
// A kernel returns nothing, a scalar, or a tuple or pair of scalars: its last
// results. It fails by throwing, with a code if the exception is a
// befrt::Error.
#ifndef BEFRT_PLUGIN_HPP_
#define BEFRT_PLUGIN_HPP_

#include <cstdint>
#include <string>
#include <type_traits>

#include "base.hpp"
#include "plugin.h"
#include "plugin/attributes.hpp"
#include "plugin/binding.hpp"
#include "plugin/buffer.hpp"
#include "plugin/context.hpp"

namespace befrt::plugin {

class Registry {
 public:
  explicit Registry(BefrtRegistry& registry) : registry_(&registry) {}

  // A kernel that waits for nothing. `cost_ns` is as in BefrtKernel.
  template <auto kFunction>
  void Add(const std::string& name, int64_t cost_ns = 0) {
    Register<OfFunction<kFunction>>(name, BEFRT_SYNC, cost_ns);
  }
  // The class is constructed for each op when a program is loaded, from
  // Attributes or from nothing. Several threads may be in operator() at once.
  template <typename Class>
  void Add(const std::string& name, int64_t cost_ns = 0) {
    Register<OfClass<Class>>(name, BEFRT_SYNC, cost_ns);
  }

  // A kernel that may sleep or wait.
  template <auto kFunction>
  void AddBlocking(const std::string& name) {
    Register<OfFunction<kFunction>>(name, BEFRT_BLOCKING, 0);
  }
  template <typename Class>
  void AddBlocking(const std::string& name) {
    Register<OfClass<Class>>(name, BEFRT_BLOCKING, 0);
  }

  // For custom calls only: a function that has one of XLA's signatures.
  template <typename... Ps>
  void AddXlaFunction(const std::string& name, BefrtTarget target,
                      void (*function)(Ps...)) {
    registry_->add_xla_function(registry_, name.c_str(), target,
                                reinterpret_cast<void (*)()>(function));
  }

 private:
  template <auto kFunction>
  struct OfFunction {
    using Binding = decltype(detail::BindingOf(kFunction));
    static constexpr decltype(BefrtKernel::create) Create = nullptr;
    static constexpr decltype(BefrtKernel::destroy) Destroy = nullptr;
    static void Call(BefrtCall& call) { Binding::Call(call, kFunction); }
  };

  template <typename Class>
  struct OfClass {
    using Binding = decltype(detail::BindingOf(&Class::operator()));
    static BefrtCode Create(BefrtSetup* setup) {
      return detail::Catch(setup, setup->fail, [&] {
        Attributes attributes(*setup, *setup->attributes);
        if constexpr (std::is_constructible_v<Class, Attributes&>) {
          setup->state = new Class(attributes);
        } else {
          setup->state = new Class();
        }
      });
    }
    static void Destroy(void* state) { delete static_cast<Class*>(state); }
    static void Call(BefrtCall& call) {
      Binding::Call(call, *static_cast<Class*>(call.state));
    }
  };

  template <typename Of>
  void Register(const std::string& name, BefrtMode mode, int64_t cost_ns) {
    const detail::Description type = Of::Binding::Describe();
    const std::string signature =
        "(" + type.operands + ") -> (" + type.results + ")";
    BefrtKernel kernel = {};
    kernel.struct_size = sizeof kernel;
    kernel.name = name.c_str();
    kernel.signature = signature.c_str();
    kernel.run = [](BefrtCall* call) {
      return detail::Catch(call, detail::FailCall, [&] { Of::Call(*call); });
    };
    kernel.create = Of::Create;
    kernel.destroy = Of::Destroy;
    kernel.target = type.target;
    kernel.mode = mode == BEFRT_SYNC && type.async ? BEFRT_ASYNC : mode;
    kernel.cost_ns = cost_ns;
    registry_->add_kernel(registry_, &kernel);
  }

  BefrtRegistry* registry_;
};

}  // namespace befrt::plugin

// Defines BefrtGetPlugin. The body of a function that takes a Registry&
// follows.
//
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter.
#define BEFRT_CPP_PLUGIN(registry)                                             \
  static void BefrtRegisterCppKernels(::befrt::plugin::Registry& registry);    \
  BEFRT_PLUGIN(befrt_c_registry) {                                             \
    ::befrt::plugin::Registry wrapped(*befrt_c_registry);                      \
    ::befrt::plugin::detail::Catch(befrt_c_registry, befrt_c_registry->fail,   \
                                   [&] { BefrtRegisterCppKernels(wrapped); }); \
  }                                                                            \
  static void BefrtRegisterCppKernels(::befrt::plugin::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // BEFRT_PLUGIN_HPP_
