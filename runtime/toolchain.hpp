#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/compiled.hpp"

namespace tenloom {

enum class Artifact : std::uint8_t { assembly, object, library };

/// The C++ compiler's command: $CXX, split at white space and never given to a shell, or else c++.
std::vector<std::string> compiler_words();

/// Compiles a C++17 file to position-independent code beside it, in a folder of its own, and returns the result's path.
/// Throws, with the compiler's name and its output, if it is missing or fails.
std::filesystem::path compile_file(const std::filesystem::path& source, Artifact artifact);

/// Compiles the text `source` to a shared library in `folder`, which should be empty.
std::filesystem::path compile_library(std::string_view source, const std::filesystem::path& folder);

/// Loads a shared library whose `entry_symbol` is an embedded::Entry. It stays loaded while the result's owner lives.
Code load_library(const std::filesystem::path& library, const std::string& entry_symbol);

}  // namespace tenloom
