#include "runtime/api/boundary.h"

#include <algorithm>
#include <exception>
#include <new>
#include <string>

#include "absl/strings/str_format.h"
#include "runtime/c_types.h"
#include "runtime/diagnostic.h"

namespace befrt::api {
namespace {

// Reporting this must not need memory.
constinit BefrtError out_of_memory = {BEFRT_RESOURCE_EXHAUSTED, "out of memory",
                                      ""};

// Anything larger is a `struct_size` that was never set.
constexpr size_t kMaxOptionsBytes = 4096;

struct OwnedError : BefrtError {
  OwnedError(BefrtCode code, std::string message, std::string location)
      : message_text(std::move(message)), location_text(std::move(location)) {
    *static_cast<BefrtError*>(this) = {code, message_text.c_str(),
                                       location_text.c_str()};
  }

  const std::string message_text;
  const std::string location_text;
};

BefrtError* InternalError(const char* message) noexcept {
  try {
    return new OwnedError(BEFRT_INTERNAL, message, "");
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

}  // namespace

BefrtError* ToError(const absl::Status& status) noexcept {
  if (status.ok()) return nullptr;
  try {
    return new OwnedError(CodeOf(status), std::string(status.message()),
                          LocationOf(status));
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

BefrtError* ErrorFromException() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::exception& exception) {
    return InternalError(exception.what());
  } catch (...) {
    return InternalError("an exception of unknown type was thrown");
  }
}

absl::Status NullError(const char* name) {
  return absl::InvalidArgumentError(absl::StrFormat("'%s' is null", name));
}

absl::Status CopyOptions(const size_t& given_size, size_t first_size,
                         MutableBytes known) {
  if (given_size < first_size || given_size > kMaxOptionsBytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "'struct_size' is %d; set it to the sizeof the options", given_size));
  }
  // The size is the first field.
  const Bytes given(reinterpret_cast<const std::byte*>(&given_size),
                    given_size);
  const size_t common = std::min(given.size(), known.size());
  if (std::ranges::any_of(given.subspan(common),
                          [](std::byte b) { return b != std::byte{0}; })) {
    return absl::UnimplementedError(absl::StrFormat(
        "an option is set that libbefrt %s does not have; update the library",
        BefrtVersion()));
  }
  std::ranges::copy(given.first(common), known.begin());
  return absl::OkStatus();
}

}  // namespace befrt::api

const char* BefrtVersion() { return BEFRT_VERSION; }

void BefrtErrorFree(BefrtError* error) {
  if (error != &befrt::api::out_of_memory)
    delete static_cast<befrt::api::OwnedError*>(error);
}
