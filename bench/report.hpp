#pragma once

#include <span>

#include "bench/race.hpp"

namespace tenloom::bench {

void print_heading();

/// One line of the table. `peak_flops` is for `f32`.
void print_result(const Result& result, double peak_flops);

/// The geometric means of the ratios in each family, and in `conv3x3` and `conv` together.
void print_means(std::span<const Result> results);

}  // namespace tenloom::bench
