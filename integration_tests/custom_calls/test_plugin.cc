// The kernels that custom_calls_test.py calls. They compute on the host; with
// ON_CUDA they copy their arrays from and to the device.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "include/befrt/plugin.hpp"

#ifdef ON_CUDA
#include <cuda.h>
#endif

extern "C" void XlaCustomCallStatusSetFailure(void* status, const char* message,
                                              size_t size);

namespace {

using befrt::plugin::Attributes;
using befrt::plugin::Buffer;
using befrt::plugin::Variadic;
using Operands = Variadic<Buffer<const uint32_t>>;
using Results = Variadic<Buffer<uint32_t>>;
using Stream = CUstream_st*;
using Words = std::vector<uint32_t>;

void Require(bool condition, const char* message) {
  if (!condition) throw std::runtime_error(message);
}

#ifdef ON_CUDA
constexpr BefrtTarget kTarget = BEFRT_CUDA;

void Wait(Stream stream, CUresult enqueued) {
  Require(
      enqueued == CUDA_SUCCESS && cuStreamSynchronize(stream) == CUDA_SUCCESS,
      "a copy failed");
}

Words Read(Stream stream, const void* data, int64_t count) {
  Words words(count);
  if (count == 0) return words;
  Wait(stream,
       cuMemcpyDtoHAsync(words.data(), reinterpret_cast<CUdeviceptr>(data),
                         count * sizeof(uint32_t), stream));
  return words;
}

void Write(Stream stream, void* data, const Words& words) {
  if (words.empty()) return;
  Wait(stream,
       cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(data), words.data(),
                         words.size() * sizeof(uint32_t), stream));
}

template <typename Body>
struct Kernel : Body {
  using Body::Body;
  void operator()(Stream stream, Operands operands, Results results) {
    Body::Run(stream, operands, results);
  }
};
#else
constexpr BefrtTarget kTarget = BEFRT_CPU;

Words Read(Stream, const void* data, int64_t count) {
  const auto* first = static_cast<const uint32_t*>(data);
  return {first, first + count};
}

void Write(Stream, void* data, const Words& words) {
  std::ranges::copy(words, static_cast<uint32_t*>(data));
}

template <typename Body>
struct Kernel : Body {
  using Body::Body;
  void operator()(Operands operands, Results results) {
    Body::Run(nullptr, operands, results);
  }
};
#endif

bool Overlap(auto a, auto b) {
  return std::max<const uint32_t*>(a.begin(), b.begin()) <
         std::min<const uint32_t*>(a.end(), b.end());
}

// In the order of memory, element i of result k is (k + 1) * i, plus the sum of
// (j + 2) * operand j, repeated to that length. It fails unless result k is
// operand `aliases[k]` and overlaps nothing else.
class Mix {
 public:
  explicit Mix(Attributes& attributes)
      : aliases_(attributes.GetOr<std::vector<int>>("aliases", {})) {}

  void Run(Stream stream, Operands operands, Results results,
           uint32_t offset = 0) const {
    std::vector<Words> inputs(operands.size());
    for (int j = 0; j < operands.size(); ++j) {
      inputs[j] = Read(stream, operands[j].data(), operands[j].size());
    }
    for (int k = 0; k < results.size(); ++k) {
      CheckPlace(operands, results, k);
      Words words(results[k].size());
      for (uint32_t i = 0; i < words.size(); ++i) {
        words[i] = offset + (k + 1) * i;
        for (uint32_t j = 0; j < inputs.size(); ++j) {
          if (inputs[j].empty()) continue;
          words[i] += (j + 2) * inputs[j][i % inputs[j].size()];
        }
      }
      Write(stream, results[k].data(), words);
    }
  }

 private:
  void CheckPlace(Operands operands, Results results, int k) const {
    for (int j = 0; j < operands.size(); ++j) {
      if (!aliases_.empty() && aliases_.at(k) == j) {
        Require(results[k].data() == operands[j].data(), "not in place");
      } else {
        Require(!Overlap(results[k], operands[j]), "overlaps an operand");
      }
    }
    for (int other = 0; other < k; ++other) {
      Require(!Overlap(results[k], results[other]), "overlaps a result");
    }
  }

  std::vector<int> aliases_;
};

// Sleeps, appends `digit` to a number that the process keeps, and mixes that
// number into its results. A negative digit makes it fail.
class Record {
 public:
  explicit Record(Attributes& attributes)
      : mix_(attributes),
        digit_(attributes.Get<int>("digit")),
        sleep_(attributes.GetOr<int>("sleep_ms", 0)) {}

  void Run(Stream stream, Operands operands, Results results) const {
    static uint32_t number = 0;
    std::this_thread::sleep_for(sleep_);
    Require(digit_ >= 0, "a negative digit");
    number = number * 10 + digit_;
    mix_.Run(stream, operands, results, number);
  }

 private:
  Mix mix_;
  int digit_;
  std::chrono::milliseconds sleep_;
};

// Mixes, once a second call has begun.
struct Meet : Mix {
  using Mix::Mix;

  void Run(Stream stream, Operands operands, Results results) const {
    static std::mutex mutex;
    static std::condition_variable arrival;
    static int arrived = 0;
    std::unique_lock lock(mutex);
    ++arrived;
    arrival.notify_all();
    Require(arrival.wait_for(lock, std::chrono::seconds(60),
                             [] { return arrived == 2; }),
            "nobody came");
    Mix::Run(stream, operands, results);
  }
};

// Gives its attributes, then the shape of its operand.
class Echo {
 public:
  explicit Echo(Attributes& attributes)
      : words_{static_cast<uint32_t>(4 * attributes.Get<float>("quarters")),
               static_cast<uint32_t>(attributes.Get<int64_t>("large") >> 32),
               attributes.Get<bool>("flag"),
               attributes.Get<Attributes>("inner").Get<uint8_t>("byte")} {
    for (int n : attributes.Get<std::vector<int>>("list")) words_.push_back(n);
    for (uint8_t c : attributes.Get<std::string>("text")) words_.push_back(c);
  }

  void Run(Stream stream, Operands operands, Results results) const {
    Words words = words_;
    for (int d = 0; d < operands[0].rank(); ++d) {
      words.push_back(operands[0].shape(d));
    }
    Require(std::ssize(words) == results[0].size(), "another count");
    Write(stream, results[0].data(), words);
  }

 private:
  Words words_;
};

// ((a, (token, b)), c) -> ((a * b,), token, b + c), all scalars.
void Combine(Stream stream, const void* a, const void* b, const void* c,
             void* product, void* sum) {
  auto at = [&](const void* data) { return Read(stream, data, 1)[0]; };
  Write(stream, product, {at(a) * at(b)});
  Write(stream, sum, {at(b) + at(c)});
}

// Gives its four opaque bytes, and fails with any others as the message.
void Spell(Stream stream, void* out, const char* opaque, size_t size,
           void* status) {
  if (size != 4) return XlaCustomCallStatusSetFailure(status, opaque, size);
  const auto* bytes = reinterpret_cast<const uint8_t*>(opaque);
  Write(stream, out, Words(bytes, bytes + size));
}

#ifdef ON_CUDA
void XlaCombine(Stream stream, void** buffers, const char*, size_t) {
  Require(!buffers[1] && !buffers[5], "a token has memory");
  Combine(stream, buffers[0], buffers[2], buffers[3], buffers[4], buffers[6]);
}

void XlaSpell(Stream stream, void** buffers, const char* opaque, size_t size,
              void* status) {
  Spell(stream, buffers[0], opaque, size, status);
}
#else
void* Member(void* tuple, int i) { return static_cast<void**>(tuple)[i]; }

void XlaCombine(void* out, void** in) {
  Combine(nullptr, Member(in[0], 0), Member(Member(in[0], 1), 1), in[1],
          Member(Member(out, 0), 0), Member(out, 2));
}

void XlaSpell(void* out, void**, const char* opaque, size_t size,
              void* status) {
  Spell(nullptr, out, opaque, size, status);
}
#endif

}  // namespace

BEFRT_CPP_PLUGIN(registry) {
  registry.Add<Kernel<Mix>>("mix");
  registry.Add<Kernel<Echo>>("echo");
  registry.AddBlocking<Kernel<Record>>("record");
  registry.AddBlocking<Kernel<Meet>>("meet");
  registry.AddXlaFunction("combine", kTarget, XlaCombine);
  registry.AddXlaFunction("spell", kTarget, XlaSpell);
}
