// Objects that kernels share, found by their type and a key.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <utility>

namespace befrt {

class SharedState {
 public:
  // The one T for `key`, default-constructed on first use.
  template <typename T>
  T& Get(std::string_view key) {
    std::shared_ptr<void>& slot = objects_[{typeid(T), std::string(key)}];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

 private:
  std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>>
      objects_;
};

}  // namespace befrt
