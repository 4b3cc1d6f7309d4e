#pragma once

#include <string>

#include "bench/row.hpp"

namespace tenloom::bench {

/// Some environment variables override OpenBLAS's choice of kernels and blocks, and it reads them as it is loaded. If
/// any is set, this starts the program again without them, and does not return.
void restart_without_openblas_overrides(char** arguments);

/// Sets the number of threads, and returns the library's name, version and choice of kernels.
std::string start_openblas(int threads);

/// The product of two `f32` or `f64` matrices.
Contestant openblas_matmul(const Array& a, const Array& b);

}  // namespace tenloom::bench
