// What schedules rely on: the names of the operators' stages and axes, and forms in which the tile is found.

#include <fmt/format.h>

#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

TenExpr input(const std::string& name, const ShapeExpr& shape, DType type = f32) {
  return placeholder(name, type, shape);
}

/// Each stage that leads to `result`, as "name(axes; reduced axes)".
std::string stages_of(const std::vector<TenExpr>& inputs, const TenExpr& result) {
  const Function function("f", inputs, {result});
  std::vector<std::string> stages;
  for (const TenExpr& tensor : function.graph().tensors) {
    const auto* compute = tensor->as<Compute>();
    if (!compute) continue;
    std::string axes;
    for (const Axis& axis : compute->axes) axes += (axes.empty() ? "" : " ") + axis.name();
    for (const Expr& reduction : outer_reductions(compute->bodies)) {
      axes += ";";
      for (const Axis& axis : reduction->as<node::Reduce>()->axes) axes += " " + axis.name();
    }
    stages.push_back(fmt::format("{}({})", function.graph().name_of(tensor), axes));
  }
  return fmt::to_string(fmt::join(stages, " "));
}

TEST_CASE("the stages and axes of windows have their documented names") {
  const TenExpr x = input("x", {4, 4, 4, 4});
  CHECK(stages_of({x}, conv2d_nhwc(x, x, {.padding = 1})) == "pad(i0 i1 i2 i3) conv2d_nhwc(n y x o; r s c)");
  CHECK(stages_of({x}, conv2d_hwcn(x, x)) == "conv2d_hwcn(y x o n; r s c)");
  CHECK(stages_of({x}, conv_transpose2d(x, x, {.stride = 2})) ==
        "pad(i0 i1 i2 i3) conv_transpose2d_flipped(i0 i1 i2 i3) conv_transpose2d_weights(i0 i1 i2 i3) "
        "conv_transpose2d_phases(n o y x; c r s) conv_transpose2d(n o y x)");
  CHECK(stages_of({x}, max_pool2d(x, {.window = {2, 3}, .padding = 1})) == "pad(i0 i1 i2 i3) max_pool2d(n c y x; r s)");
  CHECK(stages_of({x}, avg_pool3d(x, {.window = 2})) == "avg_pool3d(c z y x; q r s)");
}

TEST_CASE("the stages and axes of other operators have their documented names") {
  const TenExpr x = input("x", {4, 4});
  const TenExpr labels = input("labels", {4}, i32);
  CHECK(stages_of({x}, dense(x, x)) == "dense(i j; k)");
  CHECK(stages_of({x}, sum(x)) == "sum(; k0 k1)");
  CHECK(stages_of({x}, var(x, {.axis = 0, .keepdims = true})) == "var_mean(i; k) var(i j; k)");
  CHECK(stages_of({x}, split(x, {1}, 1)[1]) == "split1(i j)");
  CHECK(split(x, 4).size() == 4);
  CHECK(slice(x, {.start = {std::nullopt, 1}, .step = {-2, 1}}).shape() == ShapeExpr{2, 3});
  CHECK(stages_of({x}, resize(x, {5, 6}, {.mode = ResizeMode::linear})) == "resize_axis1(i j) resize(i j)");
  CHECK(stages_of({x}, log_softmax(x)) == "log_softmax_max(i; k) log_softmax_log_sum(i; k) log_softmax(i j)");
  CHECK(stages_of({x}, layer_norm(x)) == "layer_norm_mean(i; k) layer_norm_scale(i; k) layer_norm(i j)");
  CHECK(stages_of({x}, attention(x, x, x, {.causal = true})) ==
        "attention_scores(i j; k) attention_masked(i j) attention_softmax_max(i; k) attention_softmax_exp(i j) "
        "attention_softmax_sum(i; k) attention_softmax(i j) attention(i j; k)");
  CHECK(stages_of({x, labels}, cross_entropy(x, labels)) ==
        "cross_entropy_max(i; k) cross_entropy_log_sum(i; k) cross_entropy_classes(i) cross_entropy_labels(i) "
        "cross_entropy_picked(i; k) cross_entropy(; k)");
}

TEST_CASE("einsum takes the cheapest products first") {
  const TenExpr matrix = input("matrix", {100, 100});
  const TenExpr vector = input("vector", {100});
  CHECK(stages_of({matrix, vector}, einsum("ab,bc,cd,d", {matrix, matrix, matrix, vector})) ==
        "einsum_step0(c; d) einsum_step1(b; c) einsum(a; b)");
  CHECK(stages_of({matrix, vector}, einsum("a,b,ab", {vector, vector, matrix})) == "einsum_step0(b; a) einsum(; b)");
  CHECK(stages_of({matrix}, einsum("ab,bc->c", {matrix, matrix})) == "einsum_step0(b; a) einsum(c; b)");
}

TEST_CASE("the products of operators reach the tile") {
  for (const auto& [parameters, expression] : {
           std::pair{"x: f32[40, 50], w: f32[60, 50], b: f32[60]", "dense(x, w, b)"},
           {"x: f32[3, 40, 50], w: f32[60, 3, 50]", "einsum(\"bik,jbk->bij\", x, w)"},
           {"x: f32[2, 40, 32]", "attention(x, x, x, causal=true)"},
           {"x: f32[2, 8, 90], w: f32[20, 8, 3]", "conv1d(x, w, padding=1)"},
           {"x: f32[1, 4, 5, 6, 9], w: f32[20, 4, 3, 3, 3]", "conv3d(x, w, padding=1)"},
           {"x: f32[1, 11, 12, 8], w: f32[3, 3, 8, 20]", "conv2d_nhwc(x, w, padding=1)"},
           {"x: f32[5, 6, 8, 18], w: f32[3, 3, 8, 20]", "conv2d_hwcn(x, w, padding=1)"},
           {"x: f32[1, 8, 11, 12], w: f32[8, 10, 3, 4]", "conv_transpose2d(x, w, stride=2, padding=1)"},
       }) {
    INFO(std::string(expression));
    const Function function =
        parse(fmt::format("def f({}) -> y {{ y = {} }}", parameters, expression)).back().function();
    CHECK(occurrences(to_text(auto_schedule(function)), "tensorize") > 0);
    std::vector<Array> inputs;
    for (const TenExpr& tensor : function.inputs())
      inputs.push_back(random_values(f32, shape_at(tensor, {}), inputs.size()));
    CHECK(Harness(function).fault(inputs, 2e-6) == "");
  }
}

}  // namespace
}  // namespace tenloom::testing
