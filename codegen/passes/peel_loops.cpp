// A wish is a condition under which some code gets simpler: a vector is whole, a read is in bounds, a clamp does
// nothing. Wishes rise from the code that has them to the innermost long loop that they depend on. That loop is then
// written once for the iterations in which all come true, and again as it was for the rest.

#include <algorithm>
#include <unordered_map>

#include "codegen/passes/passes.hpp"
#include "codegen/rewriter.hpp"
#include "codegen/walk.hpp"
#include "edsl/index/bounds.hpp"

namespace tenloom::loops {
namespace {

using Wishes = std::vector<Index>;

/// A reduction this short is a window, and a border is told from the interior by the whole of it.
constexpr std::int64_t longest_window = 16;

/// Turns `max(x + a, x + b)` into `x + max(a, b)`, which can be solved for the variables of `x`.
Index with_shared_terms_outside(const Index& wish) {
  const Atom* atom = wish.as_atom();
  if (!atom || atom->kind() != Atom::Kind::max) return wish;
  Index shared;
  for (const Index::Term& term : atom->operands()[0].terms()) {
    const auto has_it = [&](const Index& operand) { return operand.scale_of(term.atom) == term.scale; };
    if (std::ranges::all_of(atom->operands(), has_it)) shared.add(term.atom, term.scale);
  }
  std::vector<Index> rests;
  for (const Index& operand : atom->operands()) rests.push_back(operand - shared);
  return shared + combine(Atom::Kind::max, rests);
}

void add_wish(Wishes& wishes, const Index& given) {
  const Index lifted = lift_extremes(given);
  if (const Atom* atom = lifted.as_atom(); atom && atom->kind() == Atom::Kind::min) {
    for (const Index& operand : atom->operands()) add_wish(wishes, operand);
    return;
  }
  const Index wish = with_shared_terms_outside(lifted);
  if (wish.is_constant()) return;
  const auto similar =
      std::ranges::find_if(wishes, [&](const Index& other) { return std::ranges::equal(other.terms(), wish.terms()); });
  if (similar == wishes.end())
    wishes.push_back(wish);
  else if (wish.constant() < similar->constant())
    *similar = wish;
}

/// Wishes that in each minimum and maximum of `index`, the operand that moves with `lane` wins.
void wish_unclamped(Wishes& wishes, const Index& index, const Var& lane) {
  for_each_atom(index, [&](const Atom& atom) {
    const auto moves = [&](const Index& operand) { return mentions(operand, lane); };
    if (atom.kind() < Atom::Kind::min || std::ranges::count_if(atom.operands(), moves) != 1) return;
    const Index& winner = *std::ranges::find_if(atom.operands(), moves);
    for (const Index& other : atom.operands())
      add_wish(wishes, atom.kind() == Atom::Kind::min ? other - winner : winner - other);
  });
}

class WishFinder {
 public:
  explicit WishFinder(const Facts& facts) : facts_(facts) {}

  /// The wishes that rise out of `body`, which may be inside a vector loop over `lane`.
  Wishes find(const Body& body, const Var* lane) {
    Wishes wishes;
    for (const Statement& statement : body) {
      if (const auto* define = std::get_if<Define>(&statement)) {
        const auto* test = std::get_if<Test>(&define->computation);
        const auto* load = std::get_if<Load>(&define->computation);
        if (test && test->likely) add_wish(wishes, test->index);
        for (const Index& index : load&& lane ? std::span(load->access.indices) : std::span<const Index>())
          wish_unclamped(wishes, index, *lane);
      } else if (const auto* branch = std::get_if<If>(&statement)) {
        for (const Body* inner : {&branch->then, &branch->otherwise}) {
          for (const Index& wish : find(*inner, lane)) add_wish(wishes, wish);
        }
        for (const Index& condition : branch->conditions) {
          if (lane && mentions(condition, *lane)) add_wish(wishes, condition);
        }
      } else if (const auto* loop = std::get_if<For>(&statement)) {
        for (const Index& wish : find(*loop, lane)) add_wish(wishes, wish);
      }
    }
    for (const Statement& statement : body) {
      if (const auto* let = std::get_if<Let>(&statement))
        std::erase_if(wishes, [&](const Index& wish) { return mentions(wish, let->var); });
    }
    return wishes;
  }

  std::unordered_map<const For*, Wishes> to_peel;

 private:
  Wishes find(const For& loop, const Var* lane) {
    Wishes inner = find(loop.body, loop.kind == LoopKind::vector ? &loop.var : lane);
    const bool is_written_out = loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled;
    const std::int64_t most = facts_.interval(lift_extremes(loop.range.extent())).most;
    const auto is_local = [&](const Index& wish) { return wish.terms().size() == 1 && mentions(wish, loop.var); };
    const bool is_window = loop.reduces && most <= longest_window && std::ranges::none_of(inner, is_local);
    if (!is_written_out && !lane && !is_window) {
      if (std::ranges::none_of(inner, [&](const Index& wish) { return mentions(wish, loop.var); })) return inner;
      to_peel.emplace(&loop, std::move(inner));
      return {};
    }
    Wishes wishes;
    Sweep sweep{loop.var, loop.range};
    if (is_written_out && most != Interval::unbounded) {
      add_wish(wishes, loop.range.extent() - most);
      sweep.range.end = loop.range.begin + most;
    }
    for (const Index& wish : inner) {
      if (const std::optional<Index> worst = lower_bound(wish, {&sweep, 1}, facts_)) add_wish(wishes, *worst);
    }
    return wishes;
  }

  const Facts& facts_;
};

/// The wishes of one loop, in new terms, by how they can be granted.
struct Grants {
  Wishes fixed;    ///< The same in every iteration.
  Wishes moving;   ///< The rest.
  Range interior;  ///< Where those of `moving` that could be solved hold.
  Wishes solved;
};

/// Leaves out what is already so, and what cannot be along with the wishes before it.
Grants sort_wishes(Rewriter& rewriter, const For& loop, const Wishes& wishes, const Var& var, const Range& range) {
  Facts& facts = rewriter.builder().facts();
  const Facts::Scope scope(facts);
  facts.assume(var, range);
  rewriter.bind(loop.var, var);
  Wishes open;
  for (const Index& wish : wishes) {
    if (Index now = facts.simplify(rewriter(wish)); !facts.proves(now)) open.push_back(std::move(now));
  }
  Grants grants{.interior = range};
  for (const Index& wish : open) {
    if (facts.refutes(wish)) continue;
    facts.assume(wish);
    (mentions(wish, var) ? grants.moving : grants.fixed).push_back(wish);
    if (const std::optional<Range> narrower = solve(wish, var, grants.interior)) {
      grants.interior = *narrower;
      grants.solved.push_back(wish);
    }
  }
  return grants;
}

void peel(Rewriter& rewriter, const For& loop, const Wishes& wishes) {
  Builder& builder = rewriter.builder();
  const Var var(loop.var.name());
  const Range range = rewriter(loop.range);
  const Grants grants = sort_wishes(rewriter, loop, wishes, var, range);
  const auto at = [&](Wishes conditions, const Index& value) {
    for (Index& condition : conditions) condition = substitute(condition, var, value);
    return conditions;
  };
  const auto copy_body = [&] { rewriter.copy(loop.body); };

  if (loop.kind == LoopKind::parallel || (grants.solved.empty() && !grants.moving.empty())) {
    Wishes all = grants.fixed;
    all.insert(all.end(), grants.moving.begin(), grants.moving.end());
    return rewriter.copy(loop, range,
                         [&](const Index& value) { builder.branch(at(all, value), copy_body, copy_body); });
  }
  const auto in_three_parts = [&] {
    if (grants.solved.empty()) return rewriter.copy(loop, range);
    const Index begin = builder.facts().simplify(grants.interior.begin);
    const Index end = builder.facts().simplify(grants.interior.end);
    // Where one wish alone ends the interior, it fails beyond.
    const auto copy_border = [&](const Range& border, bool is_first) {
      Wishes ending = grants.solved;
      std::erase_if(ending, [&](const Index& wish) { return (wish.scale_of(var) > 0) != is_first; });
      rewriter.copy(loop, border, [&](const Index& value) {
        if (ending.size() == 1) builder.facts().assume(-at(ending, value)[0] - 1);
        copy_body();
      });
    };
    if (begin != range.begin) copy_border({range.begin, min(begin, range.end)}, true);
    rewriter.copy(loop, {begin, end}, [&](const Index& value) {
      for (const Index& wish : at(grants.solved, value)) builder.facts().assume(wish);
      copy_body();
    });
    if (end != range.end) copy_border({max(begin, end), range.end}, false);
  };
  builder.branch(grants.fixed, in_three_parts, [&] { rewriter.copy(loop, range); });
}

}  // namespace

Body peel_loops(const Body& body, const Facts& facts) {
  WishFinder finder(facts);
  finder.find(body, nullptr);
  if (finder.to_peel.empty()) return body;
  return Rewriter::run(body, facts, [&](Rewriter& rewriter, const Statement& statement) {
    const auto found = finder.to_peel.find(std::get_if<For>(&statement));
    if (found != finder.to_peel.end()) peel(rewriter, *found->first, found->second);
    return found != finder.to_peel.end();
  });
}

}  // namespace tenloom::loops
