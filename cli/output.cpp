#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <tenloom/runtime/error.hpp>

namespace tenloom::cli {
namespace {

namespace fs = std::filesystem;

/// A path that cannot be followed stays as it is, for whatever opens it to report.
fs::path followed(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::current_path() / path, error);
  return error ? path : result;
}

/// The `errno` value that writing to `path` would surely give, or 0.
int obstacle_to_writing(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return EISDIR;
  if (access(path.c_str(), W_OK) == 0) return 0;
  if (errno != ENOENT || path.empty()) return errno;
  return access(followed(path).parent_path().c_str(), W_OK) == 0 ? 0 : errno;
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw Error(fmt::format("cannot write to standard output: {}", std::generic_category().message(errno)));
}

bool is_same_file(const fs::path& first, const fs::path& second) { return followed(first) == followed(second); }

void check_destination(const fs::path& path, const Module& module) {
  for (const fs::path& source : module.files()) {
    if (!is_same_file(path, source)) continue;
    throw Error(fmt::format("cannot write {}: the program is read from it", path.string()), "choose another name");
  }
  if (const int code = obstacle_to_writing(path); code != 0) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(code)));
  }
}

}  // namespace tenloom::cli
