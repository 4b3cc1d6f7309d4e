#include "codegen/cache/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <tenloom/runtime/error.hpp>

#include "codegen/cache/entry.hpp"

namespace tenloom::loops {
namespace {

namespace fs = std::filesystem;

/// The folder is measured after each file that takes more than this share of its room, and after one in 32 of the rest.
constexpr std::int64_t large_share = 4096;

/// Whether `path` itself, and not what it links to, is of this type and belongs to the user.
bool is_own(const fs::path& path, mode_t type, mode_t forbidden) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type && status.st_uid == geteuid() &&
         (status.st_mode & forbidden) == 0;
}

/// A write past the process's limit would end it with a signal.
bool may_write(std::int64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur / 2 > static_cast<rlim_t>(bytes) + (1 << 20);
}

}  // namespace

std::optional<CacheFolder> CacheFolder::of_user() {
  // The XDG specification has relative paths ignored. A program that runs with another's rights sees no variable.
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "tenloom/kernels"), {"HOME", ".cache/tenloom/kernels"}}) {
    const char* base = secure_getenv(variable);
    if (base != nullptr && base[0] == '/') return CacheFolder(fs::path(base) / below, {});
  }
  return std::nullopt;
}

fs::path CacheFolder::file_for(const CacheKey& key) const {
  return path_ / fmt::format("{:02x}", fmt::join(key.digest, ""));
}

bool CacheFolder::is_private() const { return is_own(path_, S_IFDIR, S_IRWXG | S_IRWXO); }

std::optional<Binary> CacheFolder::find(const CacheKey& key) const {
  const fs::path file = file_for(key);
  if (!is_private() || !is_own(file, S_IFREG, 0)) return std::nullopt;
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
  try {
    return read_entry(file, key);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CacheFolder::keep(const CacheKey& key, const Binary& binary) const {
  const std::int64_t bytes = entry_bytes(key, binary);
  if (bytes > limits_.bytes / 2 || !may_write(bytes)) return;
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  mkdir(path_.c_str(), S_IRWXU);
  if (!is_private()) return;
  const fs::path file = file_for(key);
  if (!is_own(file, S_IFREG, 0)) fs::remove(file, ignored);
  try {
    write_entry(file, key, binary);
  } catch (const Error&) {
    return;
  }
  if (bytes > limits_.bytes / large_share || key.digest[0] % 32 == 0) trim();
}

void CacheFolder::trim() const {
  struct File {
    std::pair<std::int64_t, std::int64_t> used;
    std::int64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(path_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    struct stat status{};
    if (lstat(entry->path().c_str(), &status) == 0)
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, entry->path()});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  Limits left = limits_;
  for (const File& file : files) {
    left = {left.bytes - file.bytes, left.files - 1};
    if (left.bytes < 0 || left.files < 0) unlink(file.path.c_str());
  }
}

}  // namespace tenloom::loops
