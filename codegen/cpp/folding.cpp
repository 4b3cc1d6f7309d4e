#include "codegen/cpp/folding.hpp"

#include <ranges>
#include <unordered_set>

namespace tenloom::loops::cpp {
namespace {

constexpr int deepest_fold = 3;

/// Whether it is a literal or a variable, which gains nothing from another name and means the same anywhere in scope.
bool is_one_word(const Computation& computation) {
  const auto* value = std::get_if<IndexValue>(&computation);
  return value != nullptr ? value->index.is_constant() || value->index.as_atom()
                          : std::holds_alternative<Constant>(computation);
}

/// Walks backwards, so that every use of a name is known when its definition comes.
class Planner {
 public:
  void plan(const Body& body) {
    ++stretch_;
    for (const Statement& statement : body | std::views::reverse) {
      depth_ = 0;
      std::visit([&](const auto& node) { visit(statement, node); }, static_cast<const Statement::variant&>(statement));
    }
    ++stretch_;
    depth_ = 0;
  }

  std::unordered_map<const Statement*, Fate> fates;

 private:
  struct Uses {
    int count = 0;
    int stretch = 0;  ///< These two describe the earliest use.
    int depth = 0;
  };

  void visit(const Statement& statement, const Define& define) {
    const Uses uses = values_[define.value.id];
    values_.erase(define.value.id);
    const bool folds =
        is_one_word(define.computation) || (uses.count == 1 && uses.stretch == stretch_ && uses.depth < deepest_fold);
    fates[&statement] = uses.count == 0 ? Fate::unread : folds ? Fate::folded : Fate::named;
    if (uses.count == 0) return;
    depth_ = folds ? uses.depth + 1 : 0;
    std::visit([&](const auto& computation) { read(computation); }, define.computation);
  }

  void visit(const Statement& statement, const Let& let) {
    const bool is_read = variables_.erase(let.var) > 0;
    fates[&statement] = is_read ? Fate::named : Fate::unread;
    if (is_read) read(let.value);
  }

  void visit(const Statement& statement, const Allocate& allocate) {
    fates[&statement] = buffers_.erase(allocate.buffer) > 0 ? Fate::named : Fate::unread;
    read(allocate.offset);
  }

  void visit(const Statement& /*statement*/, const Store& store) {
    ++stretch_;
    read_place(store.access);
    read(store.value);
  }

  void visit(const Statement& /*statement*/, const Fetch& fetch) { read_place(fetch.access); }

  void visit(const Statement& /*statement*/, const For& loop) {
    plan(loop.body);
    variables_.erase(loop.var);
    read(loop.range.begin);
    read(loop.range.end);
  }

  void visit(const Statement& /*statement*/, const If& branch) {
    plan(branch.otherwise);
    plan(branch.then);
    read(branch.conditions);
  }

  void visit(const Statement& /*statement*/, const Leave& leave) { read(leave.when); }

  void visit(const Statement& /*statement*/, const Fault& fault) {
    read(fault.when);
    read(fault.index);
  }

  void visit(const Statement& /*statement*/, const RoutineCall& call) {
    ++stretch_;
    for (const RoutineCall::Argument& argument : call.arguments) {
      if (const auto* index = std::get_if<Index>(&argument)) read(*index);
      if (const auto* access = std::get_if<Access>(&argument)) read(Load{*access});
    }
  }

  void visit(const Statement& /*statement*/, const Invoke& invoke) {
    ++stretch_;
    buffers_.insert(invoke.buffers.begin(), invoke.buffers.end());
    read(invoke.arguments);
    read(invoke.count);
  }

  void read(const Value& value) {
    Uses& uses = values_[value.id];
    uses = {uses.count + 1, stretch_, depth_};
  }

  void read(const Index& index) {
    for (const Index::Term& term : index.terms()) variables_.insert(term.atom);
  }

  template <class T>
  void read(const std::vector<T>& items) {
    for (const T& item : items) read(item);
  }

  void read(const Constant& /*constant*/) {}
  void read(const IndexValue& value) { read(value.index); }
  void read(const Test& test) { read(test.index); }
  void read(const Apply& apply) { read(apply.operands); }
  void read(const Pack& pack) { read(pack.scalars); }
  void read(const AnyLane& any) { read(any.mask); }

  void read(const Shuffle& shuffle) {
    if (shuffle.lanes.size() == 1)
      read(shuffle.sources[shuffle.lanes[0] / shuffle.sources[0].type.lanes]);
    else
      read(shuffle.sources);
  }

  void read(const Load& load) {
    buffers_.insert(load.access.buffer);
    read_place(load.access);
  }

  void read_place(const Access& access) {
    read(access.indices);
    if (access.mask) read(*access.mask);
  }

  // What the statements walked so far read, and do not define.
  std::unordered_map<int, Uses> values_;
  std::unordered_set<Atom> variables_;
  std::unordered_set<Buffer> buffers_;

  int stretch_ = 0;  ///< Numbers the runs of statements that no value may be folded out of.
  int depth_ = 0;    ///< Of the expression being walked, in the statement that will hold it.
};

}  // namespace

std::unordered_map<const Statement*, Fate> plan_folding(const Body& body) {
  Planner planner;
  planner.plan(body);
  return std::move(planner.fates);
}

}  // namespace tenloom::loops::cpp
