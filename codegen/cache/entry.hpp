#pragma once

// The file that holds one kernel. Only the build that wrote it has its key, so the format can change freely.

#include <filesystem>
#include <optional>

#include "codegen/cache/key.hpp"
#include "codegen/compile.hpp"

namespace tenloom::loops {

/// How many bytes the file for `binary` would have, roughly.
std::int64_t entry_bytes(const CacheKey& key, const Binary& binary);

/// Replaces the file in one step. Throws if it cannot be written.
void write_entry(const std::filesystem::path& path, const CacheKey& key, const Binary& binary);

/// Nothing, unless the file is whole and was written for `key`. Throws if it cannot be read.
std::optional<Binary> read_entry(const std::filesystem::path& path, const CacheKey& key);

}  // namespace tenloom::loops
