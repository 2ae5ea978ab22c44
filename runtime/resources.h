// State that kernels make while they run and that later kernels find again,
// such as the results of `tfrt.once`. Any thread may use it.
#pragma once

#include <mutex>
#include <string_view>

#include "runtime/shared_state.h"

namespace befrt {

class Resources {
 public:
  // The one T for `key`, default-constructed on first use.
  template <typename T>
  T& Get(std::string_view key) {
    std::lock_guard lock(mutex_);
    return state_.Get<T>(key);
  }

 private:
  std::mutex mutex_;
  SharedState state_;
};

}  // namespace befrt
