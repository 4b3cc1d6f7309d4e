#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Every failure here throws an Error that names the file and gives the system's reason.

namespace tenloom {

/// A file, a pipe or a device, read from start to end.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// How many bytes are left, which is known only of a regular file.
  std::optional<std::int64_t> remaining() const;

  /// Fills `buffer`, or as much of it as there are bytes left. Returns how many that is.
  std::size_t read_into(std::span<char> buffer);

  /// The next `limit` bytes, or all that are left. Memory grows with what arrives, however large the limit.
  std::string read(std::size_t limit);

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

std::string read_file(const std::filesystem::path& path);

/// Makes `pieces`, joined, the contents of a file. A regular file is replaced in one step, so a failure leaves the old
/// one; its permissions and any symbolic links to it stay. A pipe, a device or /dev/stdout is simply written to.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

/// Whether `path` is a regular file or none at all, rather than a pipe, a device or /dev/stdout.
bool is_replaceable(const std::filesystem::path& path);

/// `write_file` in two steps, so that several files can all be written before any replaces an old one.
class PendingFile {
 public:
  PendingFile(std::filesystem::path path, std::span<const std::string_view> pieces);
  PendingFile(std::filesystem::path path, std::initializer_list<std::string_view> pieces)
      : PendingFile(std::move(path), std::span(pieces)) {}
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path destination_;  ///< Where `path_` leads.
  std::filesystem::path temporary_;    ///< Empty if there is nothing left to do.
};

/// A new folder that only this user can enter. It is removed, with all that it holds, when this dies.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tenloom
