// Kernels for the tests, which between them use all of plugin.hpp.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "befrt/plugin.hpp"

namespace {

using befrt::plugin::Async;
using befrt::plugin::Attributes;
using befrt::plugin::Buffer;
using befrt::plugin::Context;
using befrt::plugin::Promise;
using befrt::plugin::Variadic;

std::pair<int32_t, int32_t> DivRem(int32_t a, int32_t b) {
  if (b == 0) throw befrt::Error(BEFRT_INVALID_ARGUMENT, "division by zero");
  return {a / b, a % b};
}

std::tuple<double, bool, int64_t> Mix(bool negate, float x,
                                      int64_t n) noexcept {
  return {negate ? -x : x, !negate, n + 1};
}

int32_t Horner(int32_t x, Variadic<int32_t> coefficients, int32_t last) {
  int32_t value = 0;
  for (int i = 0; i < coefficients.size(); ++i)
    value = value * x + coefficients[i];
  return value * x + last;
}

// Also gives the sum of all elements.
float SumRows(Buffer<const float, 2> matrix, Buffer<float, 1> sums) {
  const int64_t width = matrix.shape(1);
  for (int64_t row = 0; row < sums.size(); ++row) {
    const float* first = matrix.data() + row * width;
    sums[row] = std::accumulate(first, first + width, 0.0F);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

void Describe(Variadic<Buffer<const void>> buffers) {
  for (int i = 0; i < buffers.size(); ++i) {
    std::printf("%s rank %d, %zu bytes\n", BefrtElementName(buffers[i].type()),
                buffers[i].rank(), buffers[i].byte_size());
  }
  std::fflush(stdout);
}

// Result i becomes x + i.
void Spread(Buffer<const float> x, Variadic<Buffer<float>> results) {
  for (int i = results.size() - 1; i >= 0; --i) {
    for (int64_t j = 0; j < x.size(); ++j) results[i][j] = x[j] + i;
  }
}

int64_t SumOfSquares(Context context, int64_t count) {
  auto* squares = context.Scratch<int64_t>(count);
  context.ParallelFor(count, 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) squares[i] = i * i;
  });
  return std::accumulate(squares, squares + count, int64_t{0});
}

class Counter {
 public:
  ~Counter() { std::printf("counted to %d\n", count_.load()); }
  int32_t operator()() { return ++count_; }

 private:
  std::atomic<int32_t> count_ = 0;
};

class ShowAttributes {
 public:
  explicit ShowAttributes(const Attributes& attributes) {
    std::ostringstream out;
    out << attributes.Get<int16_t>("n") << ' ' << attributes.Get<float>("x")
        << ' ' << attributes.GetOr("on", false) << ' '
        << attributes.GetOr("absent", 7) << ' '
        << attributes.Get<std::string_view>("text").size();
    for (const char* name : {"list", "array", "empty"}) {
      for (int32_t i : attributes.Get<std::vector<int32_t>>(name))
        out << ' ' << i;
    }
    const auto dense = attributes.Get<Buffer<const double, 2>>("dense");
    out << ' ' << dense.shape(0) << 'x' << dense.shape(1) << ':'
        << dense[dense.size() - 1];
    for (const Attributes& entry :
         attributes.Get<std::vector<Attributes>>("entries")) {
      out << ' ' << entry.Get<std::vector<std::string>>("words").back();
    }
    text_ = out.str();
  }
  void operator()() const { std::puts(text_.c_str()); }

 private:
  std::string text_;
};

class Narrow {
 public:
  explicit Narrow(const Attributes& attributes)
      : value_(attributes.Get<uint8_t>("value")) {
    if (value_ == 13) throw std::runtime_error("13 is unlucky");
  }
  int32_t operator()() const { return value_; }

 private:
  uint8_t value_;
};

struct ConfigLength {
  explicit ConfigLength(const Attributes& attributes)
      : length(attributes.Get<std::string_view>("backend_config").size()) {}
  int64_t operator()() const { return length; }
  int64_t length;
};

void AddOnOwnThread(int32_t a, int32_t b, Promise<int32_t> sum) {
  std::thread([a, b, sum = std::move(sum)]() mutable {
    sum.Set(a + b);
  }).detach();
}

// The call must not end before the last task of the chain.
void FillByTasks(const Async& async, Buffer<float> result) {
  for (int64_t i = 0; i < result.size(); ++i) {
    async.EnqueueBlocking([=] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      async.Enqueue([=] { result[i] = i + 1; });
    });
  }
}

// True if `count` calls are here at once.
bool Meet(int32_t count) {
  static std::mutex mutex;
  static std::condition_variable arrival;
  static int32_t arrived = 0;
  std::unique_lock lock(mutex);
  ++arrived;
  arrival.notify_all();
  return arrival.wait_for(lock, std::chrono::seconds(60),
                          [&] { return arrived >= count; });
}

void Throw(const Async& async, int32_t where, Promise<int32_t> result) {
  auto fail = [](const char* message) { throw std::runtime_error(message); };
  if (where == 0) fail("in the kernel");
  if (where == 1)
    async.Enqueue([=, result = std::move(result)] { fail("in a task"); });
  if (where == 2)
    async.ParallelFor(1000, 1, [&](int64_t, int64_t) { fail("in a loop"); });
  if (where == 3) throw 42;
}

void Print(int32_t x) { std::printf("printed %d\n", x); }

}  // namespace

BEFRT_CPP_PLUGIN(registry) {
  registry.Add<DivRem>("test.div_rem", /*cost_ns=*/2);
  registry.Add<Mix>("test.mix");
  registry.Add<Horner>("test.horner");
  registry.Add<SumRows>("test.sum_rows");
  registry.Add<Describe>("test.describe");
  registry.Add<Spread>("test.spread");
  registry.Add<SumOfSquares>("test.sum_of_squares");
  registry.Add<Counter>("test.counter");
  registry.Add<ShowAttributes>("test.show_attributes");
  registry.Add<Narrow>("test.narrow");
  registry.Add<ConfigLength>("test.config_length");
  registry.Add<AddOnOwnThread>("test.add_on_own_thread");
  registry.Add<FillByTasks>("test.fill_by_tasks");
  registry.Add<Meet>("test.meet");
  registry.AddBlocking<Meet>("test.meet_blocking");
  registry.Add<Throw>("test.throw");
  registry.AddBlocking<Print>("test.print");
}
