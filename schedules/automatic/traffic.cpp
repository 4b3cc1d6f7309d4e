#include "schedules/automatic/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "edsl/traverse.hpp"
#include "schedules/axis_lists.hpp"
#include "schedules/patterns.hpp"

namespace tenloom {
namespace {

Facts facts_at(const Expr& read) { return facts_inside(read->free_axes); }

}  // namespace

int count_gathers(std::span<const Expr> roots, const Axis& axis) {
  return static_cast<int>(std::ranges::count_if(reads_in(roots), [&](const Expr& read) {
    const std::optional<Index> stride = stride_along(read, axis, facts_at(read));
    return !stride || std::abs(estimate(*stride)) > 1;
  }));
}

std::size_t count_contiguous(std::span<const Expr> roots, std::span<const Axis> axes) {
  const std::vector<Expr> reads = reads_in(roots);
  const std::vector<Expr> parts =
      post_order(roots, [](const Expr& expr) { return !expr->index && !expr->as<node::Read>(); });
  const auto is_only_an_index = [&](const Axis& axis) {
    return std::ranges::none_of(parts,
                                [&](const Expr& part) { return part->index && contains(part->free_axes, axis); });
  };
  const Axis* inner = nullptr;  // The outermost so far that has more than one value.
  for (std::size_t count = 0; count < axes.size(); ++count) {
    const Axis& outer = axes[axes.size() - 1 - count];
    if (outer->range.extent() == 1) continue;
    const auto joins = [&](const Expr& read) {
      const Facts facts = facts_at(read);
      const std::optional<Index> step = stride_along(read, *inner, facts);
      return step && stride_along(read, outer, facts) == *step * (*inner)->range.extent();
    };
    if (inner && !(is_only_an_index(outer) && is_only_an_index(*inner) && std::ranges::all_of(reads, joins)))
      return count;
    inner = &outer;
  }
  return axes.size();
}

std::optional<Expr> largest_read(std::span<const Expr> roots) {
  const std::vector<Expr> reads = reads_in(roots);
  if (reads.empty()) return std::nullopt;
  return std::ranges::max(reads, {}, [](const Expr& read) { return estimate_points(read->free_axes); });
}

double estimate_work(std::span<const Expr> roots) {
  constexpr double math_function = 12;
  double work = 1;
  for (const Expr& expr :
       post_order(roots, [](const Expr& part) { return !part->index && !part->as<node::Reduce>(); })) {
    if (const auto* reduce = expr->as<node::Reduce>())
      work += estimate_points(reduce->axes) * estimate_work(expr->operands);
    if (expr->as<node::Operation>() && !expr->index) {
      work += is_math_function(expr) ? math_function : 0.5;
    }
    if (expr->as<node::Read>()) ++work;
  }
  return work;
}

int lanes_for(std::span<const Expr> roots, const Target& target, std::span<const Axis> along) {
  int widest = 1;
  for (const Expr& expr : post_order(roots, [](const Expr& part) { return !part->index; })) {
    const auto changes_it = [&](const Axis& axis) { return contains(expr->free_axes, axis); };
    if (!expr->index && (along.empty() || std::ranges::any_of(along, changes_it)))
      widest = std::max(widest, size_of(expr.dtype()));
  }
  for (const Expr& root : roots) widest = std::max(widest, size_of(root.dtype()));
  return target.vector_bytes / widest;
}

bool only_moves_data(const Expr& body) {
  const auto is_leaf = [](const Expr& expr) { return expr->index || expr->as<node::Constant>(); };
  return std::ranges::all_of(post_order({&body, 1}, std::not_fn(is_leaf)), [&](const Expr& expr) {
    const auto* operation = expr->as<node::Operation>();
    if (!operation || is_leaf(expr))
      return is_leaf(expr) || (expr->as<node::Read>() && std::ranges::all_of(expr->operands, is_leaf));
    const OpClass op_class = info(operation->op).op_class;
    return op_class == OpClass::selection || op_class == OpClass::logical ||
           (op_class == OpClass::comparison && std::ranges::all_of(expr->operands, is_leaf));
  });
}

const Axis& last_of(std::span<const Axis> axes) {
  return *std::ranges::find_if(axes.rbegin(), axes.rend() - 1,
                               [](const Axis& axis) { return axis->range.extent() != 1; });
}

std::optional<Axis> transposed_axis(const Compute& compute) {
  const std::optional<Expr> read = largest_read(compute.bodies);
  if (!read || compute.axes.empty()) return std::nullopt;
  const Facts facts = facts_at(*read);
  const std::optional<Index> stride = stride_along(*read, last_of(compute.axes), facts);
  if (!stride || std::abs(estimate(*stride)) <= 4) return std::nullopt;
  const auto is_contiguous = [&](const Axis& axis) {
    return axis->range.extent() != 1 && stride_along(*read, axis, facts) == 1;
  };
  const auto found = std::ranges::find_if(compute.axes, is_contiguous);
  return found == compute.axes.end() ? std::nullopt : std::optional(*found);
}

bool reduces_rows(const Compute& compute) {
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  if (!reduction) return false;
  const std::vector<Expr>& terms = (*reduction)->operands;
  return count_gathers(terms, last_of((*reduction)->as<node::Reduce>()->axes)) <
         count_gathers(terms, last_of(compute.axes));
}

bool sweeps_matrix(const Compute& compute, const Target& target) {
  constexpr double most_sharers = 8;
  const std::optional<Expr> reduction = main_reduction(compute.bodies);
  const std::optional<Expr> read = reduction ? largest_read((*reduction)->operands) : std::nullopt;
  if (!read || compute.axes.empty()) return false;
  const Axis& column = last_of(compute.axes);
  const double elements =
      std::min(estimate_points((*read)->free_axes), estimate((*read)->as<node::Read>()->tensor.shape().size().index()));
  const double sharers =
      estimate_points(compute.axes) * estimate_points((*reduction)->as<node::Reduce>()->axes) / elements;
  return sharers <= most_sharers && estimate(column->range.extent()) >= 128 &&
         stride_along(*read, column, facts_at(*read)) == 1 &&
         elements * size_of(read->dtype()) > 16 * static_cast<double>(target.l2_bytes);
}

std::optional<Axis> joined_axis(const Compute& compute) {
  if (compute.bodies.size() != 1 || compute.bodies[0]->has_reduction) return std::nullopt;
  for (const Axis& axis : compute.axes) {
    const std::vector<Piece> pieces = pieces_along(compute.bodies[0], axis);
    const auto reads_anything = [](const Piece& piece) { return !reads_in({&piece.value, 1}).empty(); };
    const auto is_wide = [&](const Piece& piece) {
      const auto after = compute.axes.begin() + position_in(compute.axes, axis) + 1;
      return estimate(piece.range.extent()) * estimate_points({after, compute.axes.end()}) >= 8;
    };
    if (std::ranges::count_if(pieces, reads_anything) > 1 && std::ranges::any_of(pieces, is_wide)) return axis;
  }
  return std::nullopt;
}

bool is_math_function(const Expr& expr) {
  const auto* operation = expr->as<node::Operation>();
  return operation && info(operation->op).op_class == OpClass::library;
}

}  // namespace tenloom
