// The two functions that XLA offers to custom calls. This is a shared object of
// its own, so that the runtime exports no symbol in XLA's name.

#include "runtime/plugins/xla_status.h"

#include <cstddef>
#include <cstring>

#include "include/befrt/base.h"

using befrt::plugins::XlaStatus;

BEFRT_EXPORT void XlaCustomCallStatusSetSuccess(XlaStatus* status) {
  status->failure.reset();
}

// The message ends at `length` or at a NUL.
BEFRT_EXPORT void XlaCustomCallStatusSetFailure(XlaStatus* status,
                                                const char* message,
                                                size_t length) {
  status->failure.emplace(message, strnlen(message, length));
}
