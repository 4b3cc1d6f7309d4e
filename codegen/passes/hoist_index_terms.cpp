#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "codegen/builder.hpp"
#include "codegen/passes/division.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

using Kind = Atom::Kind;

class Hoister {
 public:
  Hoister(Facts facts, int first_id) : facts_(std::move(facts)), builder_({}, first_id) {}

  Body rewrite(Body body) {
    frames_.emplace_back();
    for (Statement& statement : body) {
      Statement header = headline(statement);
      if (auto* loop = std::get_if<For>(&statement)) {
        loop->range = {linear(loop->range.begin, loop->var.name() + "_begin"),
                       linear(loop->range.end, loop->var.name() + "_end")};
      }
      visit_parts(statement, {.index = [&](Index& index) { index = linear(index); }});
      if (const auto* let = std::get_if<Let>(&statement)) depths_[let->var] = frames_.size() - 1;
      if (auto* loop = std::get_if<For>(&statement)) {
        const Facts::Scope scope(facts_);
        facts_.assume(loop->var, std::get<For>(header).range);
        depths_[loop->var] = frames_.size();
        loop->body = rewrite(std::move(loop->body));
      } else if (auto* branch = std::get_if<If>(&statement)) {
        branch->otherwise = rewrite(std::move(branch->otherwise));
        const Facts::Scope scope(facts_);
        for (const Index& condition : std::get<If>(header).conditions) facts_.assume(condition);
        branch->then = rewrite(std::move(branch->then));
      }
      frames_.back().body.push_back(std::move(statement));
    }
    Body result = std::move(frames_.back().body);
    frames_.pop_back();
    return result;
  }

 private:
  /// A term with linear operands, and whether it is a division in which neither side is negative.
  using Term = std::pair<Atom, bool>;

  struct Frame {
    Body body;
    std::map<Term, Index> known;
  };

  /// A loop or a branch as it was, without its bodies.
  static Statement headline(const Statement& statement) {
    if (const auto* loop = std::get_if<For>(&statement)) return For{loop->var, loop->range};
    const auto* branch = std::get_if<If>(&statement);
    return If{branch ? branch->conditions : std::vector<Index>()};
  }

  /// `name` is for a variable that stands for the whole of `index`.
  Index linear(const Index& index, const std::string& name = {}) {
    if (index.depth() == 0) return index;
    Index result = index.constant();
    for (const auto& [atom, scale] : index.terms())
      result.add(atom.depth() == 0 ? Index(atom) : hoist(atom, index.as_atom() ? name : ""), scale);
    return result;
  }

  /// Such as `io_div_7`, after the first variable and the second operand.
  static std::string name_for(const Atom& atom) {
    const auto word = [](const Index& index) {
      const std::vector<Var> variables = variables_of(index);
      return variables.empty() ? std::to_string(std::abs(index.constant())) : variables.back().name();
    };
    const char* operation = std::array{"", "times", "div", "mod", "min", "max"}[static_cast<int>(atom.kind())];
    const bool is_second_main = atom.operands()[0].is_constant();
    return word(atom.operands()[is_second_main ? 1 : 0]) + "_" + operation + "_" +
           word(atom.operands()[is_second_main ? 0 : 1]);
  }

  Index hoist(const Atom& atom, const std::string& name) {
    std::vector<Index> operands;
    std::size_t depth = 0;
    for (const Index& operand : atom.operands()) {
      operands.push_back(linear(operand));
      for (const Index::Term& term : operands.back().terms()) depth = std::max(depth, depths_[term.atom]);
    }
    const bool divides = atom.kind() == Kind::div || atom.kind() == Kind::mod;
    const Term term{Atom::make(atom.kind(), std::move(operands)),
                    divides && facts_.proves(atom.operands()[0]) && facts_.proves(atom.operands()[1])};
    Frame& frame = frames_[depth];
    if (const auto found = frame.known.find(term); found != frame.known.end()) return found->second;

    Index variable = builder_.let(name.empty() ? name_for(atom) : name, compute(term));
    std::ranges::move(builder_.take(), std::back_inserter(frame.body));
    if (const Atom* made = variable.as_atom()) depths_[*made] = depth;
    frame.known.emplace(term, variable);
    return variable;
  }

  /// Never traps, since out here the reasons why a division is plain may not hold yet.
  Value compute(const Term& term) {
    const auto& [atom, is_plain] = term;
    const Op op = std::array{Op::mul, Op::div, Op::mod, Op::min, Op::max}[static_cast<int>(atom.kind()) - 1];
    Value result = builder_.index(atom.operands()[0]);
    for (const Index& operand : atom.operands().subspan(1)) {
      const Value next = builder_.index(operand);
      if (op != Op::div && op != Op::mod) {
        result = builder_.apply(op, {result, next});
      } else if (is_plain && !(operand.is_constant() && std::has_single_bit<std::uint64_t>(operand.constant()))) {
        const Value divisor = operand.is_constant() ? next : builder_.apply(Op::max, {next, builder_.index(1)});
        const Op truncating = op == Op::div ? Op::truncating_div : Op::truncating_mod;
        result = builder_.convert(Op::cast, i64,
                                  builder_.apply(truncating, {builder_.convert(Op::cast, u64, result),
                                                              builder_.convert(Op::cast, u64, divisor)}));
        if (op == Op::div && !operand.is_constant()) {
          result = builder_.apply(Op::select, {builder_.apply(Op::equal, {next, divisor}), result, builder_.index(0)});
        }
      } else {
        result = floor_division(builder_, op, result, next);
      }
    }
    return result;
  }

  Facts facts_;
  Builder builder_;
  std::vector<Frame> frames_;
  std::unordered_map<Atom, std::size_t> depths_;  ///< Of the frame in which each variable is first known.
};

}  // namespace

void hoist_index_terms(Procedure& procedure, Facts facts) {
  if (procedure.share) facts.assume(procedure.share->begin);
  int next_id = 0;
  for_each_statement(procedure.body, [&](Statement& statement) {
    if (const auto* define = std::get_if<Define>(&statement)) next_id = std::max(next_id, define->value.id + 1);
  });
  procedure.body = Hoister(std::move(facts), next_id).rewrite(std::move(procedure.body));
}

}  // namespace tenloom::loops
