#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

/// Many layers in one function, so that the C++ compiler runs once.
class Layers {
 public:
  void add(const ShapeExpr& image, const std::vector<std::int64_t>& weights, const ConvOptions& options,
           bool is_constant = false, DType type = f32) {
    const std::size_t id = outputs_.size();
    const TenExpr x = inputs_.emplace_back(placeholder(fmt::format("x{}", id), type, image));
    const TenExpr w = is_constant
                          ? constant("w", whole_numbers(type, weights, id))
                          : inputs_.emplace_back(placeholder(fmt::format("w{}", id), type,
                                                             std::vector<DimExpr>(weights.begin(), weights.end())));
    const TenExpr bias = constant("bias", whole_numbers(type, {weights[0], 1, 1}, id));
    outputs_.push_back(relu(conv2d_nchw(x, w, options) + bias));
  }

  Function function() const { return {"layers", inputs_, outputs_}; }

 private:
  std::vector<TenExpr> inputs_;
  std::vector<TenExpr> outputs_;
};

TEST_CASE("convolutions of every output width from 1 to 20 are right, with the same bits everywhere") {
  Layers layers;
  for (int width = 1; width <= 20; ++width) {
    layers.add({1, 3, 5, width}, {7, 3, 3, 3}, {.padding = 1});
    layers.add({2, 2, 9, 2 * width}, {18, 2, 3, 3}, {.stride = 2, .padding = 1}, true);
  }
  CHECK(Harness(layers.function(), both).fault_at() == "");
}

TEST_CASE("strides, paddings, dilations and groups are right, with the same bits everywhere") {
  Layers layers;
  for (const int stride : {1, 2, 3}) {
    for (const int padding : {0, 1, 4}) {
      for (const int dilation : {1, 2}) {
        const int groups = 1 + (stride + padding + dilation) % 3;
        layers.add({2, 3 * groups, 11, 13}, {5L * groups, 3, 3, 2}, {stride, padding, dilation, groups}, dilation == 1);
      }
    }
  }
  layers.add({1, 4, 12, 17}, {6, 4, 2, 5}, {.stride = {3, 1}, .padding = {0, 2}, .dilation = {1, 2}});
  layers.add({1, 6, 9, 21}, {6, 1, 3, 3}, {.padding = 1, .groups = 6});
  layers.add({1, 6, 9, 21}, {12, 1, 3, 3}, {.stride = 2, .padding = 1, .groups = 6});
  layers.add({1, 5, 7, 9}, {9, 5, 3, 3}, {.padding = 1}, true, f64);
  CHECK(Harness(layers.function(), both).fault_at() == "");
}

TEST_CASE("channels on each side of the tile and block edges, and empty extents, are right") {
  Layers layers;
  for (const int out : {0, 1, 2, 5, 6, 7, 15, 16, 17, 65})
    layers.add({1, 3, 6, 7}, {out, 3, 3, 3}, {.padding = 1}, out % 2 == 0);
  for (const int in : {0, 1, 56, 57, 113}) layers.add({1, in, 7, 7}, {20, in, 3, 3}, {.padding = 1}, in % 2 == 0);
  for (const int in : {511, 513}) layers.add({1, in, 5, 9}, {8, in, 1, 1}, {});
  layers.add({0, 3, 6, 7}, {8, 3, 3, 3}, {.padding = 1});
  layers.add({1, 3, 3, 3}, {8, 3, 3, 3}, {});
  layers.add({1, 3, 37, 41}, {16, 3, 7, 7}, {.stride = 2, .padding = 3}, true);
  layers.add({1, 8, 10, 10}, {8, 8, 1, 1}, {.stride = 2});
  for (const std::string& target : runnable_targets()) {
    INFO(target);
    CHECK(Harness(layers.function(), target == runnable_targets()[0] ? both : Harness::Backends::llvm, target, true)
              .fault_at() == "");
  }
}

TEST_CASE("one symbolic convolution uses the packer, and is right at every width") {
  for (const ConvOptions& options :
       {ConvOptions{.padding = 1}, ConvOptions{}, ConvOptions{.stride = 2, .padding = 1}}) {
    Layers layers;
    layers.add({dim("n"), 4, dim("h"), dim("w")}, {13, 4, 3, 3}, options, true);
    CHECK(occurrences(emit_loops(layers.function()), "pack_patches") == 1);
    const Harness harness(layers.function(), options.stride[0] == 2 ? both : Harness::Backends::llvm);
    for (int width = 3; width <= 41; ++width) {
      INFO("width ", width);
      CHECK(harness.fault_at({{"n", width % 3}, {"h", 3 + width % 7}, {"w", width}}) == "");
    }
  }
}

TEST_CASE("a convolution written by hand, channels last, goes to the tile") {
  const TenExpr x = placeholder("x", f32, {2, 12, 15, 10});
  const TenExpr w = placeholder("w", f32, {3, 3, 10, 24});
  const Axis r = reduce_axis("r", 3);
  const Axis s = reduce_axis("s", 3);
  const Axis c = reduce_axis("c", 10);
  const TenExpr y =
      compute("y", {2, 10, 13, 24}, [&](const Expr& n, const Expr& row, const Expr& column, const Expr& o) {
        return sum(x(n, row + r, column + s, c) * w(r, s, c, o), {r, s, c});
      });
  const Function f("f", {x, w}, {y});
  CHECK(occurrences(emit_loops(f), "tile") > 0);
  CHECK(Harness(f).fault_at() == "");
}

TEST_CASE(
    "a direct sum's scratch does not grow with an image that is too large to copy in cache, and Winograd's holds "
    "little more than its two ends") {
  const auto scratch_for = [](std::int64_t size, bool strict) {
    Layers layers;
    layers.add({1, 64, size, size}, {64, 64, 3, 3}, {.padding = 1}, true);
    return jit(layers.function(), {.strict = strict}).scratch_bytes({Array(f32, {1, 64, size, size})}, {.threads = 1});
  };
  for (const std::int64_t size : {112, 224}) {
    CHECK(scratch_for(size, true) <= 512 * 1024);
    CHECK(scratch_for(size, false) <= 2 * 64 * (size + 2) * (size + 2) * sizeof(float) + 1024 * 1024);
  }
}

}  // namespace
}  // namespace tenloom::testing
