// An asynchronous plugin in C++: counts a byte in a file, while the rest of the
// program goes on.
//
//   g++ -O2 -shared -fPIC -I$BEFRT/include count_byte.cc -o libcount_byte.so

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

#include "befrt/plugin.hpp"

namespace {

using befrt::plugin::Async;
using befrt::plugin::Attributes;
using befrt::plugin::Context;
using befrt::plugin::Promise;

std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw befrt::Error(BEFRT_NOT_FOUND, "cannot open " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

int64_t Count(const Context& context, const std::string& text, char byte) {
  constexpr int64_t kGrain = 1 << 16;
  std::atomic<int64_t> total = 0;
  context.ParallelFor(text.size(), kGrain, [&](int64_t begin, int64_t end) {
    context.ThrowIfCancelled();
    total += std::count(text.data() + begin, text.data() + end, byte);
  });
  return total;
}

class CountByte {
 public:
  explicit CountByte(const Attributes& attributes)
      : path_(attributes.Get<std::string>("path")) {}

  // Waits for the disk on a blocking thread, then counts on the others.
  void operator()(const Async& async, int32_t byte,
                  Promise<int64_t> count) const {
    async.EnqueueBlocking(
        [this, async, byte, count = std::move(count)]() mutable {
          async.Enqueue([async, byte, text = ReadFile(path_),
                         count = std::move(count)]() mutable {
            count.Set(Count(async, text, static_cast<char>(byte)));
          });
        });
  }

 private:
  std::string path_;
};

}  // namespace

BEFRT_CPP_PLUGIN(registry) { registry.Add<CountByte>("demo.count_byte"); }
