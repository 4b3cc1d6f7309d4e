#include <algorithm>
#include <array>
#include <cmath>

#include "tests/edsl/checks.hpp"

namespace tenloom::testing {
namespace {

TenExpr integers(const std::vector<std::int64_t>& shape, const std::vector<int>& values) {
  return constant("values", Array::of<int>(shape, values));
}

TenExpr input(const std::string& name, const ShapeExpr& shape, DType type = f32) {
  return placeholder(name, type, shape);
}

/// Python's `range(extent)[start:stop:step]`.
std::vector<int> python_slice(int extent, std::optional<int> start, std::optional<int> stop, int step) {
  const int least = step > 0 ? 0 : -1;
  const int most = extent + least;
  const auto place = [&](std::optional<int> bound, int fallback) {
    return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, least, most) : fallback;
  };
  const int end = place(stop, step > 0 ? most : least);
  std::vector<int> places;
  for (int at = place(start, step > 0 ? least : most); (end - at) * step > 0; at += step) places.push_back(at);
  return places;
}

/// One element of a convolution, by plain loops.
float convolved(const Array& images, const Array& weights, const ConvOptions& options,
                const std::array<std::int64_t, 4>& point) {
  const auto [n, o, y, x] = point;
  const std::span<const std::int64_t> in = images.shape();
  const std::span<const std::int64_t> window = weights.shape();
  const std::int64_t first_channel = o / (window[0] / options.groups) * window[1];
  std::int64_t tap = o * window[1] * window[2] * window[3];
  float total = 0;
  for (std::int64_t c = first_channel; c < first_channel + window[1]; ++c) {
    for (std::int64_t r = 0; r < window[2]; ++r) {
      for (std::int64_t s = 0; s < window[3]; ++s, ++tap) {
        const std::int64_t row = y * options.stride[0] + r * options.dilation[0] - options.padding[0];
        const std::int64_t column = x * options.stride[1] + s * options.dilation[1] - options.padding[1];
        if (row < 0 || row >= in[2] || column < 0 || column >= in[3]) continue;
        total +=
            images.values<float>()[((n * in[1] + c) * in[2] + row) * in[3] + column] * weights.values<float>()[tap];
      }
    }
  }
  return total;
}

/// Convolves two images of 6 channels, 9 rows and 11 columns with 12 windows of 3 by 2.
void check_convolution(const ConvOptions& options, std::int64_t rows, std::int64_t columns) {
  const Array images = whole_numbers(f32, {2, 6, 9, 11}, 1);
  const Array weights = whole_numbers(f32, {12, 6 / options.groups, 3, 2}, 2);
  const Array expected(f32, {2, 12, rows, columns});
  std::int64_t offset = 0;
  for (float& element : expected.mutable_values<float>()) {
    const std::int64_t plane = offset / (rows * columns);
    element = convolved(images, weights, options, {plane / 12, plane % 12, offset / columns % rows, offset % columns});
    ++offset;
  }
  const TenExpr fixed = conv2d_nchw(constant("x", images), constant("w", weights), options);
  CHECK(first_difference(value_of(fixed), expected) == "");

  const TenExpr x = input("x", {dim("n"), dim("c") * options.groups, dim("h"), dim("w")});
  const TenExpr w = input("w", {dim("o") * options.groups, dim("c"), dim("r"), dim("s")});
  const Function symbolic("f", {x, w}, {conv2d_nchw(x, w, options)});
  CHECK(first_difference(evaluate(symbolic, {images, weights})[0], expected) == "");
}

}  // namespace

TEST_CASE("arithmetic on tensors broadcasts") {
  const TenExpr column = integers({2, 1}, {10, 20});
  const TenExpr row = integers({3}, {1, 2, 3});
  check_values<int>(column + row, {11, 12, 13, 21, 22, 23});
  check_values<int>(select(row > 1, column, integers({}, {0})), {0, 10, 10, 0, 20, 20});
  check_values<int>(5 - row, {4, 3, 2});
  check_values<int>(column * integers({0}, {}), {});
  const DimExpr n = dim("n");
  CHECK((input("a", {n + n, 1}) * input("b", {4, 2 * n, 3})).shape() == ShapeExpr{4, 2 * n, 3});
  CHECK((row * 2).name() == "multiply");
  CHECK_REFUSED(input("a", {2, 3}) + input("b", {2}), "add of a: f32[2, 3] and b: f32[2]: the shapes do not broadcast");
  CHECK_REFUSED(input("a", {n}) + input("b", {3}), "add of a: f32[n] and b: f32[3]: the shapes do not broadcast");
  CHECK_REFUSED(input("a", {3}) * input("b", {3}, i32), "multiply of a: f32[3] and b: i32[3]: `*` cannot mix");
  CHECK_REFUSED(input("a", {3}, u8) + 300, "add of a: u8[3] and a scalar: the literal 300 does not fit");
}

TEST_CASE("relu") {
  check_values<float>(relu(vector_of<float>({-1, -0.0F, 2, NAN})), {0, 0, 2, NAN});
  check_value<std::int8_t>(relu(cast(i8, -3)), 0);
  CHECK(relu(input("a", {})).name() == "relu");
  CHECK_REFUSED(relu(input("a", {2}, boolean)), "relu takes numbers, not a: bool[2]");
}

TEST_CASE("pad") {
  const TenExpr x = integers({2, 2}, {1, 2, 3, 4});
  check_values<int>(pad(x, {.before = {1, 0}, .after = {0, 1}, .value = 9}), {9, 9, 9, 1, 2, 9, 3, 4, 9});
  check_values<int>(pad(x, {.after = {1, 0}}), {1, 2, 3, 4, 0, 0});
  check_values<int>(pad(x, {}), {1, 2, 3, 4});
  check_values<int>(pad(integers({0}, {}), {.before = {1}, .after = {2}, .value = 7}), {7, 7, 7});
  check_values<bool>(pad(vector_of<bool>({true}), {.before = {1}}), {false, true});

  const TenExpr a = input("a", {dim("n")}, i32);
  const Function to_three("f", {a}, {pad(a, {.after = {3 - dim("n")}})});
  CHECK(first_difference(evaluate(to_three, {Array::of<int>({1}, {5})})[0], Array::of<int>({3}, {5, 0, 0})) == "");
  CHECK(first_difference(evaluate(to_three, {Array(i32, {4})})[0], Array(i32, {3})) == "");
  CHECK_REFUSED(pad(a, {.before = {1, 1}}), "pad of a: i32[n]: before must have one size for each axis, but is [1, 1]");
  CHECK_REFUSED(pad(a, {.after = {-1}}), "pad of a: i32[n]: after cannot be negative, but is [-1]");
  CHECK_REFUSED(pad(a, {.value = 0.5}), "pad of a: i32[n]: the literal 0.5 does not fit");
  CHECK_REFUSED(pad(a, {.value = cast(f32, 0)}), "pad of a: i32[n]: the value is f32");
}

TEST_CASE("a slice of a symbolic extent follows Python at every size") {
  const TenExpr x = input("x", {dim("n")}, i32);
  const std::vector<std::optional<int>> bounds = {std::nullopt, -4, -2, -1, 0, 1, 3};
  for (const int step : {-2, -1, 1, 3}) {
    for (const std::optional<int> start : bounds) {
      for (const std::optional<int> stop : bounds) {
        const Function f("f", {x}, {slice(x, {{start}, {stop}, {step}})});
        INFO(to_string(f.outputs()[0].shape()));
        for (std::vector<int> places; places.size() < 6; places.push_back(static_cast<int>(places.size()))) {
          const std::vector<int> expected = python_slice(static_cast<int>(places.size()), start, stop, step);
          const Array got = evaluate(f, {Array::of<int>({std::ssize(places)}, places)})[0];
          CHECK(first_difference(got, Array::of<int>({std::ssize(expected)}, expected)) == "");
        }
      }
    }
  }
}

TEST_CASE("matmul multiplies vectors, matrices and batches") {
  const TenExpr matrix = integers({2, 3}, {1, 2, 3, 4, 5, 6});
  const TenExpr three = integers({3}, {1, 0, -1});
  check_values<int>(matmul(matrix, integers({3, 2}, {7, 8, 9, 10, 11, 12})), {58, 64, 139, 154});
  check_values<int>(matmul(matrix, three), {-2, -2});
  check_values<int>(matmul(integers({2}, {1, 10}), matrix), {41, 52, 63});
  check_values<int>(matmul(three, three), {2});
  check_values<int>(matmul(integers({2, 0}, {}), integers({0, 1}, {})), {0, 0});
  check_values<int>(matmul(integers({2, 1, 1, 2}, {1, 2, 3, 4}), integers({3, 2, 1}, {1, 0, 0, 1, 1, 1})),
                    {1, 2, 3, 3, 4, 7});
  check_values<int>(matmul(vector_of<std::int8_t>({-128, 127}), vector_of<std::int8_t>({-128, 127})), {32513});

  const TenExpr batched = matmul(input("a", {5, 1, dim("n"), 3}), input("b", {4, 3, 2}));
  CHECK(batched.shape() == ShapeExpr{5, 4, dim("n"), 2});
  CHECK(batched.name() == "matmul");
  CHECK_REFUSED(batched.axis("?"), "its axes are: b0, b1, i, j, k");
  CHECK(matmul(three, three).rank() == 0);
  CHECK(matmul(input("a", {3}), input("b", {4, 3, 2})).shape() == ShapeExpr{4, 2});
}

TEST_CASE("matmul refuses what does not fit") {
  const TenExpr a = input("a", {2, 4, 3});
  CHECK_REFUSED(matmul(a, input("b", {4, 5})), "matmul of a: f32[2, 4, 3] and b: f32[4, 5]: the inner extents 3 and 4");
  CHECK_REFUSED(matmul(a, input("b", {5, 3, 1})), "the batch axes do not broadcast");
  CHECK_REFUSED(matmul(a, input("b", {})), "it takes no scalars");
  CHECK_REFUSED(matmul(a, input("b", {3}, f64)), "b: f64[3]: the types differ");
  CHECK_REFUSED(matmul(input("a", {3}, boolean), input("b", {3}, boolean)), "it takes numbers");
}

TEST_CASE("conv2d_nchw agrees with plain loops") {
  check_convolution({}, 7, 10);
  check_convolution({.stride = 2, .padding = 1}, 5, 6);
  check_convolution({.stride = {3, 1}, .padding = {0, 2}, .dilation = {1, 4}}, 3, 11);
  check_convolution({.dilation = 4, .groups = 2}, 1, 7);
  check_convolution({.padding = 4, .groups = 6}, 15, 18);
  const TenExpr bytes = constant("bytes", Array::of<std::uint8_t>({1, 1, 1, 2}, {255, 2}));
  check_values<int>(conv2d_nchw(bytes, bytes), {65029});
}

TEST_CASE("conv2d_nchw names its stages and refuses what does not fit") {
  const TenExpr x = input("x", {1, 4, 5, 6});
  const TenExpr w = input("w", {3, 4, 3, 3});
  const Function layer("layer", {x, w}, {conv2d_nchw(x, w, {.padding = 1})});
  CHECK(layer["pad"].shape() == ShapeExpr{1, 4, 7, 8});
  CHECK_REFUSED(layer["conv2d_nchw"].axis("?"), "its axes are: n, o, y, x, c, r, s");

  CHECK_REFUSED(conv2d_nchw(x, input("w", {3, 4})), "conv2d_nchw of x: f32[1, 4, 5, 6] and w: f32[3, 4]: both must");
  CHECK_REFUSED(conv2d_nchw(x, input("w", w.shape(), f64)), "the types differ");
  CHECK_REFUSED(conv2d_nchw(x, w, {.groups = 2}), "the images have 4 channels, but the weights take 8 in 2 groups");
  CHECK_REFUSED(conv2d_nchw(x, input("w", {3, 2, 1, 1}), {.groups = 2}), "3 output channels do not divide into 2");
  CHECK_REFUSED(conv2d_nchw(x, w, {.stride = {1, 0}}), "stride must be at least 1, but is 0");
  CHECK_REFUSED(conv2d_nchw(x, w, {.padding = -1}), "padding must be at least 0, but is -1");
  CHECK_REFUSED(conv2d_nchw(x, w, {.padding = INT64_MAX}), "padding must be below 2^31");
  CHECK_REFUSED(conv2d_nchw(x, w, {.dilation = 0}), "dilation must be at least 1, but is 0");
  CHECK_REFUSED(conv2d_nchw(x, w, {.groups = 0}), "groups must be at least 1, but is 0");
  CHECK_REFUSED(conv2d_nchw(x, w, {.dilation = {1, 3}}), "the window spans 7 columns, but the padded image has only 6");
}

}  // namespace tenloom::testing
