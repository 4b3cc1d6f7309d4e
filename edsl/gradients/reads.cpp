#include "edsl/gradients/reads.hpp"

#include <algorithm>
#include <tenloom/edsl/scatter.hpp>
#include <tenloom/runtime/error.hpp>

#include "edsl/axes.hpp"
#include "edsl/gradients/invert.hpp"
#include "edsl/ops/floats.hpp"
#include "edsl/read_safety.hpp"

namespace tenloom::gradients {
namespace {

Expr guarded(std::span<const Expr> path, const Expr& value) {
  return path.empty() ? value : select(all_of(path), value, 0);
}

/// `value`, or 0 where it is NaN only for having been multiplied with a hole.
Expr with_holes_kept(const Expr& value, const std::optional<Expr>& is_hole) {
  if (!is_hole || value->as<node::Read>()) return value;
  return select(*is_hole && value != value, 0, value);  // NOLINT(misc-redundant-expression)
}

bool is_product_of_elements(const Expr& value) {
  const auto is_element = [](const Expr& factor) {
    return factor->as<node::Read>() || (factor->is(Op::cast) && factor->operands[0]->as<node::Read>()) ||
           (factor->is(Op::select) && factor->operands[1]->as<node::Read>());
  };
  return value->is(Op::mul) && std::ranges::all_of(value->operands, is_element);
}

/// The stage that sums a contribution, given the inverse of its read.
class Summation {
 public:
  Summation(const Contribution& contribution, Inverse inverse) : inverse_(std::move(inverse)), axes_(inverse_.axes) {
    axes_.insert(axes_.end(), inverse_.summed.begin(), inverse_.summed.end());
    facts_ = facts_inside(axes_);
    for (std::size_t i = 0; i < contribution.domain.size(); ++i)
      values_.emplace_back(contribution.domain[i], to_expr(facts_.simplify(inverse_.point[i]), axes_));

    Facts known = facts_;
    const auto add_tests = [&](const Conjunction& conditions, Path& path) {
      for (const Index& condition : conditions) {
        const Index simple = facts_.simplify(condition);
        if (known.proves(simple)) continue;
        known.assume(simple);
        path.push_back(to_expr(simple, axes_) >= 0);
      }
    };
    add_tests(inverse_.conditions, in_range_);
    for (const Expr& step : contribution.path) {
      const Expr condition = moved(step);
      if (const std::optional<Conjunction> parts = conjunction_of(condition))
        add_tests(*parts, taken_);
      else
        taken_.push_back(condition);
    }
    value_ = moved(contribution.value);
    if (contribution.is_hole) is_hole_ = moved(*contribution.is_hole);
  }

  Adjoint make(const std::string& name) const {
    const std::optional<Expr> product = as_product();
    const Expr term = product ? *product : guarded(in_range_, guarded(taken_, with_holes_kept(*value_, is_hole_)));
    const TenExpr stage =
        make_compute(name, inverse_.axes, {inverse_.summed.empty() ? term : sum(term, inverse_.summed)});
    return {stage, is_hole_ || !in_range_.empty() || !taken_.empty()};
  }

 private:
  /// `expr` in terms of the new axes.
  Expr moved(const Expr& expr) const {
    const auto simplified = [&](const Expr& part, std::vector<Expr> operands) {
      for (Expr& operand : operands) {
        if (operand->index && !operand->operands.empty()) operand = to_expr(facts_.simplify(*operand->index), axes_);
      }
      return with_operands(part, std::move(operands));
    };
    const Expr substituted = substitute(expr, values_);
    return transform({&substituted, 1}, simplified, [](const Expr& part) { return !part->index; })[0];
  }

  /// A contraction's term as a plain product, which the tile can take: a factor is 0 where its own point is out of
  /// range, as if it were padded.
  std::optional<Expr> as_product() const {
    if (inverse_.summed.empty() || !taken_.empty() || !is_product_of_elements(*value_)) return std::nullopt;
    std::vector<Expr> factors = (*value_)->operands;
    const auto has_own_axis = [&](const Expr& factor, const Expr& other) {
      return std::ranges::any_of(inverse_.axes, [&](const Axis& axis) {
        return contains(factor->free_axes, axis) && !contains(other->free_axes, axis);
      });
    };
    if (!has_own_axis(factors[0], factors[1]) && !has_own_axis(factors[1], factors[0])) return std::nullopt;

    std::array<Path, 2> paths;
    for (const Expr& test : in_range_) {
      const auto owner = std::ranges::find_if(factors, [&](const Expr& factor) {
        return std::ranges::all_of(test->free_axes,
                                   [&](const Axis& axis) { return contains(factor->free_axes, axis); });
      });
      if (owner == factors.end()) return std::nullopt;
      paths[owner - factors.begin()].push_back(test);
    }
    const Expr product = guarded(paths[0], factors[0]) * guarded(paths[1], factors[1]);
    return in_range_.empty() || is_proved_safe(product) ? std::optional(product) : std::nullopt;
  }

  bool is_proved_safe(const Expr& term) const {
    try {
      const ReadSafety safety = analyse_reads({}, axes_, {&term, 1});
      return safety.conditions.empty() &&
             std::ranges::all_of(safety.speculative, [](const auto& read) { return read.second.empty(); });
    } catch (const Error&) {
      return false;
    }
  }

  Inverse inverse_;
  std::vector<Axis> axes_;
  Facts facts_;
  AxisValues values_;
  Path in_range_;  ///< Where some point reads the element,
  Path taken_;     ///< and uses it.
  std::optional<Expr> value_;
  std::optional<Expr> is_hole_;
};

/// The adjoint from a stage for each group of phases.
Adjoint interleaved(const Contribution& contribution, std::span<const Inverse> parts, const std::vector<Axis>& element,
                    const std::string& name) {
  const Facts facts = facts_inside(element);
  Expr value = settle(0, contribution.value.dtype());
  for (const Inverse& part : parts) {
    std::vector<Expr> place;
    for (const Index& index : part.place) place.push_back(to_expr(index, element));
    Path covered;
    for (const Index& condition : part.covers) {
      if (!facts.proves(condition)) covered.push_back(to_expr(condition, element) >= 0);
    }
    const Expr read = Summation(contribution, part).make(name + "_phases").tensor(place);
    value = covered.empty() ? read : select(all_of(covered), read, value);
  }
  return {make_compute(name, element, {value}), true};
}

/// How many of the last indices of `read` are each a whole axis that no other index uses.
std::size_t count_window_axes(const Expr& read) {
  const std::vector<Expr>& indices = read->operands;
  std::size_t count = 0;
  for (; count + 1 < indices.size(); ++count) {
    const auto* value = indices[indices.size() - 1 - count]->as<node::AxisValue>();
    const auto uses_it = [&](const Expr& index) { return contains(index->free_axes, value->axis); };
    const Index& extent = tensor_of(read).shape()[-1 - static_cast<int>(count)].index();
    if (!value || value->axis->range != Range{0, extent} || std::ranges::count_if(indices, uses_it) > 1) break;
  }
  return count;
}

/// `index` with 0 in place of each element that it reads out of bounds.
Expr with_reads_guarded(const Expr& index) {
  const auto keep_inside = [&](const Expr& part, std::vector<Expr> operands) {
    Expr rebuilt = with_operands(part, operands);
    if (!part->as<node::Read>()) return rebuilt;
    Path inside;
    for (int axis = 0; axis < std::ssize(operands); ++axis)
      inside.push_back(operands[axis] >= 0 && operands[axis] < tensor_of(part).shape()[axis]);
    return inside.empty() ? rebuilt : select(all_of(inside), rebuilt, cast(part.dtype(), 0));
  };
  return transform({&index, 1}, keep_inside)[0];
}

Adjoint scatter_contribution(const Contribution& contribution, const std::string& name) {
  const auto& [domain, read, path, value, is_hole] = contribution;
  const std::span indices = std::span(read->operands).first(read->operands.size() - count_window_axes(read));
  const auto is_in_an_index = [&](const Axis& axis) {
    return std::ranges::any_of(indices, [&](const Expr& index) { return contains(index->free_axes, axis); });
  };
  std::vector<Axis> axes;
  std::vector<Axis> summed;
  AxisValues values;
  const auto add_spatial = [&](const Axis& axis) {
    const auto [twin, twin_value] = spatial_twin(axis);
    axes.push_back(twin);
    values.emplace_back(axis, twin_value);
  };
  for (const Axis& axis : domain) {
    if (is_in_an_index(axis)) add_spatial(axis);
    if (!contains(read->free_axes, axis))
      values.emplace_back(axis, summed.emplace_back(make_axis(axis.name(), axis->range, true)));
  }
  const std::vector<Axis> places = axes;
  for (const Expr& index : std::span(read->operands).subspan(indices.size()))
    add_spatial(index->as<node::AxisValue>()->axis);

  // An index may read out of bounds, or be out of bounds, where the read is not used.
  Tensors index_tensors;
  for (const Expr& index : indices) {
    const Expr safe = path.empty() ? index : with_reads_guarded(index);
    index_tensors.push_back(make_compute(name + "_index", places, {substitute(safe, values)}));
  }
  const Expr term =
      cast(counting_type(value.dtype()), substitute(guarded(path, with_holes_kept(value, is_hole)), values));
  const TenExpr rows = make_compute(name + "_values", axes, {summed.empty() ? term : sum(term, summed)});
  const TenExpr zeros = filled(name + "_zeros", rows.dtype(), tensor_of(read).shape(), 0);
  const TenExpr total =
      renamed(scatter(zeros, index_tensors, rows, {.combine = Combine::add, .drop = !path.empty()}), {name});
  return {total.dtype() == value.dtype() ? total : cast(value.dtype(), total), true};
}

}  // namespace

Expr all_of(std::span<const Expr> path) {
  Expr all = true;
  for (const Expr& condition : path) all = all && condition;
  return all;
}

Adjoint adjoint_from(const Contribution& contribution) {
  const TenExpr& tensor = tensor_of(contribution.read);
  std::vector<Index> indices;
  for (const Expr& index : contribution.read->operands) {
    if (index->index) indices.push_back(*index->index);
  }
  const std::vector<Axis> element = make_axes(tensor.shape());
  const auto is_summed = [&](const Axis& axis) { return !contains(contribution.read->free_axes, axis); };
  const bool contracts =
      is_product_of_elements(contribution.value) && std::ranges::any_of(contribution.domain, is_summed);
  const std::optional<std::vector<Inverse>> parts =
      std::ssize(indices) < tensor.rank()
          ? std::nullopt
          : invert(contribution.domain, indices, element, contracts ? Cutting::always : Cutting::if_windows_overlap);
  if (!parts) return scatter_contribution(contribution, adjoint_name(tensor));
  if (parts->size() == 1 && !parts->front().is_cut)
    return Summation(contribution, parts->front()).make(adjoint_name(tensor));
  return interleaved(contribution, *parts, element, adjoint_name(tensor));
}

}  // namespace tenloom::gradients
