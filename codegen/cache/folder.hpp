#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "codegen/cache/key.hpp"
#include "codegen/compile.hpp"

namespace tenloom::loops {

/// Kernels on disk, a file for each, which any number of processes may use at once. The cache only saves time, so no
/// failure of the file system is an error.
class CacheFolder {
 public:
  struct Limits {
    std::int64_t bytes = std::int64_t{1} << 30;
    std::int64_t files = 4096;
  };

  /// The user's own, if the environment names a place for it.
  static std::optional<CacheFolder> of_user();

  CacheFolder(std::filesystem::path path, Limits limits) : path_(std::move(path)), limits_(limits) {}

  std::optional<Binary> find(const CacheKey& key) const;
  /// Makes room by removing the files that have gone unused the longest.
  void keep(const CacheKey& key, const Binary& binary) const;

 private:
  std::filesystem::path file_for(const CacheKey& key) const;
  bool is_private() const;
  void trim() const;

  std::filesystem::path path_;
  Limits limits_;
};

}  // namespace tenloom::loops
