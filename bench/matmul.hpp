#pragma once

#include <cstdint>
#include <string>

#include "bench/row.hpp"

namespace tenloom::bench {

/// The product of `[m, k]` and `[k, n]`, both given at the call.
struct Matmul {
  std::int64_t m;
  std::int64_t k;
  std::int64_t n;
  DType type = f32;
  /// Whether Tenloom learns the sizes only at the call.
  bool symbolic = false;
  /// Names the `f32` schedule in `schedules/matmul_NAME.ten`; empty for the automatic one.
  std::string schedule = {};
};

Row matmul_row(const Matmul& product);

}  // namespace tenloom::bench
