#include "tools/bef_executor/run_handwritten.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "bef/status_macros.h"

namespace befrt {
namespace {

std::string Format(const Result& result) {
  if (!result.status.ok()) {
    return absl::StrFormat("<<error: %s>>", result.status.message());
  }
  const Value& value = result.value;
  if (value.Is<bool>()) return std::to_string(value.As<bool>());
  if (value.Is<int32_t>()) return std::to_string(value.As<int32_t>());
  if (value.Is<int64_t>()) return std::to_string(value.As<int64_t>());
  if (value.Is<uint32_t>()) return std::to_string(value.As<uint32_t>());
  if (value.Is<uint64_t>()) return std::to_string(value.As<uint64_t>());
  if (value.Is<float>()) return absl::StrFormat("%e", value.As<float>());
  if (value.Is<double>()) return absl::StrFormat("%e", value.As<double>());
  return absl::StrFormat("%s value", value.type());
}

}  // namespace

absl::Status RunHandwritten(
    const Function& function,
    absl::FunctionRef<void(const absl::Status&)> on_failure,
    const std::optional<Benchmark>& benchmark) {
  if (!function.argument_types().empty()) {
    absl::PrintF("--- Not running '%s' because it has arguments.\n",
                 function.name());
    return absl::OkStatus();
  }
  absl::PrintF("--- Running '%s':\n", function.name());
  std::vector<Result> results(function.result_count());
  Request request({.on_failure = on_failure});
  BEFRT_RETURN_IF_ERROR(function.Call(request, {}, results));
  if (!results.empty()) {
    absl::PrintF(
        "'%s' returned %s\n", function.name(),
        absl::StrJoin(results, ",", [](std::string* out, auto& result) {
          *out += Format(result);
        }));
  }
  if (!benchmark) return absl::OkStatus();
  // The first call has reported the failures.
  auto call = [&] {
    Request quiet;
    return function.Call(quiet, {}, results);
  };
  return benchmark->Run(call);
}

}  // namespace befrt
