// The operators that make tensors, and those that move their elements.

#include <tenloom/edsl/operators/creation.hpp>
#include <tenloom/edsl/operators/movement.hpp>

#include "edsl/text/operator_rows.hpp"

namespace tenloom::text {
namespace {

/// The extents of an argument that cannot be left out.
ShapeExpr shape_of(const Call& call, std::string_view parameter = "shape") {
  std::vector<DimExpr> extents;
  for (const Syntax& item : call.items(parameter)) extents.push_back(call->size(item));
  return extents;
}

AxisList needed_axes(const Call& call, std::string_view parameter) {
  call.require(parameter);
  return axis_list(call, parameter);
}

/// As in Python, one argument is the stop.
Value call_arange(const Call& call) {
  const DimExpr first = call->size(call[call.has("start") ? "start" : "stop"]);
  const bool has_both = call.has("start") && call.has("stop");
  return arange(has_both ? first : 0, has_both ? call->size(call["stop"]) : first, call.integer("step", 1),
                call.type("dtype").value_or(i64));
}

std::vector<std::optional<DimExpr>> slice_bounds(const Call& call, std::string_view parameter) {
  std::vector<std::optional<DimExpr>> bounds;
  for (const Syntax& item : call.items_or_none(parameter))
    bounds.push_back(item.text == "none" ? std::nullopt : std::optional(call->size(item)));
  return bounds;
}

Value call_slice(const Call& call) {
  return slice(call.tensor("x"), {slice_bounds(call, "start"), slice_bounds(call, "stop"),
                                  call.integers("step").value_or(std::vector<std::int64_t>()), axis_list(call)});
}

Value call_split(const Call& call) {
  // Unlike `tensor`, this fails where scalars are wanted, so that no tuple of tensors can turn up there.
  const std::vector<TenExpr> given = call.tensors(call["x"]);
  if (given.size() != 1) call->refuse_tuple(call["x"]);
  const int axis = call.axis("axis").value_or(0);
  const std::vector<TenExpr> parts = call["points"].kind == Syntax::Kind::list
                                         ? split(given[0], call.sizes("points"), axis)
                                         : split(given[0], call.integer("points"), axis);
  return std::vector<Value>(parts.begin(), parts.end());
}

Value call_pad(const Call& call) {
  return pad(call.tensor("x"), {call.sizes("before"), call.sizes("after"), call.scalar("value"),
                                call.choice<PadMode>("mode", {"constant", "edge", "reflect", "wrap"})});
}

Value call_where(const Call& call) {
  return where(call.tensor("condition"), call.scalar_or_tensor("if_true"), call.scalar_or_tensor("if_false"));
}

Value call_resize(const Call& call) {
  return resize(call.tensor("x"), shape_of(call, "size"),
                {call.choice<ResizeMode>("mode", {"nearest", "linear"}), call.flag("align_corners")});
}

Value call_swapaxes(const Call& call) {
  call.require("first");
  call.require("second");
  return swapaxes(call.tensor("x"), *call.axis("first"), *call.axis("second"));
}

template <TenExpr (*Make)(const ShapeExpr&, DType)>
Value call_filled(const Call& call) {
  return Make(shape_of(call), call.type("dtype").value_or(f32));
}

template <TenExpr (*Join)(const std::vector<TenExpr>&, int)>
Value call_join(const Call& call) {
  return Join(call.tensors(call["tensors"]), call.axis("axis").value_or(0));
}

constexpr Operator movement_rows[] = {
    {"arange", "start stop step dtype", call_arange},
    {"broadcast_to", "x shape",
     [](const Call& call) -> Value { return broadcast_to(call.tensor("x"), shape_of(call)); }},
    {"concatenate", "tensors axis", call_join<concatenate>},
    {"expand_dims", "x axis",
     [](const Call& call) -> Value { return expand_dims(call.tensor("x"), needed_axes(call, "axis")); }},
    {"flatten", "x", [](const Call& call) -> Value { return flatten(call.tensor("x")); }},
    {"flip", "x axis", [](const Call& call) -> Value { return flip(call.tensor("x"), axis_list(call)); }},
    {"full", "shape value dtype",
     [](const Call& call) -> Value { return full(shape_of(call), call->scalar(call["value"]), call.type("dtype")); }},
    {"full_like", "x value",
     [](const Call& call) -> Value { return full_like(call.tensor("x"), call->scalar(call["value"])); }},
    {"one_hot", "labels classes dtype",
     [](const Call& call) -> Value {
       return one_hot(call.tensor("labels"), call->size(call["classes"]), call.type("dtype").value_or(i64));
     }},
    {"ones", "shape dtype", call_filled<ones>},
    {"ones_like", "x", [](const Call& call) -> Value { return ones_like(call.tensor("x")); }},
    {"pad", "x before after value mode", call_pad},
    {"permute", "x axes",
     [](const Call& call) -> Value { return permute(call.tensor("x"), *needed_axes(call, "axes").axes); }},
    {"reshape", "x shape", [](const Call& call) -> Value { return reshape(call.tensor("x"), shape_of(call)); }},
    {"resize", "x size mode align_corners", call_resize},
    {"slice", "x start stop step axis", call_slice},
    {"split", "x points axis", call_split},
    {"squeeze", "x axis", [](const Call& call) -> Value { return squeeze(call.tensor("x"), axis_list(call)); }},
    {"stack", "tensors axis", call_join<stack>},
    {"swapaxes", "x first second", call_swapaxes},
    {"take", "x indices axis",
     [](const Call& call) -> Value { return take(call.tensor("x"), call.tensor("indices"), call.axis("axis")); }},
    {"transpose", "x axes",
     [](const Call& call) -> Value { return transpose(call.tensor("x"), axis_list(call, "axes")); }},
    {"where", "condition if_true if_false", call_where},
    {"zeros", "shape dtype", call_filled<zeros>},
    {"zeros_like", "x", [](const Call& call) -> Value { return zeros_like(call.tensor("x")); }},
};

}  // namespace

std::span<const Operator> movement_operators() { return movement_rows; }

}  // namespace tenloom::text
