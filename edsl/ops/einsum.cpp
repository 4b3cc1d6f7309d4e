#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include <tenloom/edsl/arithmetic.hpp>
#include <tenloom/edsl/operators/linear.hpp>

#include "edsl/axes.hpp"
#include "edsl/ops/contraction.hpp"
#include "edsl/ops/indexing.hpp"
#include "edsl/ops/subscripts.hpp"

namespace tenloom {
namespace {

constexpr std::size_t most_operands = 64;

/// A tensor with labelled axes. An axis of extent 1 that is broadcast has the empty label.
struct Factor {
  TenExpr tensor;
  Labels labels;
};

bool has(const Labels& labels, const std::string& label) { return std::ranges::find(labels, label) != labels.end(); }

/// Each label of `factors` once, in order of first appearance.
Labels labels_of(const std::vector<Factor>& factors) {
  Labels all;
  for (const Factor& factor : factors) {
    for (const std::string& label : factor.labels) {
      if (!label.empty() && !has(all, label)) all.push_back(label);
    }
  }
  return all;
}

class Einsum {
 public:
  Einsum(const OperatorCall& call, const Subscripts& subscripts) : call_(call), result_(subscripts.result) {
    for (const TenExpr& operand : call.operands) {
      factors_.push_back({operand, subscripts.operands[factors_.size()]});
      learn_extents(factors_.back());
    }
    for (Factor& factor : factors_) {
      for (int axis = 0; axis < factor.tensor.rank(); ++axis) {
        if (factor.tensor.shape()[axis] != extents_.at(factor.labels[axis])) factor.labels[axis].clear();
      }
    }
    const bool only_moves = factors_.size() == 1 && labels_of(factors_).size() == result_.size();
    type_ = only_moves ? call.operands[0].dtype() : product_type(call);
  }

  TenExpr run() && {
    // What only one operand has is summed first, so that no product repeats the work.
    for (std::size_t i = 0; factors_.size() > 1 && i < factors_.size(); ++i) {
      if (labels_kept(i, i).size() < labels_of({factors_[i]}).size()) merge(i, i);
    }
    while (factors_.size() > 2) {
      const auto [first, second] = cheapest_pair();
      merge(first, second);
    }
    return contract(call_.name, factors_, result_);
  }

 private:
  void learn_extents(const Factor& factor) {
    for (int axis = 0; axis < factor.tensor.rank(); ++axis) {
      const std::string& label = factor.labels[axis];
      const DimExpr& extent = factor.tensor.shape()[axis];
      // Operands are broadcast against one another, but a diagonal must be square.
      const auto first = static_cast<int>(std::ranges::find(factor.labels, label) - factor.labels.begin());
      DimExpr& known = extents_.try_emplace(label, extent).first->second;
      const DimExpr other = first < axis ? factor.tensor.shape()[first] : known;
      if (other != extent && (first < axis || (other != 1 && extent != 1))) {
        call_.refuse(fmt::format("{} stands for both of the extents {} and {}", label.size() == 1 ? label : "...",
                                 to_string(other), to_string(extent)));
      }
      if (known == 1) known = extent;
    }
  }

  /// The labels of two factors, or one, that the result or another factor needs. Those that both have come first.
  Labels labels_kept(std::size_t first, std::size_t second) const {
    Labels kept = labels_of({factors_[first], factors_[second]});
    std::erase_if(kept, [&](const std::string& label) {
      for (std::size_t i = 0; i < factors_.size(); ++i) {
        if (i != first && i != second && has(factors_[i].labels, label)) return false;
      }
      return !has(result_, label);
    });
    std::ranges::stable_partition(kept, [&](const std::string& label) {
      return has(factors_[first].labels, label) && has(factors_[second].labels, label);
    });
    return kept;
  }

  double count_points(const Labels& labels) const {
    double points = 1;
    for (const std::string& label : labels) points *= estimate(extents_.at(label).index());
    return points;
  }

  /// The pair with the fewest products, and of equals with the smallest result. Outer products come last.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::vector<std::tuple<bool, double, double, std::size_t, std::size_t>> choices;
    for (std::size_t first = 0; first < factors_.size(); ++first) {
      for (std::size_t second = first + 1; second < factors_.size(); ++second) {
        const Labels both = labels_of({factors_[first], factors_[second]});
        const bool is_outer = both.size() == labels_of({factors_[first]}).size() + labels_of({factors_[second]}).size();
        choices.emplace_back(is_outer, count_points(both), count_points(labels_kept(first, second)), first, second);
      }
    }
    const auto& best = *std::ranges::min_element(choices);
    return {std::get<3>(best), std::get<4>(best)};
  }

  /// Replaces two factors, or one, by a stage of their own.
  void merge(std::size_t first, std::size_t second) {
    const Labels kept = labels_kept(first, second);
    std::vector<Factor> merged = {factors_[first]};
    if (second != first) {
      merged.push_back(factors_[second]);
      factors_.erase(factors_.begin() + static_cast<std::ptrdiff_t>(second));
    }
    factors_[first] = {contract(call_.stage(fmt::format("step{}", steps_++)), merged, kept), kept};
  }

  /// The product of one or two factors, summed over all their labels but `kept`.
  TenExpr contract(const std::string& name, const std::vector<Factor>& factors, const Labels& kept) const {
    std::map<std::string, Expr> indices = {{"", 0}};
    std::vector<Axis> summed;
    for (const std::string& label : labels_of(factors)) {
      if (!has(kept, label)) indices.emplace(label, summed.emplace_back(reduce_axis(label, extents_.at(label))));
    }
    std::vector<DimExpr> shape;
    for (const std::string& label : kept) shape.push_back(extents_.at(label));
    return compute(name, shape, kept, [&](const Indices& point) {
      for (std::size_t axis = 0; axis < kept.size(); ++axis) indices.emplace(kept[axis], point[axis]);
      const auto element_of = [&](const Factor& factor) {
        Indices own;
        for (const std::string& label : factor.labels) own.push_back(indices.at(label));
        return factor.tensor(own);
      };
      if (factors.size() == 2) return sum_of_products(element_of(factors[0]), element_of(factors[1]), summed, type_);
      return summed.empty() ? element_of(factors[0]) : sum(element_of(factors[0]), summed, type_);
    });
  }

  const OperatorCall& call_;
  Labels result_;
  std::vector<Factor> factors_;
  std::map<std::string, DimExpr> extents_;
  DType type_;
  int steps_ = 0;
};

}  // namespace

TenExpr einsum(std::string_view subscripts, const std::vector<TenExpr>& operands) {
  const OperatorCall call{"einsum", operands};
  if (operands.empty() || operands.size() > most_operands)
    call.refuse(fmt::format("it takes 1 to {} operands", most_operands));
  return Einsum(call, read_subscripts(call, subscripts)).run();
}

}  // namespace tenloom
