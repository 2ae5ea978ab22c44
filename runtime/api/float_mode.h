// Kernels assume that subnormals are kept, that rounding is to nearest and that
// nothing traps. The caller's own mode must reach neither them nor new threads
// and oneTBB arenas, which would impose it on other callers.
#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

#include <cfenv>
#include <optional>

namespace befrt::api {

// Puts this thread in that mode for as long as it lives.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fpu_control_t x87 = 0;
    _FPU_GETCW(x87);
    if (x87 != _FPU_DEFAULT) [[unlikely]] {
      std::fegetenv(&callers_environment_.emplace());
      std::fesetenv(FE_DFL_ENV);
    }
    if (sse_differs()) _mm_setcsr(_MM_MASK_MASK);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    if (callers_environment_) std::fesetenv(&*callers_environment_);
    if (sse_differs()) _mm_setcsr(callers_sse_);
  }

 private:
  bool sse_differs() const {
    return (callers_sse_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK;
  }

  const unsigned callers_sse_ = _mm_getcsr();
  // Slow to switch, so only for the x87 unit, whose mode the C library obeys.
  std::optional<std::fenv_t> callers_environment_;
};

}  // namespace befrt::api
