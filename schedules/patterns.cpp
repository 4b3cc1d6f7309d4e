#include "schedules/patterns.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/traverse.hpp"
#include "schedules/sameness.hpp"

namespace tenloom {
namespace {

bool same_constant(const Expr& a, const Expr& b) {
  const auto* left = a->as<node::Constant>();
  const auto* right = b->as<node::Constant>();
  return left && right ? left->value == right->value : a->index && a->index == b->index;
}

/// The window of the one dimension of `read` whose index holds `coordinate`.
std::optional<Window> match_window(const Expr& read, const Atom& coordinate, std::span<const Axis> axes,
                                   const Facts& facts) {
  const auto holds_it = [&](const Expr& index) { return mentions(*index->index, coordinate); };
  if (std::ranges::count_if(read->operands, holds_it) != 1) return std::nullopt;
  const auto found = std::ranges::find_if(read->operands, holds_it);
  const Index& index = *(*found)->index;
  Window window{.dimension = static_cast<int>(found - read->operands.begin()),
                .stride = coefficient_of(index, coordinate)};
  window.padding = window.stride * coordinate - index;
  for (const Axis& axis : axes) {
    if (window.tap || !mentions(window.padding, axis->var)) continue;
    window.tap = axis;
    window.dilation = -coefficient_of(window.padding, axis->var);
    window.padding += window.dilation * axis->var;
  }
  const auto is_step = [&](const Index& step) { return !step.varies() && facts.proves(step - 1); };
  if (window.padding.varies() || !is_step(window.stride) || !is_step(window.dilation)) return std::nullopt;
  return window;
}

bool implies(Facts facts, const Conjunction& given, const Conjunction& wanted) {
  for (const Index& condition : given) facts.assume(condition);
  return std::ranges::all_of(wanted, [&](const Index& condition) { return facts.proves(condition); });
}

/// The free axes of `expr`, less those that cancel, as in `i - i`. Printing drops these, so nothing may hang on them.
std::ptrdiff_t count_axes_that_matter(const Expr& expr) {
  const std::vector<Expr> parts = post_order({&expr, 1}, [](const Expr& part) { return !part->index; });
  return std::ranges::count_if(expr->free_axes, [&](const Axis& axis) {
    return std::ranges::any_of(parts, [&](const Expr& part) {
      if (part->index) return mentions(*part->index, axis->var);
      return part->operands.empty() && contains(part->free_axes, axis);
    });
  });
}

}  // namespace

std::optional<Expr> main_reduction(std::span<const Expr> bodies) {
  std::vector<Expr> candidates = post_order(
      bodies, [](const Expr& expr) { return expr->has_reduction && !expr->as<node::Reduce>() && !is_repair(expr); });
  std::erase_if(candidates, [](const Expr& expr) { return !expr->as<node::Reduce>(); });
  if (candidates.empty()) return std::nullopt;
  return candidates.size() == 1 ? candidates[0] : std::ranges::max(candidates, {}, count_axes_that_matter);
}

Terms terms_of(const Expr& reduction) {
  const std::vector<Expr>& identities = reduction->as<node::Reduce>()->reducer->identities;
  Terms terms{.values = reduction->operands};
  // Every value must have the same guard, and fall back on the identity; or for a dot product, on zero.
  while (terms.values[0]->is(Op::select)) {
    const Expr guard = terms.values[0]->operands[0];
    const std::optional<Conjunction> conditions = conjunction_of(guard);
    if (!conditions) break;
    for (std::size_t i = 0; i < terms.values.size(); ++i) {
      const Expr& value = terms.values[i];
      const Expr& identity = identities[std::min(i, identities.size() - 1)];
      if (!value->is(Op::select) || !value->operands[0].same_as(guard) || !same_constant(value->operands[2], identity))
        return terms;
    }
    for (Expr& value : terms.values) value = Expr(value->operands[1]);
    terms.where.insert(terms.where.end(), conditions->begin(), conditions->end());
  }
  return terms;
}

Expr multiply_factors(const Expr& a, const Expr& b) {
  const auto low = [](const Expr& pair) { return cast(i32, cast(i16, pair)); };
  return a.dtype() == i32 ? low(a) * low(b) + (a >> 16) * (b >> 16) : a * b;
}

std::optional<Terms> match_sum_of_products(const Expr& reduction) {
  const Reducer::Kind kind = reduction->as<node::Reduce>()->reducer->kind;
  Terms terms = terms_of(reduction);
  if (kind == Reducer::Kind::dot) return terms;
  const Expr& term = terms.values[0];
  if (kind != Reducer::Kind::sum) return std::nullopt;
  if (is_float(term.dtype()))
    return term->is(Op::mul) ? std::optional(Terms{term->operands, terms.where}) : std::nullopt;
  if (term.dtype() != i32 || !term->is(Op::add) || !term->operands[1]->is(Op::mul)) return std::nullopt;
  std::vector<Expr> pairs;
  for (const Expr& high : term->operands[1]->operands)
    pairs.push_back(high->is(Op::shift_right) ? high->operands[0] : high);
  if (!is_same_value(term, multiply_factors(pairs[0], pairs[1]))) return std::nullopt;
  return Terms{pairs, terms.where};
}

std::optional<Prefix> match_prefix(const Expr& reduction, const Axis& axis) {
  const auto& [axes, reducer] = *reduction->as<node::Reduce>();
  const Expr& first = reduction->operands[0];
  if (axes.size() != 1 || axes[0]->range != axis->range || !first->is(Op::select)) return std::nullopt;
  const std::optional<Conjunction> guard = conjunction_of(first->operands[0]);
  if (!guard || guard->size() != 1) return std::nullopt;
  const std::int64_t direction = (*guard)[0].scale_of(axis->var);
  const Index slack = (*guard)[0] - (axis->var - axes[0]->var) * direction;
  if (std::abs(direction) != 1 || (slack != 0 && slack != -1)) return std::nullopt;
  Prefix prefix{.is_reversed = direction < 0, .is_exclusive = slack == -1};
  for (const Expr& value : reduction->operands) {
    if (!value->is(Op::select) || conjunction_of(value->operands[0]) != guard ||
        !same_constant(value->operands[2], reducer->identities[prefix.values.size()]) ||
        contains(value->operands[1]->free_axes, axis)) {
      return std::nullopt;
    }
    prefix.values.push_back(value->operands[1]);
  }
  return prefix;
}

std::optional<Axis> prefix_axis(const Expr& reduction, std::span<const Axis> axes) {
  for (const Axis& axis : axes) {
    if (match_prefix(reduction, axis)) return axis;
  }
  return std::nullopt;
}

std::vector<Piece> pieces_along(const Expr& body, const Axis& axis) {
  constexpr std::size_t most_pieces = 256;
  const Facts facts;
  std::vector<Piece> pieces;
  std::vector<Piece> waiting = {{axis->range, body}};
  while (!waiting.empty()) {
    const Piece piece = waiting.back();
    waiting.pop_back();
    const auto& [range, value] = piece;
    const std::optional<Conjunction> test = value->is(Op::select) ? conjunction_of(value->operands[0]) : std::nullopt;
    const std::int64_t scale = test && test->size() == 1 ? test->front().scale_of(axis->var) : 0;
    const Index border = scale == -1  ? test->front() + axis->var + 1
                         : scale == 1 ? axis->var - test->front()
                                      : axis->var;
    if (border.varies() || !facts.proves(border - range.begin) || !facts.proves(range.end - border) ||
        pieces.size() + waiting.size() >= most_pieces) {
      pieces.push_back(piece);
      continue;
    }
    waiting.push_back({{border, range.end}, value->operands[scale == 1 ? 1 : 2]});
    waiting.push_back({{range.begin, border}, value->operands[scale == 1 ? 2 : 1]});
  }
  return pieces;
}

std::optional<PatchCopy> match_patch_copy(std::span<const Axis> axes, const Expr& body, const Axis& position) {
  const bool is_padded = body->is(Op::select);
  const Expr read = is_padded ? body->operands[1] : body;
  const std::optional<Conjunction> guard = is_padded ? conjunction_of(body->operands[0]) : Conjunction();
  if (!read->as<node::Read>() || (read.dtype() != f32 && read.dtype() != f64 && read.dtype() != i32) || !guard)
    return std::nullopt;
  if (is_padded && !same_constant(body->operands[2], settle(0, read.dtype()))) return std::nullopt;

  std::optional<Index> width;
  for (const Expr& index : read->operands) {
    if (!index->index) return std::nullopt;
    for_each_atom(*index->index, [&](const Atom& atom) {
      if (atom.kind() == Atom::Kind::mod && atom.operands()[0] == position->var) width = atom.operands()[1];
    });
  }
  if (!width || width->varies()) return std::nullopt;
  Facts facts = facts_inside(axes);
  facts.assume(*width - 1);
  const std::optional<Window> rows = match_window(read, *(position->var / *width).as_atom(), axes, facts);
  const std::optional<Window> columns = match_window(read, *(position->var % *width).as_atom(), axes, facts);
  if (!rows || !columns || (rows->tap && columns->tap && rows->tap->same_as(*columns->tap))) return std::nullopt;

  // The guard must be just the test that the packer makes, and the other dimensions must stand still under the window.
  Conjunction in_image;
  Conjunction in_others;
  for (int dimension = 0; dimension < std::ssize(read->operands); ++dimension) {
    const Index& index = *read->operands[dimension]->index;
    const bool is_window = dimension == rows->dimension || dimension == columns->dimension;
    for (const std::optional<Axis>& axis : {std::optional(position), rows->tap, columns->tap}) {
      if (!is_window && axis && mentions(index, (*axis)->var)) return std::nullopt;
    }
    const Index& extent = read->as<node::Read>()->tensor.shape()[dimension].index();
    Conjunction& tests = is_window ? in_image : in_others;
    tests.insert(tests.end(), {index, extent - 1 - index});
  }
  const bool is_always_inside = !is_padded && !read->as<node::Read>()->speculative;
  if (!is_always_inside &&
      !(implies(facts, in_image, *guard) && implies(facts, *guard, in_image) && implies(facts, {}, in_others))) {
    return std::nullopt;
  }
  return PatchCopy{read, *width, *rows, *columns};
}

std::optional<Index> stride_along(const Expr& read, const Axis& axis, const Facts& facts) {
  std::vector<Index> indices;
  for (const Expr& index : read->operands) {
    if (!index->index && contains(index->free_axes, axis)) return std::nullopt;
    indices.push_back(index->index.value_or(0));
  }
  const TenExpr& tensor = read->as<node::Read>()->tensor;
  const Index offset = strided_offset(indices, extents_of(tensor.shape()), strides_of(tensor));
  return stride_of(facts.simplify(offset), axis->var);
}

Expr repaired(const Expr& value, const Expr& careful) { return select(abs(value) < HUGE_VAL, value, careful); }

bool is_repair(const Expr& expr) {
  if (!expr->is(Op::select) || !expr->operands[2]->has_reduction || expr->has_check) return false;
  const Expr& test = expr->operands[0];
  const auto* bound = test->is(Op::less) ? test->operands[1]->as<node::Constant>() : nullptr;
  return bound && std::isinf(bound->value.as<double>()) && test->operands[0]->is(Op::abs) && !test->has_reduction &&
         !expr->operands[1]->has_reduction;
}

}  // namespace tenloom
