#pragma once

#include <string>

#include "bench/row.hpp"

namespace tenloom::bench {

/// Sets the number of threads, which must come before any filter runs, and returns the library's name and target.
std::string start_halide(int threads);

// Each has the arithmetic of the file of its name in `schedules/`, and is compiled for the sizes of these arrays.
Contestant halide_blur(const Array& image, const Array& output);
Contestant halide_harris(const Array& image, const Array& output);
Contestant halide_unsharp(const Array& image, const Array& output);
Contestant halide_transpose(const Array& image, const Array& output);

}  // namespace tenloom::bench
