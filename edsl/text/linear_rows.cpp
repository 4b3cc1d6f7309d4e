// The operators that sum products.

#include <algorithm>

#include <tenloom/edsl/operators/linear.hpp>
#include <tenloom/edsl/operators/windows.hpp>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

Value call_einsum(const Call& call) {
  const std::string subscripts = call.string("subscripts");
  std::vector<TenExpr> operands;
  for (const Syntax& argument : call.rest()) std::ranges::copy(call.tensors(argument), std::back_inserter(operands));
  return einsum(subscripts, operands);
}

template <class Options, TenExpr (*Convolve)(const TenExpr&, const TenExpr&, const Options&)>
Value call_convolution(const Call& call) {
  Options options{per_axis(call, "stride", 1), per_axis(call, "padding", 0), per_axis(call, "dilation", 1)};
  if constexpr (requires { options.groups; }) options.groups = call.integer("groups", 1);
  if constexpr (requires { options.output_padding; }) options.output_padding = per_axis(call, "output_padding", 0);
  return Convolve(call.tensor("x"), call.tensor("w"), options);
}

constexpr std::string_view plain = "x w stride padding dilation groups";
constexpr std::string_view depthwise = "x w stride padding dilation";
constexpr std::string_view transposed = "x w stride padding dilation groups output_padding";

constexpr Operator linear_rows[] = {
    {"conv1d", plain, call_convolution<ConvOptions, conv1d>},
    {"conv2d_hwcn", plain, call_convolution<ConvOptions, conv2d_hwcn>},
    {"conv2d_nchw", plain, call_convolution<ConvOptions, conv2d_nchw>},
    {"conv2d_nhwc", plain, call_convolution<ConvOptions, conv2d_nhwc>},
    {"conv3d", plain, call_convolution<ConvOptions, conv3d>},
    {"conv_transpose1d", transposed, call_convolution<ConvTransposeOptions, conv_transpose1d>},
    {"conv_transpose2d", transposed, call_convolution<ConvTransposeOptions, conv_transpose2d>},
    {"conv_transpose3d", transposed, call_convolution<ConvTransposeOptions, conv_transpose3d>},
    {"dense", "x w bias",
     [](const Call& call) -> Value { return dense(call.tensor("x"), call.tensor("w"), call.optional_tensor("bias")); }},
    {"depthwise_conv2d_nchw", depthwise, call_convolution<DepthwiseOptions, depthwise_conv2d_nchw>},
    {"depthwise_conv2d_nhwc", depthwise, call_convolution<DepthwiseOptions, depthwise_conv2d_nhwc>},
    {"einsum", "subscripts operands...", call_einsum},
    {"matmul", "a b", [](const Call& call) -> Value { return matmul(call.tensor("a"), call.tensor("b")); }},
};

}  // namespace

std::span<const Operator> linear_operators() { return linear_rows; }

}  // namespace tenloom::text
