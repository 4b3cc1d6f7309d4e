// A stage that only moves data puts each element where its definition says. For each of its stores, some point of the
// stage belongs at the place written, and for every such point the definition names what the store copies.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <tenloom/runtime/half.hpp>

#include "codegen/lowering/intent.hpp"
#include "codegen/proofs/inquiry.hpp"
#include "edsl/traverse.hpp"

namespace tenloom::proofs {
namespace {

/// The bits that memory holds of a constant, widened as a Scalar does.
std::uint64_t held_bits(const Scalar& value) {
  if (value.type == f16) return std::bit_cast<std::uint16_t>(Float16(value.as<double>()));
  if (value.type == bf16) return std::bit_cast<std::uint16_t>(BFloat16(value.as<double>()));
  return value.bits;
}

class Movement {
 public:
  Movement(Inquiry& inquiry, const Step& store)
      : solver_(inquiry.solver()),
        trace_(inquiry.trace()),
        places_(inquiry.places()),
        store_(store),
        intent_(*store.touch->intent) {}

  /// Where the store writes to a place that belongs to no point of the stage.
  Violation stray() {
    std::vector<Atom> unsolved;
    const Set belongs = locate();
    for (const Sweep& axis : intent_.region) unsolved.push_back(axis.var);
    const auto is_unsolved = [&](const Atom& atom) {
      return is_opaque(atom) && std::ranges::any_of(unsolved, [&](const Atom& var) { return mentions(atom, var); });
    };
    const bool can_project = std::ranges::none_of(belongs.atoms(), is_unsolved);
    return {can_project ? store_.domain() - belongs.for_some(unsolved) : store_.domain().approximate(),
            store_.touch->buffer, places_.own(store_),
            [](const std::string& name, const Valuation&) { return "writes " + name + ", which is not its own"; }};
  }

  /// Where the store copies from `source`, and the definition says otherwise.
  Violation wrong(const Source& source) {
    const Set here = store_.domain() & source.where & locate();
    Set wrong = solver_.nothing();
    std::vector<std::pair<Expr, Set>> pending = {{intent_.value, here}};
    while (!pending.empty()) {
      const auto [value, where] = pending.back();
      pending.pop_back();
      if (where.is_empty()) continue;
      if (!value->is(Op::select)) {
        wrong = wrong | (where & differs(source, value, where));
        continue;
      }
      const Set condition = truth(value->operands[0]);
      pending.insert(pending.end(), {{value->operands[1], where & condition}, {value->operands[2], where - condition}});
    }
    return {wrong, store_.touch->buffer, places_.own(store_),
            [&places = places_, &source](const std::string& name, const Valuation& at) {
              const std::string what = source.load
                                           ? places.describe(source.load->touch->buffer, places.own(*source.load), at)
                                       : source.constant ? to_string(*source.constant)
                                                         : "something computed";
              return fmt::format("puts {} in {}, against its definition", what, name);
            }};
  }

 private:
  /// An index of the definition, with the axes that are solved for in terms of the loops.
  Index at_point(const Index& index) const {
    return substitute(index, [&](const Atom& atom) {
      const auto found = point_.find(atom);
      return found == point_.end() ? std::nullopt : std::optional(found->second);
    });
  }

  Coordinates coordinates_of(const loops::Access& access, const Coordinates& like, const Set& given) {
    std::vector<Index> indices;
    for (const Index& index : access.indices) indices.push_back(at_point(index));
    return places_.merged(access.buffer, along_each_axis(indices), like, given);
  }

  /// Where the stage's axes name a point that belongs at the place written. An axis that is simply one of the place's
  /// indices is solved for, so that its quotients are the very atoms that the loops have.
  Set locate() {
    const Coordinates& written = places_.own(store_);
    if (intent_.destination.buffer != store_.touch->buffer) return solver_.nothing();
    const auto is_free = [&](const Index& index) {
      return std::ranges::none_of(intent_.region, [&](const Sweep& axis) { return mentions(index, axis.var); });
    };
    for (const auto& [run, index] : coordinates_of(intent_.destination, written, store_.domain())) {
      for (const Sweep& axis : intent_.region) {
        if (is_free(index - axis.var)) point_.try_emplace(axis.var, written.at(run) - (index - axis.var));
      }
    }
    Set belongs = solver_.everything();
    for (const auto& [var, range] : intent_.region) belongs = belongs & solver_.within(at_point(var), range);
    for (const auto& [run, index] : coordinates_of(intent_.destination, written, store_.domain()))
      belongs = belongs & solver_.equal(index, written.at(run));
    return belongs;
  }

  Set truth(const Expr& condition) {
    std::unordered_map<const ExprNode*, Set> truths;
    for (const Expr& part : post_order({&condition, 1}, loops::is_connective)) {
      const auto operand = [&](int position) { return truths.at(part->operands[position].node()); };
      Set set = solver_.nothing();
      if (!loops::is_connective(part)) {
        for (Conjunction& indices : cases_of(part, true).cases) {
          for (Index& index : indices) index = at_point(trace_(index));
          set = set | solver_.holds(indices);
        }
      } else if (part->operands.size() == 1) {
        set = !operand(0);
      } else {
        set = part->is(Op::logical_and) || part->is(Op::bit_and) ? operand(0) & operand(1) : operand(0) | operand(1);
      }
      truths.emplace(part.node(), set);
    }
    return truths.at(condition.node());
  }

  Set differs(const Source& source, const Expr& value, const Set& given) {
    if (!source.load && !source.constant) return solver_.everything().approximate();
    if (const auto* constant = value->as<node::Constant>())
      return solver_.holds(source.constant && source.constant->bits == held_bits(constant->value) ? -1 : 0);
    const loops::Access& read = intent_.reads.at(value.node());
    if (!source.load || source.load->touch->buffer != read.buffer) return solver_.everything();
    const Coordinates& loaded = places_.own(*source.load);
    Set differs = solver_.nothing();
    for (const auto& [run, index] : coordinates_of(read, loaded, given))
      differs = differs | !solver_.equal(index, loaded.at(run));
    return differs;
  }

  Solver& solver_;
  Trace& trace_;
  Places& places_;
  const Step& store_;
  const loops::Intent& intent_;
  std::unordered_map<Atom, Index> point_;
};

}  // namespace

void inquire_movement(Inquiry& inquiry) {
  for (const Step* step : inquiry.trace().touches()) {
    const Touch& touch = *step->touch;
    if (!touch.intent) continue;
    for (const Source& source : touch.sources)
      inquiry.rule_out(*step, touch.buffer, [&] { return Movement(inquiry, *step).wrong(source); });
    inquiry.rule_out(*step, touch.buffer, [&] { return Movement(inquiry, *step).stray(); });
  }
}

}  // namespace tenloom::proofs
