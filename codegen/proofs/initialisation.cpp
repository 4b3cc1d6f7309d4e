// Nothing is read, or returned, before it is written. From a read, the search goes back through the steps before it and
// the earlier iterations of the loops around it, and takes away what each is sure to have written.
//
// What a loop writes is a projection, which for an opaque atom would claim too much. So each must do its work whatever
// its value. The exception is a fused loop, whose counter g gives the quotient q and the remainder r by a size d. Then
// (q, r) is written if it is so for every g from 0 up to n * d, since for q < n one of those is q * d + r.

#include <algorithm>
#include <map>

#include "codegen/proofs/inquiry.hpp"

namespace tenloom::proofs {
namespace {

using loops::Buffer;

/// What is sure to be written, as a condition on the element and on the variables of the loops that are still open.
struct Written {
  Set set;
  /// Divisions of closed loops' variables, with a variable for each dividend. An element is written if the set holds
  /// for some dividends with their true quotients and remainders.
  std::map<Division, Var> pending;
};

/// The analysis of one buffer.
class Writes {
 public:
  Writes(Inquiry& inquiry, Buffer buffer)
      : inquiry_(inquiry), solver_(inquiry.solver()), theory_(inquiry.theory()), buffer_(std::move(buffer)) {}

  const Coordinates& element() { return inquiry_.places().element(buffer_); }

  /// The part of `wanted` that may be unwritten when `step` comes to its child at `position`.
  Set unwritten(const Step& step, std::size_t position, Set wanted) {
    const std::vector<const Step*> writers = writers_before(step, position);
    const auto fills = [&](const Step* writer) { return !writer->holds(step) && this->fills(*writer); };
    if (std::ranges::any_of(writers, fills)) return solver_.nothing();
    wanted = wanted & inquiry_.places().inside(buffer_, element());
    for (const Step* writer : writers) {
      solver_.start_question();
      wanted = wanted - (writer->holds(step) ? by_earlier_iterations(*writer) : surely_by(*writer));
      if (!theory_.possible(wanted)) return solver_.nothing();
    }
    return wanted;
  }

 private:
  /// Since the buffer came into being, nearest first. A loop around the place stands for its earlier iterations.
  std::vector<const Step*> writers_before(const Step& step, std::size_t position) const {
    std::vector<const Step*> writers;
    for (const Step* outer = &step; outer; position = outer->position, outer = outer->parent) {
      while (position-- > 0) {
        const Step* before = outer->children[position];
        if (before->allocates == buffer_) return writers;
        if (before->writes.contains(buffer_)) writers.push_back(before);
      }
      const bool is_ordered =
          outer->loop && (outer->loop->kind == LoopKind::serial || outer->loop->kind == LoopKind::unrolled);
      if (is_ordered && outer->writes.contains(buffer_)) writers.push_back(outer);
    }
    return writers;
  }

  template <class Map, class Make>
  static const Map::mapped_type& remember(Map& known, const Step& step, const Make& make) {
    const auto found = known.find(&step);
    return found != known.end() ? found->second : known.emplace(&step, make()).first->second;
  }

  /// Whether a step writes the whole buffer. That is usual, and then a read's own indices do not matter.
  bool fills(const Step& step) {
    return remember(fills_, step, [&] {
      solver_.start_question();
      return !theory_.possible((step.parent->domain() & inquiry_.places().inside(buffer_, element())) -
                               surely_by(step));
    });
  }

  const Set& surely_by(const Step& step) {
    return remember(surely_, step, [&] { return settle(by(step), std::nullopt).set; });
  }

  const Set& by_earlier_iterations(const Step& loop) {
    return remember(earlier_, loop, [&] {
      const Var& now = loop.loop->var;
      const Var before("before");
      Written written = by_one_run(loop);
      written.set = (written.set.renamed(now, before) & solver_.holds(now - Index(before) - 1)).for_some({{before}});
      return settle(written, std::nullopt).set;
    });
  }

  Written by(const Step& step) {
    Written written = by_one_run(step);
    if (!step.loop) return written;
    written.set = written.set.for_some({{step.loop->var}});
    return settle(written, step.loop->var);
  }

  /// For a loop, one iteration, with no atom left that depends on the loop but its variable.
  const Written& by_one_run(const Step& step) {
    return remember(runs_, step, [&] {
      Written written{step.touch ? inquiry_.places().is_at(step, element()) : solver_.nothing()};
      for (const Step* child : step.children) {
        if (!child->writes.contains(buffer_)) continue;
        Written more = by(*child);
        written.set = written.set | more.set;
        written.pending.merge(more.pending);
      }
      written.set = written.set & step.condition;
      if (step.loop) {
        name_dividends(written, step.loop->var);
        require_for_all_unknowns(written, step.loop->var);
      }
      return written;
    });
  }

  bool is_inner(const Atom& atom, const Var& loop) const {
    return atom.age_rank() >= loop.age_rank() && (is_opaque(atom) || theory_.is_defined(atom));
  }

  /// Makes pending each division that depends on a loop.
  void name_dividends(Written& written, const Var& loop) {
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const Atom& atom : written.set.atoms()) {
        const std::optional<Division> division = is_inner(atom, loop) ? Division::of(atom) : std::nullopt;
        if (!division || division->divisor.varies() || written.pending.contains(*division)) continue;
        const Var& dividend = dividends_.try_emplace(*division, "dividend").first->second;
        written.pending.emplace(*division, dividend);
        written.set = written.set & solver_.equal(dividend, division->dividend);
        has_grown = true;
      }
    }
  }

  /// Keeps what is written whatever the values of the other atoms that isl cannot follow through the loop.
  void require_for_all_unknowns(Written& written, const Var& loop) {
    const auto inner_atoms = [&](const Set& set) {
      std::vector<Atom> atoms = set.atoms();
      std::erase_if(atoms, [&](const Atom& atom) {
        return !is_inner(atom, loop) || (Division::of(atom) && written.pending.contains(*Division::of(atom)));
      });
      return atoms;
    };
    const std::vector<Atom> unknowns = inner_atoms(written.set);
    if (unknowns.empty()) return;
    Set defined = solver_.everything();
    for (const Atom& atom : unknowns) defined = defined & theory_.definition_of(atom);
    const Set sometimes = written.set.for_some(unknowns);
    const Set missed = (sometimes & theory_.with_definitions(defined)) - written.set;
    std::vector<Atom> closed = inner_atoms(missed);
    // A definition may bring in a pending division's results, where they would pass for those of another iteration.
    for (const Atom& atom : theory_.with_definitions(defined).atoms()) {
      if (is_inner(atom, loop)) closed.push_back(atom);
    }
    written.set = (sometimes - missed.for_some(closed)).approximate();
  }

  /// Resolves the pending divisions that depend on nothing outside `loop`, or all of them.
  Written settle(Written written, const std::optional<Var>& loop) {
    std::vector<std::pair<Division, Var>> order(written.pending.begin(), written.pending.end());
    std::ranges::sort(order, {}, [](const auto& entry) { return entry.first.dividend.depth(); });
    for (const auto& [division, dividend] : order) {
      const auto is_open = [&](const Var& var) { return loop && var.varies() && var.age_rank() < loop->age_rank(); };
      if (std::ranges::any_of(variables_of(division.dividend), is_open)) continue;
      const std::vector<Atom> results = {division.quotient(), division.remainder()};
      Set all = solver_.nothing();
      for (const Index& limit : theory_.likely_limits(division)) {
        const Set box = solver_.within(results[0], {0, limit}) & solver_.within(results[1], {0, division.divisor});
        const Set missed = (box & solver_.within(dividend, {0, limit * division.divisor})) - written.set;
        all = all | (box - missed.for_some({{dividend}})).for_some(results);
      }
      written.set = all.approximate();
      written.pending.erase(division);
    }
    written.set = written.set.tidied();
    return written;
  }

  Inquiry& inquiry_;
  Solver& solver_;
  Theory& theory_;
  Buffer buffer_;
  std::map<Division, Var> dividends_;
  std::unordered_map<const Step*, Written> runs_;
  std::unordered_map<const Step*, Set> surely_;
  std::unordered_map<const Step*, Set> earlier_;
  std::unordered_map<const Step*, bool> fills_;
};

}  // namespace

void inquire_initialisation(Inquiry& inquiry) {
  std::unordered_map<Buffer, Writes> analyses;
  const auto rule_out = [&](const Step& step, const Buffer& buffer) {
    inquiry.rule_out(step, buffer, [&] {
      Writes& writes = analyses.try_emplace(buffer, inquiry, buffer).first->second;
      const Coordinates& element = writes.element();
      const Set where = step.touch ? writes.unwritten(*step.parent, step.position,
                                                      step.domain() & inquiry.places().is_at(step, element))
                                   : writes.unwritten(step, step.children.size(), step.domain());
      return Violation{where, buffer, element, [&](const std::string& name, const Valuation&) {
                         return step.touch ? "reads " + name + " before it is written" : name + " is never written";
                       }};
    });
  };
  for (const Step* step : inquiry.trace().touches()) {
    const Touch& touch = *step->touch;
    const loops::Storage storage = touch.buffer->storage;
    if (!touch.writes && storage != loops::Storage::input && storage != loops::Storage::constant)
      rule_out(*step, touch.buffer);
  }
  for (const Buffer& argument : inquiry.trace().program().procedures.back().buffers) {
    if (argument->storage == loops::Storage::output) rule_out(inquiry.trace().root(), argument);
  }
}

}  // namespace tenloom::proofs
