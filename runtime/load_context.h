// What a stateful kernel may ask about its op while a program is loaded. Views
// that it hands out stay valid as long as the program; the context does not.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <utility>

#include "absl/status/status.h"
#include "runtime/attribute.h"

namespace befrt {

class Device;
struct Kernel;
class KernelRegistry;
class Runtime;
namespace bef {
class File;
struct Op;
}  // namespace bef

// State that the ops of one program share, by type and key.
using SharedState =
    std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>>;

// What the ops of one program are loaded with.
struct LoadEnvironment {
  Runtime& runtime;
  const KernelRegistry& registry;
  const bef::File& file;
  Device* device;
  SharedState& shared;
};

// The call of a kernel that is being loaded.
struct CallSite {
  const Kernel& kernel;
  // Null for the call that stands for a native function.
  const bef::Op* op;
  std::span<const std::string_view> operand_types;
  std::span<const std::string_view> result_types;
};

class LoadContext {
 public:
  // A kernel of this cost is timed as it runs.
  static constexpr int64_t kUnknownCost = INT64_MAX;

  LoadContext(const LoadEnvironment& environment, const CallSite& site)
      : environment_(environment), site_(site) {}

  Runtime& runtime() const { return environment_.runtime; }
  const KernelRegistry& registry() const { return environment_.registry; }
  // The device of the program's target, or null if it names none.
  Device* device() const { return environment_.device; }
  const Kernel& kernel() const { return site_.kernel; }
  // For checking the types that the kernel's signature leaves open.
  std::span<const std::string_view> operand_types() const {
    return site_.operand_types;
  }
  std::span<const std::string_view> result_types() const {
    return site_.result_types;
  }

  AttributeView::Entries attributes() const;
  std::optional<AttributeView> FindAttribute(std::string_view name) const;
  bool HasAttribute(std::string_view name) const {
    return FindAttribute(name).has_value();
  }
  // T is as for AttributeView::As. If the attribute is missing or is something
  // else, this gives T() and the program fails to load.
  template <typename T>
  T Attribute(std::string_view name);
  // The first failure of Attribute.
  const absl::Status& status() const { return status_; }

  // The program's one T for `key`, default-constructed on first use: a loaded
  // module, say. It outlives the kernels.
  template <typename T>
  T& Shared(std::string_view key) {
    std::shared_ptr<void>& slot =
        environment_.shared[{typeid(T), std::string(key)}];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

  // Says that the kernel keeps one thread busy for about this long. The
  // executor runs slow, independent kernels side by side.
  void set_serial_cost_ns(int64_t ns) { serial_cost_ns_ = ns; }
  int64_t serial_cost_ns() const { return serial_cost_ns_; }

 private:
  const LoadEnvironment& environment_;
  CallSite site_;
  absl::Status status_;
  int64_t serial_cost_ns_ = 0;
};

}  // namespace befrt
