#include <algorithm>
#include <cmath>

#include "edsl/jaxpr/call.hpp"
#include "edsl/ops/reduced_axes.hpp"

namespace tenloom::jaxpr {
namespace {

using ReducerFor = std::function<std::shared_ptr<const Reducer>(DType)>;

ReducerFor built_in(Reducer::Kind kind) {
  return [kind](DType type) { return make_reducer(kind, type); };
}

std::shared_ptr<const Reducer> custom(const Expr& identity,
                                      const std::function<Expr(const Expr&, const Expr&)>& combine) {
  const DType type = identity.dtype();
  const Expr combined = combine(make_expr(type, node::Operand{0}), make_expr(type, node::Operand{1}));
  return std::make_shared<const Reducer>(Reducer{Reducer::Kind::custom, {identity}, {combined}});
}

ReducerFor bitwise(Op op) {
  return [op](DType type) {
    const Expr identity = make_constant(Scalar::of(type, op == Op::bit_and ? -1 : 0));
    return custom(identity, [&](const Expr& a, const Expr& b) { return tenloom::apply(op, {a, b}); });
  };
}

std::shared_ptr<const Reducer> log_sum_exp(DType type) {
  return custom(settle(-HUGE_VAL, type),
                [](const Expr& a, const Expr& b) { return max(a, b) + log1p(exp(select(a == b, 0, -abs(a - b)))); });
}

ReducedAxes reduced_axes(const TenExpr& x, const Json& listed) {
  std::vector<int> axes = read_axes(listed, x.rank());
  std::ranges::sort(axes);
  return {x.shape(), axes};
}

Primitive reduction(const ReducerFor& reducer) {
  return single(1, [reducer](const Call& call) {
    const TenExpr x = call.tensor(0);
    return reduced_axes(x, call["axes"]).stage(call.name(), [&](const Indices& point, const std::vector<Axis>& over) {
      return reduce(reducer(x.dtype()), {x(point)}, over)[0];
    });
  });
}

Primitive search(Expr (*find)(const Expr&, const std::vector<Axis>&)) {
  return single(1, [find](const Call& call) {
    const TenExpr x = call.tensor(0);
    return reduced_axes(x, call["axes"]).stage(call.name(), [&](const Indices& point, const std::vector<Axis>& over) {
      return cast(call.type("index_dtype"), find(x(point), over));
    });
  });
}

Primitive cumulative(const ReducerFor& reducer_for) {
  return single(1, [reducer_for](const Call& call) {
    const TenExpr x = call.tensor(0);
    const int axis = read_position(call["axis"], x.rank());
    const Axis k = reduce_axis("k", x.shape()[axis]);
    const auto reducer = reducer_for(x.dtype());
    return compute(call.name(), x.shape(), {}, [&](const Indices& point) {
      const Expr is_taken = call.flag("reverse") ? k >= point[axis] : k <= point[axis];
      return reduce(reducer, {select(is_taken, x(with_index(point, axis, k)), reducer->identities[0])}, {k})[0];
    });
  });
}

Values reduce_by_jaxpr(const Call& call) {
  const std::size_t count = call.operands.size() / 2;
  const Tensors xs = to_tensors(std::span(call.operands).first(count));
  const ShapeExpr& shape = xs.at(0).shape();
  if (std::ranges::any_of(xs, [&](const TenExpr& x) { return x.shape() != shape; }))
    throw Error("its operands differ in shape");
  const std::vector<int> reduced = read_axes(call["dimensions"], shape.rank());
  const std::vector<int> kept = other_axes(reduced, shape.rank());
  const std::vector<Axis> axes = make_axes(pick(shape, kept));
  const std::vector<Axis> over = reduce_axes(pick(shape, reduced));
  Indices point(shape.rank(), 0);
  for (std::size_t i = 0; i < kept.size(); ++i) point[kept[i]] = axes[i];
  for (std::size_t i = 0; i < reduced.size(); ++i) point[reduced[i]] = over[i];
  std::vector<Expr> terms;
  for (const TenExpr& x : xs) terms.push_back(x(point));
  const Tensors results =
      components_of(make_compute("reduce", axes, reduce(terms, over, initial_values(call, count), combiner_of(call))));
  return {results.begin(), results.end()};
}

}  // namespace

void add_reductions(Primitives& primitives) {
  using Kind = Reducer::Kind;
  for (const auto& [name, kind] :
       {std::pair{"sum", Kind::sum}, {"prod", Kind::prod}, {"min", Kind::min}, {"max", Kind::max}}) {
    primitives.emplace(std::string("reduce_") + name, reduction(built_in(kind)));
    primitives.emplace(std::string("cum") + name, cumulative(built_in(kind)));
  }
  primitives.emplace("reduce_and", reduction(bitwise(Op::bit_and)));
  primitives.emplace("reduce_or", reduction(bitwise(Op::bit_or)));
  primitives.emplace("reduce_xor", reduction(bitwise(Op::bit_xor)));
  primitives.emplace("cumlogsumexp", cumulative(log_sum_exp));
  primitives.emplace("argmin", search(argmin));
  primitives.emplace("argmax", search(argmax));
  primitives.emplace("reduce", Primitive{Primitive::any, reduce_by_jaxpr});
}

}  // namespace tenloom::jaxpr
