#include "edsl/gradients/expressions.hpp"

#include <algorithm>

#include "edsl/axes.hpp"
#include "edsl/gradients/rules.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::gradients {
namespace {

/// The adjoint of a node where `path` holds. Elsewhere the node is not used, and `value` may be anything.
struct Share {
  Path path;
  Expr value;
};

Share merged(std::span<const Share> shares) {
  Path common = shares[0].path;
  for (const Share& share : shares)
    common.erase(std::ranges::mismatch(common, share.path, &Expr::same_as).in1, common.end());
  std::optional<Expr> total;
  std::optional<Expr> any;
  bool is_always_used = false;
  for (const auto& [path, value] : shares) {
    const std::span rest = std::span(path).subspan(common.size());
    const Expr taken = all_of(rest);
    const Expr term = rest.empty() ? value : select(taken, value, 0);
    total = total ? *total + term : term;
    any = any ? *any || taken : taken;
    is_always_used |= rest.empty();
  }
  if (!is_always_used) common.push_back(*any);
  return {common, *total};
}

bool is_same_element(const Expr& a, const Expr& b) {
  const auto is_same = [](const Expr& x, const Expr& y) { return x.same_as(y) || (x->index && x->index == y->index); };
  return tensor_of(a).same_as(tensor_of(b)) && std::ranges::equal(a->operands, b->operands, is_same);
}

/// The nodes whose values change with an active tensor.
std::unordered_set<const ExprNode*> find_active(std::span<const Expr> order, const Adjoints& adjoints) {
  std::unordered_set<const ExprNode*> active;
  const auto is_active = [&](const Expr& operand) { return active.contains(operand.node()); };
  for (const Expr& expr : order) {
    const auto* read = expr->as<node::Read>();
    if (read ? adjoints.is_active(read->tensor)
             : is_float(expr.dtype()) && std::ranges::any_of(expr->operands, is_active))
      active.insert(expr.node());
  }
  return active;
}

}  // namespace

void pull_back_expressions(std::span<const Seed> seeds, const std::vector<Axis>& domain,
                           const std::optional<Expr>& is_hole, Adjoints& adjoints) {
  std::vector<Expr> roots;
  std::unordered_map<const ExprNode*, std::vector<Share>> shares;
  for (const Seed& seed : seeds) {
    roots.push_back(seed.root);
    shares[seed.root.node()].push_back({seed.path, seed.adjoint});
  }
  const std::vector<Expr> order = post_order(roots, [](const Expr& expr) { return is_float(expr.dtype()); });
  const std::unordered_set<const ExprNode*> active = find_active(order, adjoints);

  std::vector<Expr> reads;
  std::unordered_map<TenExpr, std::vector<Expr>> reads_by_tensor;
  for (auto expr = order.rbegin(); expr != order.rend(); ++expr) {
    if (!active.contains(expr->node()) || !shares.contains(expr->node())) continue;
    const Share share = merged(shares.extract(expr->node()).mapped());
    if (const auto* read = (*expr)->as<node::Read>()) {
      std::vector<Expr>& others = reads_by_tensor[read->tensor];
      auto same = std::ranges::find_if(others, [&](const Expr& other) { return is_same_element(other, *expr); });
      if (same == others.end()) same = others.insert(same, reads.emplace_back(*expr));
      shares[same->node()].push_back(share);
      continue;
    }
    const auto seed =
        std::ranges::find_if(seeds, [&](const Seed& other) { return other.stored && other.root.same_as(*expr); });
    for (std::size_t position = 0; position < (*expr)->operands.size(); ++position) {
      const Expr& operand = (*expr)->operands[position];
      if (!active.contains(operand.node())) continue;
      const std::optional<Flow> flow =
          flow_to(*expr, position, seed == seeds.end() ? *expr : *seed->stored, share.value);
      if (!flow) continue;
      Share& passed = shares[operand.node()].emplace_back(Share{share.path, flow->adjoint});
      if (flow->where) passed.path.push_back(*flow->where);
    }
  }
  for (const Expr& read : reads) {
    if (estimate_points(domain) == 0 || tensor_of(read).shape().size() == 0) continue;
    const Share share = merged(shares.at(read.node()));
    adjoints.add(tensor_of(read), adjoint_from({domain, read, share.path, share.value, is_hole}));
  }
}

}  // namespace tenloom::gradients
