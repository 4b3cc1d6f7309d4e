// Long sums of one value, where rounding errors all lean the same way.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include <tenloom/tenloom.hpp>

namespace tenloom {
namespace {

Array tenths(const std::vector<std::int64_t>& shape) {
  const Array array = Array::uninitialized(f32, shape);
  std::ranges::fill(array.mutable_values<float>(), 0.1F);
  return array;
}

double worst_error(const Array& sums, double exact) {
  double worst = 0;
  for (const float sum : sums.values<float>())
    worst = std::isnan(sum) ? HUGE_VAL : std::max(worst, std::abs(sum / exact - 1));
  return worst;
}

TEST_CASE("a sum of 10^8 terms stays within 1e-5") {
  constexpr std::int64_t terms = 100'000'000;
  const Array values = tenths({terms});
  for (const DimExpr& length : {DimExpr(terms), dim("n")}) {
    const TenExpr a = placeholder("a", f32, {length});
    const Axis k = reduce_axis("k", length);
    const Function f("f", {a}, {compute("total", {}, [&] { return sum(a(k), {k}); })});
    CHECK(worst_error(jit(f)(values)[0], 0.1F * static_cast<double>(terms)) < 1e-5);
  }
}

TEST_CASE("so do long sums along rows, down columns, inside other reductions, and on the tile") {
  for (const std::int64_t terms : {500, 4096, 30'000, 2'000'000}) {
    for (const DimExpr& length : {DimExpr(terms), dim("n")}) {
      INFO(terms, " terms as ", to_string(length));
      const TenExpr wide = placeholder("wide", f32, {3, length});
      const TenExpr tall = placeholder("tall", f32, {length, 5});
      const Axis k = reduce_axis("k", length);
      const Axis row = reduce_axis("row", 3);
      const Function f(
          "f", {wide, tall},
          {compute("rows", {3}, [&](const Expr& i) { return sum(wide(i, k), {k}); }),
           compute("columns", {5}, [&](const Expr& j) { return sum(tall(k, j), {k}); }),
           compute("nested", {}, [&] { return max(sum(wide(row, k), {k}), {row}); }), matmul(wide, tall) * 10});
      for (const Array& sums : jit(f)(tenths({3, terms}), tenths({terms, 5}))) {
        CHECK(worst_error(sums, 0.1F * static_cast<double>(terms)) < 1e-5);
      }
    }
  }
}

}  // namespace
}  // namespace tenloom
