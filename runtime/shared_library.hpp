#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace tenloom {

/// A shared library in this process. It stays loaded while a copy of this, or of its owner, lives.
class SharedLibrary {
 public:
  /// Loads the file that is at `path` now, even if one that it replaced is still loaded.
  explicit SharedLibrary(const std::filesystem::path& path);

  /// The address of a symbol, or null.
  void* find(const std::string& symbol) const;
  std::shared_ptr<const void> owner() const { return handle_; }

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace tenloom
