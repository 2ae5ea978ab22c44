// Writes a file whole or not at all. A device or a pipe is written to as it is.
#pragma once

#include <filesystem>
#include <ostream>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace befrt {

// Whether WriteWhole could begin. It changes nothing.
absl::Status CheckWritable(const std::filesystem::path& path);

absl::Status WriteWhole(const std::filesystem::path& path,
                        absl::FunctionRef<void(std::ostream&)> write);

}  // namespace befrt
