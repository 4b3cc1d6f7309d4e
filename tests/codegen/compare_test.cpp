#include <doctest/doctest.h>

#include <limits>

#include <tenloom/tenloom.hpp>

#include "tests/support/arrays.hpp"

namespace tenloom {
namespace {

/// Sums the rows of x, between two harmless stages.
Function row_sums() {
  const TenExpr x = placeholder("x", f32, {2, dim("n")});
  const TenExpr twice = compute("twice", x.shape(), [&](const Expr& i, const Expr& j) { return x(i, j) * 2; });
  const Axis k = reduce_axis("k", dim("n"));
  const TenExpr total = compute("total", {2}, [&](const Expr& i) { return sum(twice(i, k), {k}); });
  const TenExpr half = compute("half", {2}, [&](const Expr& i) { return total(i) / 2; });
  return {"rows", {x}, {half}};
}

/// Added one at a time in `f32`, the ones of the second row are each lost to rounding.
Array lossy_rows() {
  constexpr std::int64_t columns = 4097;
  std::vector<float> values(2 * columns, 1);
  values[columns] = 1 << 24;
  return Array::of({2, columns}, values);
}

TEST_CASE("a comparison is empty when only rounding differs") {
  const Array x = testing::random_values(f32, {2, 300}, 1);
  CHECK(compare_with_reference(row_sums(), {x}) == "");
  CHECK(compare_with_reference(Schedule(row_sums()), {x}) == "");
  CHECK(compare_with_reference(row_sums(), {Array(f32, {2, 0})}) == "");
}

TEST_CASE("a comparison takes NaN and infinities to match themselves, and nothing else") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Schedule plain(row_sums());
  CHECK(compare_with_reference(plain, {Array::of<float>({2, 2}, {infinity, 1, infinity, -infinity})}) == "");
  CHECK(compare_with_reference(plain, {Array::of<float>({2, 3}, {0, 0, 0, 1e38F, 1e38F, -1e38F})}) ==
        "stage total of rows differs at [1]: got inf, but the reference gives 2e+38");
}

TEST_CASE("a comparison names the first stage that differs, not the output") {
  CHECK(compare_with_reference(Schedule(row_sums()), {lossy_rows()}) ==
        "stage total of rows differs at [1]: got 33554432.0, but the reference gives 33562624.0");
}

TEST_CASE("a comparison says which stages a schedule hides") {
  Schedule schedule(row_sums());
  schedule["total"].compute_at(schedule["half"].tensor(), schedule["half"].loops()[0]);
  CHECK(compare_with_reference(schedule, {lossy_rows()}) ==
        "stage half of rows differs at [1]: got 16777216.0, but the reference gives 16781312.0\n"
        "  note: the schedule hides the values of these earlier stages: total");
}

TEST_CASE("a comparison looks inside an automatically scheduled function") {
  // The reference keeps the low bits of both products, which nearly cancel; a sum in `f32` rounds at least one.
  const TenExpr x = placeholder("x", f32, {2});
  const TenExpr y = placeholder("y", f32, {2});
  const Axis k = reduce_axis("k", 2);
  const TenExpr total = compute("total", {}, [&] { return sum(x(k) * y(k), {k}); });
  const TenExpr scaled = compute("scaled", {}, [&] { return cast(i32, total() * 1e9); });
  const std::vector inputs = {Array::of<float>({2}, {1.1F, 1.1F}), Array::of<float>({2}, {1.1F, -1.100001F})};
  CHECK(compare_with_reference(Function("cancel", {x, y}, {scaled}), inputs)
            .starts_with("stage total of cancel differs at []"));
}

}  // namespace
}  // namespace tenloom
