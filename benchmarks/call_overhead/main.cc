// Times a warm call of a compiled CPU program through libbefrt against its bare
// kernels, on one thread and the same buffers. The ways of calling take turns,
// and each figure is the median of its rounds.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "absl/strings/str_format.h"
#include "bef/status_macros.h"
#include "benchmarks/call_overhead/bare_kernels.h"
#include "include/befrt/befrt.hpp"

// The public classes, some of whose names the runtime's own also have.
namespace api = befrt::embedding;

namespace befrt {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kRounds = 101;
constexpr std::chrono::microseconds kRound(1000);

struct Way {
  const char* name;
  std::function<void()> call;
  std::vector<double> ns = std::vector<double>(kRounds);
};

double TimeCalls(const Way& way, int64_t calls) {
  const Clock::time_point start = Clock::now();
  for (int64_t i = 0; i < calls; ++i) way.call();
  return std::chrono::duration<double, std::nano>(Clock::now() - start)
             .count() /
         calls;
}

// The first way is the baseline.
void Race(std::span<Way> ways) {
  const int64_t calls =
      1 + std::chrono::nanoseconds(kRound).count() / TimeCalls(ways[0], 10);
  for (int round = 0; round < kRounds; ++round) {
    for (Way& way : ways) way.ns[round] = TimeCalls(way, calls);
  }
  for (Way& way : ways) {
    std::ranges::sort(way.ns);
    const double median = way.ns[kRounds / 2];
    absl::PrintF("%-42s %9.0f ns %+7.0f\n", way.name, median,
                 median - ways[0].ns[kRounds / 2]);
  }
}

std::span<std::byte> BytesOf(const api::Array& array) {
  return {static_cast<std::byte*>(array.info().data), array.info().byte_size};
}

// The arrays of a call, laid out for the API and for the bare kernels.
struct Arrays {
  Arrays(const api::Runtime& runtime, const BefrtSignature& signature,
         int64_t arena_bytes) {
    const auto allocate = [&](const api::Array& array) {
      buffers.push_back(BytesOf(array).data());
      return array;
    };
    for (const BefrtPort* port :
         std::span(signature.parameters, signature.parameter_count)) {
      arguments.push_back(allocate(runtime.Allocate(port->type)));
    }
    for (const BefrtPort* port :
         std::span(signature.results, signature.result_count)) {
      results.push_back(
          port->alias < 0
              ? allocate(runtime.Allocate(port->type))
              : runtime.Wrap(arguments[port->alias].info().data, port->type));
    }
    arena = allocate(runtime.Allocate<uint8_t>({arena_bytes}));
  }

  // The bytes of the results of `call`, from arguments that are always the
  // same.
  std::vector<std::byte> ResultsOf(const std::function<void()>& call) const {
    for (const api::Array& result : results)
      std::ranges::fill(BytesOf(result), std::byte{0});
    std::minstd_rand random;
    for (const api::Array& argument : arguments) {
      const bool is_float = argument.info().type.element == BEFRT_F32;
      std::ranges::fill(BytesOf(argument), std::byte{0});
      if (!is_float) continue;
      std::generate_n(argument.data<float>(), argument.size(), [&] {
        return std::uniform_real_distribution(-1.0f, 1.0f)(random);
      });
    }
    call();
    std::vector<std::byte> bytes;
    for (const api::Array& result : results)
      std::ranges::copy(BytesOf(result), std::back_inserter(bytes));
    return bytes;
  }

  std::vector<api::Array> arguments, results;
  api::Array arena;
  std::vector<std::byte*> buffers;
};

absl::Status Measure(const char* path) {
  const api::Runtime runtime(/*threads=*/1);
  const api::Program program = runtime.Load(path);
  const api::Function function = program.Find(program.function_names().at(0));
  BEFRT_ASSIGN_OR_RETURN(const bef::File file, bef::File::Open(path));
  const bef::Function& entry = *file.program().functions()->Get(0);
  if (!entry.signature())
    return absl::InvalidArgumentError("the program is not a compiled one");

  Arrays arrays(runtime, function.signature(),
                entry.signature()->arena_bytes());
  BareKernels bare;
  BEFRT_RETURN_IF_ERROR(bare.Load(file, entry, arrays.buffers));
  const api::CallOptions watched = {.cancellation = api::Cancellation(),
                                    .timeout = std::chrono::hours(1)};
  Way ways[] = {
      {"bare kernels", [&] { bare.Run(); }},
      {"C API", [&] { function.CallInto(arrays.arguments, arrays.results); }},
      {"C API, with a cancellation and a deadline",
       [&] { function.CallInto(arrays.arguments, arrays.results, watched); }},
      {"C API, allocating the results",
       [&] { function.Call(arrays.arguments); }},
  };
  if (arrays.ResultsOf(ways[0].call) != arrays.ResultsOf(ways[1].call)) {
    return absl::InternalError(
        "the bare kernels and the API give different results");
  }
  absl::PrintF("%d arrays, %d kernels\n",
               arrays.arguments.size() + arrays.results.size(), bare.size());
  Race(ways);
  return absl::OkStatus();
}

}  // namespace
}  // namespace befrt

int main(int argc, char** argv) {
  if (argc != 2) {
    absl::FPrintF(stderr, "usage: call_overhead PROGRAM.bef\n");
    return 2;
  }
  absl::Status status;
  try {
    status = befrt::Measure(argv[1]);
  } catch (const std::exception& error) {
    status = absl::UnknownError(error.what());
  }
  if (!status.ok())
    absl::FPrintF(stderr, "call_overhead: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
