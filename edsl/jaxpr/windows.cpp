#include <fmt/format.h>

#include <tenloom/edsl/differentiate.hpp>
#include <tenloom/edsl/operators.hpp>

#include "edsl/axes.hpp"
#include "edsl/jaxpr/call.hpp"
#include "edsl/ops/window.hpp"

namespace tenloom::jaxpr {
namespace {

/// The window, less the first axes along which it does nothing.
SlidingWindow window_of(const Call& call, int rank) {
  const ShapeExpr extents = read_sizes(call["window_dimensions"], rank);
  SlidingWindow window;
  for (int axis = 0; axis < rank; ++axis) {
    const auto factor = [&](const char* name) { return call.has(name) ? read_count(call[name].at(axis), 1) : 1; };
    const Json& padding = call["padding"].at(axis);
    const Slide slide{factor("window_strides"), read_size(padding.at(0)), read_size(padding.at(1)),
                      factor("window_dilation"), factor("base_dilation")};
    const bool is_idle =
        extents[axis] == 1 && slide.stride == 1 && slide.before == 0 && slide.after == 0 && slide.input_dilation == 1;
    if (!is_idle || !window.slides.empty()) window.slides.push_back(slide);
  }
  window.extents = extents.slice(rank - static_cast<int>(window.slides.size()), rank);
  return window;
}

/// The library refuses a window that fits nowhere, for which JAX gives an empty result.
Primitive unless_empty(int operands, const std::function<TenExpr(const Call&)>& translate) {
  return single(operands, [translate](const Call& call) {
    return call.result_shape().size() == 0 ? empty_result(call, dtype_of(call.operands[0])) : translate(call);
  });
}

TenExpr reduce_window_by_jaxpr(const Call& call) {
  const TenExpr x = call.tensor(0);
  const std::vector<Expr> start = initial_values(call, 1);
  return reduce_window("reduce_window", x, window_of(call, x.rank()), start[0],
                       [&](const Expr& element, const std::vector<Axis>& taps, const Indices&) {
                         return reduce({element}, taps, start, combiner_of(call))[0];
                       });
}

/// For each window, the element of `values` at the place where the second operand has its extreme.
TenExpr at_extremes(const Call& call, const TenExpr& values) {
  const TenExpr x = call.tensor(1);
  const Json& comparison = call["select_prim"];
  if (comparison != "ge" && comparison != "le")
    throw Error(fmt::format("select_prim must be ge or le, but is {:.40}", comparison.dump()));
  const SlidingWindow window = window_of(call, x.rank());
  const TenExpr winners =
      reduce_window("winner", x, window, comparison == "ge" ? Reducer::Kind::argmax : Reducer::Kind::argmin);
  return reduce_window(call.name(), values, window, settle(0, values.dtype()),
                       [&](const Expr& element, const std::vector<Axis>& taps, const Indices& point) {
                         return sum(select(flat_offset(taps) == winners(point), element, 0), taps, values.dtype());
                       });
}

/// This is the transpose of `at_extremes`.
TenExpr select_and_scatter_add(const Call& call) {
  const TenExpr source = call.tensor(0);
  const TenExpr probe = placeholder("operand", source.dtype(), shape_of(call.operands[1]));
  if (source.shape().size() == 0) return zeros_like(probe);
  return differentiate(at_extremes(call, probe), probe, {.head = source});
}

}  // namespace

void add_windows(Primitives& primitives) {
  using Kind = Reducer::Kind;
  for (const auto& [name, kind] : {std::pair{"reduce_window_sum", Kind::sum},
                                   {"reduce_window_min", Kind::min},
                                   {"reduce_window_max", Kind::max}}) {
    primitives.emplace(name, unless_empty(1, [reducer = kind](const Call& call) {
                         const TenExpr x = call.tensor(0);
                         return reduce_window(call.name(), x, window_of(call, x.rank()), reducer);
                       }));
  }
  primitives.emplace("reduce_window", unless_empty(2, reduce_window_by_jaxpr));
  primitives.emplace("select_and_gather_add",
                     unless_empty(2, [](const Call& call) { return at_extremes(call, call.tensor(0)); }));
  primitives.emplace("select_and_scatter_add", single(2, select_and_scatter_add));
}

}  // namespace tenloom::jaxpr
