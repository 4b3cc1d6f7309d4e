#pragma once

#include <filesystem>

#include <tenloom/runtime/array.hpp>

namespace tenloom {

/// Reads a NumPy `.npy` file of format version 1 to 3, in either byte order, and in C or Fortran order. The result is
/// row-major. Throws if the file is malformed, or holds more or fewer bytes than its header says.
Array load_npy(const std::filesystem::path& path);

/// Writes a NumPy `.npy` file. An existing file is replaced in one step, so a failure leaves it as it was.
void save_npy(const std::filesystem::path& path, const Array& array);

}  // namespace tenloom
