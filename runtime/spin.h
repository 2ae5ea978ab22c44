// Busy waiting, for events that come sooner than a sleeping thread would wake.
#pragma once

#include <immintrin.h>

#include <chrono>
#include <cstddef>
#include <thread>

namespace befrt {

// What threads poll has a line of its own.
inline constexpr size_t kCacheLine = 64;

// Polls `done` for about `limit`, and returns whether it came true.
template <typename Predicate>
bool SpinUntil(Predicate done, std::chrono::microseconds limit) {
  using Clock = std::chrono::steady_clock;
  auto poll = [&] {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      _mm_pause();
    }
    return false;
  };
  if (poll()) return true;
  for (const auto deadline = Clock::now() + limit; Clock::now() < deadline;) {
    // The awaited thread may be waiting for this very core.
    std::this_thread::yield();
    if (poll()) return true;
  }
  return false;
}

}  // namespace befrt
