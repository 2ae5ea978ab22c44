#include "tools/bef_executor/whole_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"

namespace befrt {
namespace {

namespace fs = std::filesystem;

absl::Status CannotWrite(const fs::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, "cannot write " + path.string());
}

bool IsSpecial(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// Renaming onto a symbolic link would replace the link.
fs::path Target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

fs::path DraftOf(const fs::path& target) {
  return target.parent_path() / absl::StrFormat(".befrt.%d.tmp", getpid());
}

}  // namespace

absl::Status CheckWritable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return CannotWrite(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT)
    return CannotWrite(path);
  if (IsSpecial(path)) return absl::OkStatus();
  const fs::path draft = DraftOf(Target(path));
  if (!std::ofstream(draft)) return CannotWrite(path);
  fs::remove(draft, ignored);
  return absl::OkStatus();
}

absl::Status WriteWhole(const fs::path& path,
                        absl::FunctionRef<void(std::ostream&)> write) {
  const auto write_to = [&](const fs::path& file) {
    std::ofstream out(file, std::ios::binary);
    write(out);
    out.close();
    return out.good();
  };
  if (IsSpecial(path))
    return write_to(path) ? absl::OkStatus() : CannotWrite(path);
  const fs::path target = Target(path), draft = DraftOf(target);
  if (write_to(draft) && std::rename(draft.c_str(), target.c_str()) == 0)
    return absl::OkStatus();
  absl::Status status = CannotWrite(path);
  std::remove(draft.c_str());
  return status;
}

}  // namespace befrt
