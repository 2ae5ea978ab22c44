#include "tools/bef_executor/diagnostics.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_format.h"
#include "bef/mapped_file.h"
#include "runtime/diagnostic.h"
#include "tools/exit_status.h"

namespace befrt {
namespace {

// A source that is gone, or was a pipe, expects nothing.
std::vector<Expectation> ReadExpectations(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  const absl::StatusOr<MappedFile> file = MappedFile::Open(path);
  if (!file.ok()) return {};
  return FindExpectations(AsChars(file->bytes()));
}

}  // namespace

void Diagnostics::Report(const absl::Status& error) {
  if (error.ok()) return;
  const std::string location = LocationOf(error);
  if (location.empty()) {
    PrintError(command_, error);
  } else {
    const std::string message =
        absl::StrFormat("runtime error: %s", error.message());
    if (IsExpected(location, message)) return;
    PrintError(location, absl::UnknownError(message));
  }
  as_expected_ = false;
}

bool Diagnostics::IsExpected(std::string_view location,
                             const std::string& message) {
  const std::string_view place = location.substr(0, location.rfind(':'));
  const size_t colon = place.rfind(':');
  auto [file, is_new] =
      expectations_by_file_.try_emplace(std::string(place.substr(0, colon)));
  if (is_new) file->second = ReadExpectations(file->first);

  const int64_t line = std::stoll(std::string(place.substr(colon + 1)));
  bool expected = false;
  for (Expectation& expectation : std::ranges::equal_range(
           file->second, line, {}, &Expectation::error_line)) {
    if (expectation.Matches(message)) expected = expectation.met = true;
  }
  return expected;
}

bool Diagnostics::Finish() {
  for (const auto& [path, expectations] : expectations_by_file_) {
    for (const Expectation& expectation : expectations) {
      if (expectation.met) continue;
      PrintError(
          absl::StrFormat("%s:%d", path, expectation.comment_line),
          absl::UnknownError(absl::StrFormat(
              "expected error \"%s\" was not produced", expectation.text)));
      as_expected_ = false;
    }
  }
  return as_expected_;
}

}  // namespace befrt
