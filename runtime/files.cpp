#include "runtime/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/format.hpp"

namespace tenloom {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code) {
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), describe_errno(code)));
}

/// The name that a new file must take to replace `path`, found by following links. Nothing, if there is no replacing
/// it: it is not a regular file, or it stands for an open descriptor, as /dev/stdout does by way of /proc.
std::optional<fs::path> replaceable_name(fs::path path) {
  constexpr int max_links = 40;
  std::error_code error;
  for (int links = 0; links < max_links; ++links) {
    const fs::file_type type = fs::symlink_status(path, error).type();
    if (type == fs::file_type::regular || type == fs::file_type::not_found) return path;
    if (type != fs::file_type::symlink) break;
    if (fs::canonical(path.parent_path(), error).string().starts_with("/proc/")) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

/// Returns 0 or the first `errno` value. The descriptor is closed either way.
int write_and_close(int descriptor, std::span<const std::string_view> pieces) {
  int code = 0;
  for (std::string_view rest : pieces) {
    while (code == 0 && !rest.empty()) {
      const ssize_t written = write(descriptor, rest.data(), rest.size());
      if (written >= 0) {
        rest.remove_prefix(written);
      } else if (errno != EINTR) {
        code = errno;
      }
    }
  }
  return close(descriptor) != 0 && code == 0 ? errno : code;
}

/// Writes a file beside `path` that is fit to replace it, and sets `temporary` to its name. Returns 0 or an `errno`
/// value.
int write_replacement(const fs::path& path, std::span<const std::string_view> pieces, fs::path& temporary) {
  struct stat old{};
  const bool existed = stat(path.c_str(), &old) == 0;
  // Renaming would override a file's lack of write permission.
  if (existed && access(path.c_str(), W_OK) != 0) return errno;

  int descriptor = -1;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    temporary = path.parent_path() / fmt::format(".tenloom-{}-{}", getpid(), attempt);
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, existed ? 0600 : 0666);
    if (descriptor < 0 && errno != EEXIST) return errno;
  }
  // Some file systems have no permissions to set, which is no reason to fail.
  if (existed) fchmod(descriptor, old.st_mode & 0777);

  const int code = write_and_close(descriptor, pieces);
  if (code != 0) unlink(temporary.c_str());
  return code;
}

/// Returns 0 or an `errno` value. Appending keeps what a redirected standard output already holds.
int append(const fs::path& path, std::span<const std::string_view> pieces) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  return descriptor < 0 ? errno : write_and_close(descriptor, pieces);
}

}  // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)), stream_(std::fopen(path_.c_str(), "rbe"), std::fclose) {
  if (!stream_) fail("read", path_, errno);
}

std::optional<std::int64_t> InputFile::remaining() const {
  struct stat status{};
  if (fstat(fileno(stream_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size - ftello(stream_.get());
}

std::size_t InputFile::read_into(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size() && std::feof(stream_.get()) == 0) {
    filled += std::fread(buffer.data() + filled, 1, buffer.size() - filled, stream_.get());
    if (std::ferror(stream_.get()) == 0) continue;
    if (errno != EINTR) fail("read", path_, errno);
    std::clearerr(stream_.get());
  }
  return filled;
}

std::string InputFile::read(std::size_t limit) {
  constexpr std::size_t step = std::size_t{64} << 10;
  std::string bytes;
  while (bytes.size() < limit && std::feof(stream_.get()) == 0) {
    const std::size_t filled = bytes.size();
    bytes.resize(std::min(limit, filled + step));
    bytes.resize(filled + read_into(std::span(bytes).subspan(filled)));
  }
  return bytes;
}

std::string read_file(const fs::path& path) { return InputFile(path).read(std::string::npos); }

bool is_replaceable(const fs::path& path) { return replaceable_name(path).has_value(); }

PendingFile::PendingFile(fs::path path, std::span<const std::string_view> pieces) : path_(std::move(path)) {
  const std::optional<fs::path> name = replaceable_name(path_);
  const int code = name ? write_replacement(*name, pieces, temporary_) : append(path_, pieces);
  if (code != 0) fail("write", path_, code);
  destination_ = name.value_or(path_);
}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::commit() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail("write", path_, errno);
  temporary_.clear();
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  PendingFile(path, pieces).commit();
}

TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  std::string name = parent / "tenloom-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("make a temporary folder in", parent, errno);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tenloom
