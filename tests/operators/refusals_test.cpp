#include <fmt/format.h>

#include <utility>

#include <tenloom/tenloom.hpp>

#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

Function function_of(const std::string& parameters, const std::string& statements) {
  return parse(fmt::format("def f({}) -> y {{ {} }}", parameters, statements)).back().function();
}

/// Checks that each expression is refused, with a message that holds its partner.
void check_refusals(const std::vector<std::pair<const char*, const char*>>& refusals) {
  const std::string parameters =
      "s: f32[], v: f32[n], a: f32[2, 3], d: f64[2, 3], e: f32[0, 3], i: i32[2], b: bool[2, 3], "
      "x: f32[1, 4, 5, 6], w: f32[4, 2, 3, 3]";
  for (const auto& [expression, message] : refusals) {
    INFO(std::string(expression));
    CHECK_REFUSED(function_of(parameters, fmt::format("y = {}", expression)), message);
  }
}

/// Checks that the reference and a kernel both fail on these inputs.
void check_call_fails(const Function& function, const std::vector<Array>& inputs, const std::string& message) {
  CHECK_REFUSED(evaluate(function, inputs), message);
  CHECK_REFUSED(jit(function).run(inputs), message);
}

TEST_CASE("the operators that move elements refuse what does not fit") {
  check_refusals({
      {"reshape(a, [4, -1])", "reshape of a: f32[2, 3]: 6 elements do not make the shape [4, -1]"},
      {"reshape(a, [5])", "6 elements do not make the shape [5]"},
      {"reshape(v, [-1, 2])", "write an even extent as 2 * n"},
      {"reshape(e, [0, -1])", "0 elements do not make the shape [0, -1]"},
      {"reshape(a, [-1, -1])", "may have one -1"},
      {"reshape(a, [-2, -3])", "no other negative extent"},
      {"reshape(a)", "reshape needs its argument shape"},
      {"flatten(s)", "flatten of s: f32[]: a scalar has no axis 0"},
      {"squeeze(v, 0)", "squeeze of v: f32[n]: axis 0 has extent n, not 1"},
      {"expand_dims(a, 3)", "expand_dims of a: f32[2, 3]: there is no axis 3"},
      {"broadcast_to(a, [3])", "broadcast_to of a: f32[2, 3]: it does not broadcast to [3]"},
      {"permute(a, [0])", "permute of a: f32[2, 3]: [0] must list every axis"},
      {"transpose(a, [1, -1])", "transpose of a: f32[2, 3]: [1, -1] lists axis 1 twice"},
      {"swapaxes(a, 0, 2)", "swapaxes of a: f32[2, 3]: there is no axis 2"},
      {"flip(a, -3)", "flip of a: f32[2, 3]: there is no axis -3"},
      {"flip(a, 4294967296)", "flip: there is no axis 4294967296"},
      {"slice(a, step=[0])", "slice of a: f32[2, 3]: a step cannot be 0"},
      {"slice(a, [0, 0], [1])", "2 axes are sliced, but stop has a length of 1"},
      {"slice(a, [0, 0, 0])", "there is no axis 2"},
      {"split(a, 2, axis=1)", "split of a: f32[2, 3]: the extent 3 does not divide into 2 parts"},
      {"split(a, 0)", "it makes 1 to 4096 parts, not 0"},
      {"concatenate([])", "concatenate: it needs at least one tensor"},
      {"concatenate([a, e], axis=1)", "the shapes [2, 3] and [0, 3] may differ only along axis 1"},
      {"concatenate([a, v], axis=1)", "the shapes [2, 3] and [n] may differ only along axis 1"},
      {"concatenate([a, d])", "concatenate of a: f32[2, 3] and d: f64[2, 3]: the types differ"},
      {"stack([a, e])", "stack of a: f32[2, 3] and e: f32[0, 3]: the shapes [2, 3] and [0, 3] differ"},
      {"pad(a, mode=\"mirror\")", "mode of pad must be one of: constant, edge, reflect, wrap"},
      {"pad(a, value=1, mode=edge)", "only a constant border takes a value"},
      {"pad(e, before=[1, 0], mode=wrap)", "pad of e: f32[0, 3]: axis 0 is empty"},
      {"take(a, v)", "take of a: f32[2, 3] and v: f32[n]: the indices must be integers"},
      {"where(b, a, v)", "where of b: bool[2, 3] and a: f32[2, 3] and v: f32[n]: the shapes do not broadcast"},
      {"resize(a, [1, 2, 3])", "resize of a: f32[2, 3]: the size must give the extents of some of the last axes"},
      {"resize(e, [1, 3])", "axis 0 is empty"},
      {"resize(i, [4], mode=linear)", "resize of i: i32[2]: it takes floats"},
      {"resize(a, [4], align_corners=true)", "align_corners is only for the linear mode"},
      {"arange(0, 5, 0)", "arange: the step cannot be 0"},
      {"zeros([2, -1])", "zeros: the shape cannot be negative, but is [2, -1]"},
      {"full([2], 0.5, i32)", "full: the literal 0.5 does not fit"},
      {"one_hot(a, 3)", "one_hot of a: f32[2, 3]: the labels must be integers"},
  });
  CHECK_REFUSED(function_of("a: f32[4]", "y[i: 2] = split(a, 2)"), "expected a scalar, but a: f32[4] is a tensor");
}

TEST_CASE("the operators that sum products refuse what does not fit") {
  check_refusals({
      {"dense(a, x)", "dense of a: f32[2, 3] and x: f32[1, 4, 5, 6]: the shapes must be [..., in] and [out, in]"},
      {"dense(a, a, v)", "the bias must be f32[2], but is v: f32[n]"},
      {"dense(i16(a), u8(a))", "the types differ"},
      {"einsum(ij, a)", "the subscripts of einsum must be in double quotes"},
      {"einsum(\"\")", "einsum: it takes 1 to 64 operands"},
      {"einsum(\"ij,jk\", a)", "einsum of a: f32[2, 3]: the subscripts are for 2 operands, not 1"},
      {"einsum(\"i\", a)", "the labels \"i\" do not suit the rank of a: f32[2, 3]"},
      {"einsum(\"i1\", a)", "\"i1\" must be made of letters"},
      {"einsum(\"...i...\", a)", "with at most one ..."},
      {"einsum(\"ij->k\", a)", "the result has the label k, but no operand does"},
      {"einsum(\"ij->ii\", a)", "the result has the label i twice"},
      {"einsum(\"...j->j\", a)", "the result needs a ..."},
      {"einsum(\"ii\", a)", "i stands for both of the extents 2 and 3"},
      {"einsum(\"...,...\", a, v)", "... stands for both of the extents 3 and n"},
      {"einsum(\"ij,ij\", a, d)", "the types differ"},
      {"conv1d(x, w)", "conv1d of x: f32[1, 4, 5, 6] and w: f32[4, 2, 3, 3]: both must have rank 3"},
      {"conv2d_nchw(x, w, stride=[1, 1, 1])", "stride must be one number, or one for each of 2 axes, but is [1, 1, 1]"},
      {"conv2d_nhwc(x, w)", "the images have 6 channels, but the weights take 3"},
      {"depthwise_conv2d_nchw(x, w)", "the images have 4 channels, but the weights take 8 in 4 groups"},
      {"conv_transpose2d(x, w, groups=3)", "4 input channels do not divide into 3 groups"},
      {"conv_transpose2d(x, x)", "the images have 4 channels, but the weights take 1"},
      {"conv_transpose2d(x, w, stride=2, output_padding=2)", "output_padding must be less than the stride"},
      {"conv_transpose2d(x, w, padding=4)", "with padding of 4, nothing is left of axis 2"},
  });
}

TEST_CASE("the layers and reductions refuse what does not fit") {
  check_refusals({
      {"max_pool2d(a, 2)", "max_pool2d of a: f32[2, 3]: the images must have rank 3 or 4"},
      {"max_pool2d(x)", "max_pool2d needs its argument window"},
      {"max_pool2d(x, 0)", "window must be at least 1, but is 0"},
      {"max_pool2d(x, 6)", "the window spans 6 rows, but the padded image has only 5"},
      {"max_pool2d(x, 3, padding=2)", "padding of 2 is more than half of a window of 3"},
      {"max_pool2d(x, 3, ceil_mode=1)", "ceil_mode of max_pool2d must be one of: false, true"},
      {"avg_pool1d(b, 2)", "avg_pool1d of b: bool[2, 3]: it takes floats"},
      {"gelu(i)", "gelu of i: i32[2]: it takes floats"},
      {"silu(i[0])", "silu takes floats, not i32"},
      {"softmax(a, 2)", "softmax of a: f32[2, 3]: there is no axis 2"},
      {"log_softmax(s)", "log_softmax of s: f32[]: there is no axis -1"},
      {"layer_norm(a, v)", "layer_norm of a: f32[2, 3]: the weight must be f32[3], but is v: f32[n]"},
      {"layer_norm(s)", "there is no axis -1"},
      {"rms_norm(a, eps=f64(1))", "rms_norm of a: f32[2, 3]: the eps is f64"},
      {"batch_norm(a, mean=v)", "batch_norm of a: f32[2, 3]: it takes both mean and var, or neither"},
      {"attention(a, a, e)", "the shapes must be [..., queries, depth], [..., keys, depth] and [..., keys, width]"},
      {"attention(a, a, a, mask=b)", "the mask b: bool[2, 3] does not broadcast to [2, 2]"},
      {"attention(a, a, a, mask=i)", "the mask must be bool or f32, but is i: i32[2]"},
      {"cross_entropy(a, i, axis=0)",
       "cross_entropy of a: f32[2, 3] and i: i32[2]: the labels must have the shape [3]"},
      {"cross_entropy(a, f32(i))", "the labels must be integers"},
      {"squared_error(a, e)", "squared_error of a: f32[2, 3] and e: f32[0, 3]: the shapes differ"},
      {"sum(a, axis=[0, -2])", "sum of a: f32[2, 3]: [0, -2] lists axis 0 twice"},
      {"sum(a, 1)", "sum takes its axis by name"},
      {"sum(b, dtype=bool)", "dtype must be a type of number"},
      {"max(a, 1, keepdims=true)", "max takes its axis by name"},
      {"argmax(a, axis=2)", "argmax of a: f32[2, 3]: there is no axis 2"},
      {"mean(i)", "mean of i: i32[2]: it takes floats"},
      {"var(a, ddof=-1)", "var of a: f32[2, 3]: ddof must be at least 0"},
      {"cumsum(a, axis=2)", "cumsum of a: f32[2, 3]: there is no axis 2"},
  });
}

TEST_CASE("an index or a label that is out of range fails the call") {
  for (const int stray : {-1, 3}) {
    const std::vector<Array> inputs = {Array(f32, {2, 3}), Array::of<int>({2}, {0, stray})};
    const auto check = [&](const std::string& expression, const std::string& message) {
      check_call_fails(function_of("x: f32[n, c], i: i32[n]", "y = " + expression), inputs, message);
    };
    check("take(x, i, axis=1)", "reads x out of bounds");
    check("one_hot(i, c)", "reads one_hot_classes out of bounds");
    check("cross_entropy(x, i)", "reads cross_entropy_classes out of bounds");
  }
}

TEST_CASE("an axis that turns out empty cannot be stretched") {
  for (const char* expression : {"pad(x, [1], mode=edge)", "pad(x, [1], mode=reflect)", "pad(x, [1], mode=wrap)",
                                 "resize(x, [2])", "resize(x, [2], mode=linear)"}) {
    INFO(std::string(expression));
    check_call_fails(function_of("x: f32[n]", fmt::format("y = {}", expression)), {Array(f32, {0})}, "out of bounds");
  }
}

}  // namespace
}  // namespace tenloom::testing
