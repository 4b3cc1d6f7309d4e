#include "schedules/inline.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "edsl/hash.hpp"
#include "edsl/traverse.hpp"

namespace tenloom {
namespace {

bool same_index(const Expr& a, const Expr& b) { return a.same_as(b) || (a->index && a->index == b->index); }

/// Goes from consumers to producers, making a copy of an inlined stage's bodies for each use and noting which reads
/// it replaces. Only then is each host rebuilt, once.
class Inliner {
 public:
  explicit Inliner(std::span<Definition> stages) : stages_(stages), work_(stages.size()) {
    for (int position = 0; position < std::ssize(stages); ++position)
      positions_[stages[position].tensor.node().get()] = position;
  }

  std::vector<bool> run(const InlinePolicy& policy, Join join) {
    std::vector<bool> inlined(stages_.size());
    for (auto position = static_cast<int>(stages_.size()) - 1; position >= 0; --position) {
      inlined[position] = policy(position, work_[position].uses);
      if (inlined[position]) {
        instantiate(position);
      } else {
        work_[position].host.definition = &stages_[position];
        scan(position, stages_[position].bodies, stages_[position].axes);
      }
    }
    for (std::size_t position = 0; position < stages_.size(); ++position) {
      if (!work_[position].replacements.empty()) rebuild(stages_[position], work_[position], join);
    }
    return inlined;
  }

 private:
  struct Work {
    // As a producer:
    std::vector<Use> uses;
    std::vector<std::vector<Expr>> reads;  ///< Of each use.
    std::unordered_multimap<std::size_t, std::size_t> uses_by_hash;
    // As a host:
    Host host;
    std::unordered_set<const ExprNode*> seen;
    std::unordered_map<const ExprNode*, Expr> replacements;
  };

  void scan(int host, std::span<const Expr> roots, const std::vector<Axis>& loops) {
    Work& work = work_[host];
    const auto descend = [&](const Expr& expr) {
      return !expr->index && !expr->as<node::Reduce>() && !work.seen.contains(expr.node());
    };
    for (const Expr& expr : post_order(roots, descend)) {
      if (!work.seen.insert(expr.node()).second) continue;
      ++work.host.nodes;
      if (expr->as<node::Read>()) add_use(host, expr, loops);
      if (const auto* reduce = expr->as<node::Reduce>()) {
        work.host.has_reduction = true;
        std::vector<Axis> inner = loops;
        inner.insert(inner.end(), reduce->axes.begin(), reduce->axes.end());
        scan(host, expr->operands, inner);
      }
    }
  }

  void add_use(int host, const Expr& read, const std::vector<Axis>& loops) {
    const auto& [tensor, speculative] = *read->as<node::Read>();
    const auto producer = positions_.find(tensor.node().get());
    if (producer == positions_.end()) return;
    Work& work = work_[producer->second];
    std::size_t hash = host;
    for (const Expr& index : read->operands)
      hash = mix(hash, index->index ? index->index->hash() : std::hash<const void*>{}(index.node()));
    for (auto [entry, end] = work.uses_by_hash.equal_range(hash); entry != end; ++entry) {
      const Use& use = work.uses[entry->second];
      if (use.host == &work_[host].host && use.speculative == speculative &&
          std::ranges::equal(use.indices, read->operands, same_index) &&
          std::ranges::equal(use.loops, loops, &Axis::same_as)) {
        work.reads[entry->second].push_back(read);
        return;
      }
    }
    work.uses_by_hash.emplace(hash, work.uses.size());
    work.uses.push_back({&work_[host].host, read->operands, loops, speculative});
    work.reads.push_back({read});
  }

  void instantiate(int position) {
    const Definition& stage = stages_[position];
    const Work& work = work_[position];
    for (std::size_t i = 0; i < work.uses.size(); ++i) {
      const Use& use = work.uses[i];
      const auto host = static_cast<int>(use.host->definition - stages_.data());
      const std::vector<Expr> copy = substitute(use.speculative ? marked_speculative(stage.bodies) : stage.bodies,
                                                pair_up(stage.axes, use.indices));
      for (const Expr& read : work.reads[i]) {
        const Expr& value = copy[read->as<node::Read>()->tensor.component()];
        work_[host].replacements.emplace(read.node(), value);
        scan(host, {&value, 1}, use.loops);
      }
    }
  }

  /// Like `transform`, except that the only operand of a replaced read is its replacement.
  static void rebuild(Definition& stage, const Work& work, Join join) {
    std::unordered_map<const ExprNode*, Expr> rebuilt;
    std::vector<Expr> waiting = stage.bodies;
    while (!waiting.empty()) {
      const Expr expr = waiting.back();
      const auto replacement = work.replacements.find(expr.node());
      const bool is_replaced = replacement != work.replacements.end();
      std::vector<Expr> operands;
      const std::size_t height = waiting.size();
      for (const Expr& operand : is_replaced ? std::span(&replacement->second, 1) : std::span(expr->operands)) {
        if (operand->index)
          operands.push_back(operand);
        else if (const auto done = rebuilt.find(operand.node()); done != rebuilt.end())
          operands.push_back(done->second);
        else
          waiting.push_back(operand);
      }
      if (waiting.size() > height) continue;
      waiting.pop_back();
      if (!rebuilt.contains(expr.node()))
        rebuilt.emplace(expr.node(), is_replaced ? operands[0] : join(expr, std::move(operands)));
    }
    for (Expr& body : stage.bodies) body = rebuilt.at(body.node());
  }

  std::span<Definition> stages_;
  std::vector<Work> work_;
  std::unordered_map<const TensorNode*, int> positions_;
};

}  // namespace

std::vector<bool> inline_stages(std::span<Definition> stages, const InlinePolicy& policy, Join join) {
  return Inliner(stages).run(policy, join);
}

}  // namespace tenloom
