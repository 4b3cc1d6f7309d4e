#pragma once

#include <cstdint>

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
};

Row matmul_row(const Matmul& product);

}  // namespace tenloom::bench
