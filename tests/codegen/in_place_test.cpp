// Strided parameters and outputs that overwrite inputs, from the definition to the caller's memory.

#include <doctest/doctest.h>

#include <cstring>

#include <tenloom/tenloom.hpp>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

using Dimensions = std::vector<DimensionValue>;

/// An input's array, and the memory of which it is a part.
struct Argument {
  Array memory;
  Array array;
};

/// Whole numbers for `input`: a crop with a margin on every side, if `is_cropped`.
Argument make_argument(const TenExpr& input, const Dimensions& dimensions, bool is_cropped, std::uint64_t seed) {
  const std::vector<std::int64_t> shape = shape_at(input, dimensions);
  std::vector<std::int64_t> outer = shape;
  for (std::int64_t& extent : outer) extent += is_cropped ? 3 : 0;
  const Array memory = whole_numbers(input.dtype(), outer, seed);
  return {memory, memory.crop(std::vector<std::int64_t>(shape.size(), is_cropped ? 1 : 0), shape)};
}

/// Overwrites the elements of `to`, whose rows are contiguous, with those of the contiguous `from`.
void paste(const Array& from, const Array& to) {
  const std::int64_t width = to.rank() == 0 ? 1 : to.shape().back();
  const int bytes = size_of(to.dtype());
  for (std::int64_t first = 0; first < to.size(); first += width) {
    std::int64_t offset = 0;
    std::int64_t rest = first;
    for (int axis = to.rank(); axis-- > 0; rest /= to.shape()[axis]) {
      offset += rest % to.shape()[axis] * to.strides()[axis];
    }
    std::memcpy(static_cast<char*>(to.mutable_data()) + offset * bytes,
                static_cast<const char*>(from.data()) + first * bytes, width * bytes);
  }
}

struct Usage {
  /// Whether every input is a crop.
  bool cropped = false;
  /// How many of the first outputs are passed the input of the same position.
  std::size_t in_place = 0;
  std::vector<Dimensions> sizes = {{}};
};

/// Holds `run` and `into` to the reference, and checks that neither changes any other element of the inputs' memory.
void check_call(const Function& function, const Kernel& kernel, const Usage& usage, const Dimensions& dimensions) {
  std::vector<Argument> given;
  std::vector<Argument> wanted;
  std::vector<Array> inputs;
  for (const TenExpr& input : function.inputs()) {
    given.push_back(make_argument(input, dimensions, usage.cropped, inputs.size()));
    wanted.push_back(make_argument(input, dimensions, usage.cropped, inputs.size()));
    inputs.push_back(given.back().array);
  }
  // Zeros of either sign count as equal, since a sum's order may change.
  constexpr double tolerance = 1e-300;
  const auto check_memory = [&] {
    for (std::size_t i = 0; i < given.size(); ++i) {
      CHECK(first_difference(given[i].memory, wanted[i].memory, tolerance) == "");
    }
  };
  const std::vector<Array> expected = evaluate(function, inputs);
  std::vector<Array> outputs = kernel.run(inputs, {.threads = 1});
  for (std::size_t i = 0; i < outputs.size(); ++i) CHECK(first_difference(outputs[i], expected[i], tolerance) == "");
  check_memory();

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = i < usage.in_place
                     ? inputs[i]
                     : random_values(expected[i].dtype(), shape_at(function.outputs()[i], dimensions), i);
    if (i < usage.in_place) paste(expected[i], wanted[i].array);
  }
  kernel.into(inputs, outputs, {.threads = 3});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    CHECK(first_difference(outputs[i].contiguous(), expected[i], tolerance) == "");
  }
  check_memory();
}

void check(const Program& program, const Usage& usage) {
  for (const Backend backend : {Backend::llvm, Backend::cpp}) {
    CAPTURE(backend);
    const Kernel kernel = jit(program, {.backend = backend});
    for (const Dimensions& dimensions : usage.sizes) check_call(program.function(), kernel, usage, dimensions);
  }
}

const std::vector<Dimensions> lengths = {{{"n", 0}}, {{"n", 1}}, {{"n", 7}}, {{"n", 37}}, {{"n", 300}}};

TenExpr strided(const std::string& name, DType type, const ShapeExpr& shape) {
  return placeholder(name, type, shape, {.strided = true});
}

/// The function of `inputs` whose one output overwrites the first.
Function updating(const std::vector<TenExpr>& inputs, const TenExpr& output) {
  return Function("update", inputs, {output}).overwriting(output, inputs[0]);
}

/// The sums of 3 by 3 windows, with the border repeated.
TenExpr blur(const TenExpr& image) {
  const ShapeExpr& shape = image.shape();
  const Axis r = reduce_axis("r", -1, 2);
  const Axis s = reduce_axis("s", -1, 2);
  return compute("blur", shape, [&](const Expr& y, const Expr& x) {
    return sum(image(clamp(y + r, 0, shape[0] - 1), clamp(x + s, 0, shape[1] - 1)), {r, s}, image.dtype());
  });
}

TEST_CASE("a blur reads a crop") {
  const TenExpr image = strided("image", u8, {dim("n"), dim("n") + 2});
  check(Function("blur", {image}, {blur(image)}), {.cropped = true, .sizes = lengths});
}

TEST_CASE("a matrix product reads crops") {
  const TenExpr a = strided("a", f32, {dim("n"), 70});
  const TenExpr b = strided("b", f32, {70, 45});
  check(Function("product", {a, b}, {matmul(a, b)}), {.cropped = true, .sizes = lengths});
}

TEST_CASE("a convolution reads crops") {
  const TenExpr images = strided("images", f32, {2, 8, dim("n"), 19});
  const TenExpr weights = strided("weights", f32, {12, 8, 3, 3});
  const TenExpr points = strided("points", f32, {12, 8, 1, 1});
  const Function function("convolution", {images, weights, points},
                          {conv2d_nchw(images, weights, {.padding = 1}), conv2d_nchw(images, points)});
  check(function, {.cropped = true, .sizes = {{{"n", 1}}, {{"n", 13}}}});
}

TEST_CASE("an elementwise update is made in place, with no scratch") {
  const TenExpr w = placeholder("w", f32, {dim("n"), 301});
  const TenExpr g = placeholder("g", f32, {dim("n"), 301});
  const Function function = updating({w, g}, w - 0.5 * g);
  check(function, {.in_place = 1, .sizes = lengths});
  CHECK(jit(function).scratch_bytes({Array(f32, {9, 301}), Array(f32, {9, 301})}) == 0);
}

TEST_CASE("a reversal is made in place") {
  const TenExpr x = placeholder("x", i32, {dim("n")});
  const TenExpr reversed = compute("reversed", x.shape(), [&](const Expr& i) { return x(dim("n") - 1 - i); });
  check(updating({x}, reversed), {.in_place = 1, .sizes = lengths});
}

TEST_CASE("a transposition is made in place") {
  const TenExpr x = placeholder("x", f32, {dim("n"), dim("n")});
  const TenExpr turned = compute("turned", x.shape(), [&](const Expr& i, const Expr& j) { return x(j, i); });
  check(updating({x}, turned), {.in_place = 1, .sizes = lengths});
}

TEST_CASE("two inputs are swapped, by two stages or by one") {
  const TenExpr a = placeholder("a", f64, {dim("n")});
  const TenExpr b = placeholder("b", f64, {dim("n")});
  const std::vector<TenExpr> apart = {compute("p", a.shape(), {}, b), compute("q", a.shape(), {}, a)};
  const std::vector<TenExpr> together = compute_tuple(
      {"p", "q"}, a.shape(), {}, [&](const std::vector<Expr>& point) { return std::vector{b(point), a(point)}; });
  for (const std::vector<TenExpr>& swapped : {apart, together}) {
    check(Function("exchange", {a, b}, swapped).overwriting(swapped[0], a).overwriting(swapped[1], b),
          {.in_place = 2, .sizes = lengths});
  }
}

TEST_CASE("a product's epilogue reads the input that it overwrites") {
  // The longer reduction takes several blocks, whose partial sums must not land on the input.
  for (const int depth : {5, 40, 1100}) {
    CAPTURE(depth);
    const TenExpr c = strided("c", f32, {dim("n"), 50});
    const TenExpr a = strided("a", f32, {dim("n"), depth});
    const TenExpr b = strided("b", f32, {depth, 50});
    check(updating({c, a, b}, matmul(a, b) + 2 * c), {.cropped = true, .in_place = 1, .sizes = {{{"n", 37}}}});
  }
}

TEST_CASE("a reduction that is scheduled outermost reads the input that it overwrites") {
  const TenExpr x = placeholder("x", f32, {dim("n")});
  const TenExpr a = placeholder("a", f32, {9, dim("n")});
  const Axis k = reduce_axis("k", 9);
  const TenExpr y = compute("y", x.shape(), [&](const Expr& i) { return sum(a(k, i) * x(i), {k}); });
  Schedule schedule(updating({x, a}, y));
  schedule[y].reorder({k, y.axis(0)});
  check(schedule, {.in_place = 1, .sizes = lengths});
}

TEST_CASE("a product overwrites one of its factors") {
  const TenExpr a = placeholder("a", f32, {dim("n"), 48});
  const TenExpr b = placeholder("b", f32, {48, 48});
  check(updating({a, b}, matmul(a, b)), {.in_place = 1, .sizes = lengths});
}

TEST_CASE("a later stage reads both an output and the input that it overwrites") {
  const TenExpr x = placeholder("x", f32, {dim("n")});
  const TenExpr next = x + 1;
  check(Function("step", {x}, {next, next * x}).overwriting(next, x), {.in_place = 1, .sizes = lengths});
}

TEST_CASE("a crop is updated in place, and its surroundings are left alone") {
  const TenExpr image = strided("image", f32, {dim("n"), dim("n") + 2});
  check(updating({image}, image * 3 + 1), {.cropped = true, .in_place = 1, .sizes = lengths});
  check(updating({image}, blur(image)), {.cropped = true, .in_place = 1, .sizes = lengths});
}

TEST_CASE("one crop of an image is written from another") {
  const TenExpr half = strided("half", f32, {3, 20, 17});
  const Function function = updating({half}, half + 1);
  const Array image = whole_numbers(f32, {3, 20, 34}, 1);
  const Array left = image.crop({0, 0, 0}, {3, 20, 17});
  const Array right = image.crop({0, 0, 17}, {3, 20, 17});
  const Array expected = evaluate(function, {left})[0];
  jit(function).into({left}, {right});
  CHECK(first_difference(right.clone(), expected) == "");
}

}  // namespace
}  // namespace tenloom::testing
