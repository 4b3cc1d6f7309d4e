// The general operators, in the cases that no public one reaches.

#include <fmt/format.h>

#include <random>

#include "edsl/ops/contraction.hpp"
#include "edsl/ops/general_convolution.hpp"
#include "edsl/ops/pad.hpp"
#include "tests/edsl/checks.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

TenExpr numbers(const std::vector<std::int64_t>& shape, std::uint64_t seed) {
  return constant("numbers", whole_numbers(i32, shape, seed));
}

/// A convolution of vectors, from its definition.
std::vector<int> correlated(std::span<const int> x, std::span<const int> weights, const Slide& slide) {
  const std::int64_t before = *slide.before.as_constant();
  const std::int64_t length = (std::ssize(x) - 1) * slide.input_dilation + 1;
  const std::int64_t span = (std::ssize(weights) - 1) * slide.window_dilation + 1;
  std::vector<int> result;
  for (std::int64_t start = -before; start + span <= length + *slide.after.as_constant(); start += slide.stride) {
    int& total = result.emplace_back(0);
    for (std::int64_t tap = 0; tap < std::ssize(weights); ++tap) {
      const std::int64_t at = start + tap * slide.window_dilation;
      if (at >= 0 && at < length && at % slide.input_dilation == 0)
        total += x[at / slide.input_dilation] * weights[tap];
    }
  }
  return result;
}

TEST_CASE("the general pad crops, and pads between elements") {
  const TenExpr x = vector_of<int>({1, 2, 3});
  check_values<int>(general_pad("p", x, {{1, 2, 1}}, 9), {9, 1, 9, 2, 9, 3, 9, 9});
  check_values<int>(general_pad("p", x, {{-1, -2, 2}}, 9), {9, 9, 2, 9});
  check_values<int>(general_pad("p", x, {{-4, 3}}, 9), {9, 9});
  check_values<int>(general_pad("p", vector_of<int>({}), {{1, 1, 3}}, 9), {9, 9});
  CHECK_REFUSED(general_pad("p", x, {{-2, -2}}, 0), "p of values: i32[3]: the padded shape cannot be negative");
}

TEST_CASE("the general dot pairs any axes") {
  const TenExpr a = numbers({3, 2, 4, 5}, 1);
  const TenExpr b = numbers({5, 6, 3, 2}, 2);
  const TenExpr dot = general_dot("dot", a, {{1}, {3, 0}}, b, {{-1}, {0, 2}});
  CHECK(first_difference(value_of(dot), value_of(einsum("lbik,kjlb->bij", {a, b}))) == "");
  CHECK_REFUSED(dot.axis("?"), "its axes are: b0, i, j, k0, k1");
  CHECK(general_dot("dot", a, {}, b, {}, i64).dtype() == i64);
  CHECK_REFUSED(general_dot("dot", a, {{}, {0}}, b, {{}, {0}}), "the contracted extents [3] and [5] differ");
  CHECK_REFUSED(general_dot("dot", a, {{0}, {0}}, b, {{2}, {2}}), "lists axis 0 twice");
}

TEST_CASE("a window is reduced by any built-in reducer") {
  using enum Reducer::Kind;
  const TenExpr x = vector_of<int>({3, -1, 4, 2});
  const SlidingWindow window{{2}, {{.stride = 2, .before = 1, .after = 2, .window_dilation = 2}}};
  check_values<int>(reduce_window("w", x, window, sum), {-1, 1, 2});
  check_values<int>(reduce_window("w", x, window, prod), {-1, -2, 2});
  check_values<int>(reduce_window("w", x, window, min), {-1, -1, 2});
  check_values<std::int64_t>(reduce_window("w", x, window, argmax), {1, 1, 0});
  check_values<int>(reduce_window("w", x, {{2}, {{.before = -1, .input_dilation = 2}}}, max), {-1, -1, 4, 4, 2});
  check_values<int>(reduce_window("w", x, {{9}, {{}}}, sum), {});
}

TEST_CASE("the general convolution agrees with its definition for any slide") {
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  const ConvolutionLayout layout{{0, 1, 2}, {0, 1, 2}, {0, 1, 2}};
  for (int trial = 0; trial < 600; ++trial) {
    const Slide slide{draw(1, 4), draw(-2, 7), draw(-2, 7), draw(1, 6), draw(1, 6)};
    const Array x = whole_numbers(i32, {1, 1, draw(4, 8)}, trial);
    const Array w = whole_numbers(i32, {1, 1, draw(1, 5)}, trial + 1);
    const std::vector<int> expected = correlated(x.values<int>(), w.values<int>(), slide);
    const bool is_symbolic = trial % 2 == 1 && !expected.empty();
    const TenExpr image = placeholder("x", i32, {1, 1, is_symbolic ? dim("n") : x.size()});
    const TenExpr weights = placeholder("w", i32, {1, 1, is_symbolic && trial % 4 == 1 ? dim("r") : w.size()});
    const Function f("f", {image, weights}, {general_convolution("y", image, weights, {layout, {slide}})});
    INFO(to_text(f));
    const Array wanted = Array::of<int>({1, 1, std::ssize(expected)}, expected);
    CHECK(first_difference(evaluate(f, {x, w})[0], wanted) == "");
    if (trial % 15 == 0) CHECK(first_difference(jit(f)(x, w)[0], wanted) == "");
  }
}

TEST_CASE("the general convolution takes any layout, and symbolic padding") {
  const DimExpr p = dim("p");
  const TenExpr x = placeholder("x", f32, {4, 5, 2, p + 1});
  const TenExpr w = placeholder("w", f32, {3, 6, 2, 2});
  const std::vector<Slide> slides = {{.before = p, .after = 1 - p, .input_dilation = 2}, {.stride = 2, .before = 1}};
  const TenExpr y = general_convolution("y", x, w, {{{2, 0, 1, 3}, {1, 3, 0, 2}, {3, 1, 2, 0}}, slides, 2});

  const TenExpr spread = general_pad("spread", permute(x, {2, 0, 1, 3}), {{}, {}, {p, 1 - p, 1}, {1, 0}}, 0);
  const TenExpr plain = conv2d_nchw(spread, permute(w, {1, 3, 0, 2}), {.stride = {1, 2}, .groups = 2});
  const Function f("f", {x, w}, {y, permute(plain, {3, 1, 2, 0})});
  const std::vector<Array> both = jit(f)(whole_numbers(f32, {4, 5, 2, 4}, 1), whole_numbers(f32, {3, 6, 2, 2}, 2));
  CHECK(first_difference(both[0], both[1], 1e-300) == "");
}

}  // namespace
}  // namespace tenloom::testing
