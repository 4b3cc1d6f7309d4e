// The layers and losses of neural networks.

#include <tenloom/edsl/operators/networks.hpp>
#include <tenloom/edsl/operators/windows.hpp>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

/// `activation` of the argument `x`, which is a scalar or a tensor.
template <class Activation>
Value activate(const Call& call, const Activation& activation) {
  return std::visit([&](const auto& x) -> Value { return activation(x); }, call.scalar_or_tensor("x"));
}

Value call_gelu(const Call& call) {
  const auto approximate = call.choice<Approximation>("approximate", {"none", "tanh"});
  return activate(call, [&](const auto& x) { return gelu(x, approximate); });
}

template <TenExpr (*Softmax)(const TenExpr&, int)>
Value call_softmax(const Call& call) {
  return Softmax(call.tensor("x"), call.axis("axis").value_or(-1));
}

template <TenExpr (*Pool)(const TenExpr&, const MaxPoolOptions&)>
Value call_max_pool(const Call& call) {
  call.require("window");
  return Pool(call.tensor("x"), {per_axis(call, "window", {}), per_axis(call, "stride", {}),
                                 per_axis(call, "padding", 0), per_axis(call, "dilation", 1), call.flag("ceil_mode")});
}

template <TenExpr (*Pool)(const TenExpr&, const AvgPoolOptions&)>
Value call_avg_pool(const Call& call) {
  call.require("window");
  return Pool(call.tensor("x"),
              {per_axis(call, "window", {}), per_axis(call, "stride", {}), per_axis(call, "padding", 0),
               call.flag("ceil_mode"), call.flag("count_include_pad", true)});
}

Value call_layer_norm(const Call& call) {
  return layer_norm(call.tensor("x"), {call.optional_tensor("weight"), call.optional_tensor("bias"),
                                       call.scalar("eps").value_or(LayerNormOptions().eps), axis_list(call)});
}

Value call_rms_norm(const Call& call) {
  return rms_norm(call.tensor("x"), {call.optional_tensor("weight"), call.scalar("eps"), axis_list(call)});
}

Value call_batch_norm(const Call& call) {
  const BatchNormOptions defaults;
  return batch_norm(call.tensor("x"),
                    {call.optional_tensor("mean"), call.optional_tensor("var"), call.optional_tensor("weight"),
                     call.optional_tensor("bias"), call.scalar("eps").value_or(defaults.eps),
                     call.axis("axis").value_or(defaults.axis)});
}

Value call_attention(const Call& call) {
  return attention(call.tensor("query"), call.tensor("key"), call.tensor("value"),
                   {call.optional_tensor("mask"), call.flag("causal"), call.scalar("scale")});
}

LossReduction loss_reduction(const Call& call) {
  return call.choice<LossReduction>("reduction", {"mean", "sum", "none"});
}

Value call_cross_entropy(const Call& call) {
  return cross_entropy(call.tensor("logits"), call.tensor("labels"), {loss_reduction(call), call.axis("axis")});
}

Value call_squared_error(const Call& call) {
  return squared_error(call.tensor("x"), call.tensor("target"), loss_reduction(call));
}

constexpr std::string_view max_pool = "x window stride padding dilation ceil_mode";
constexpr std::string_view avg_pool = "x window stride padding ceil_mode count_include_pad";

constexpr Operator network_rows[] = {
    {"attention", "query key value mask causal scale", call_attention},
    {"avg_pool1d", avg_pool, call_avg_pool<avg_pool1d>},
    {"avg_pool2d", avg_pool, call_avg_pool<avg_pool2d>},
    {"avg_pool3d", avg_pool, call_avg_pool<avg_pool3d>},
    {"batch_norm", "x mean var weight bias eps axis", call_batch_norm},
    {"cross_entropy", "logits labels reduction axis", call_cross_entropy},
    {"gelu", "x approximate", call_gelu},
    {"layer_norm", "x weight bias eps axis", call_layer_norm},
    {"log_softmax", "x axis", call_softmax<log_softmax>},
    {"max_pool1d", max_pool, call_max_pool<max_pool1d>},
    {"max_pool2d", max_pool, call_max_pool<max_pool2d>},
    {"max_pool3d", max_pool, call_max_pool<max_pool3d>},
    {"relu", "x", [](const Call& call) { return activate(call, [](const auto& x) { return relu(x); }); }},
    {"rms_norm", "x weight eps axis", call_rms_norm},
    {"silu", "x", [](const Call& call) { return activate(call, [](const auto& x) { return silu(x); }); }},
    {"softmax", "x axis", call_softmax<softmax>},
    {"squared_error", "x target reduction", call_squared_error},
};

}  // namespace

std::span<const Operator> network_operators() { return network_rows; }

}  // namespace tenloom::text
