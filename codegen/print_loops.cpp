#include "codegen/print_loops.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/format.h>

namespace tenloom::loops {
namespace {

constexpr int primary = 100;  ///< The precedence of what never needs parentheses.
constexpr int deepest_expression = 4;
constexpr std::size_t longest_expression = 72;

std::string_view spell(Storage storage) {
  constexpr auto names = std::to_array({"input", "output", "constant", "scratch", "stack", "variable"});
  return names.at(static_cast<std::size_t>(storage));
}

std::string spell(Type type) {
  return type.lanes == 1 ? std::string(name_of(type.element)) : fmt::format("{}x{}", name_of(type.element), type.lanes);
}

std::string spell_kind(const For& loop) {
  switch (loop.kind) {
    case LoopKind::serial: return "for";
    case LoopKind::parallel: return "parallel for";
    case LoopKind::unrolled: return "unrolled for";
    case LoopKind::vector: break;
  }
  return loop.lanes == 1 ? "vector for" : fmt::format("vector({}) for", loop.lanes);
}

template <class Items, class Spell>
std::string join(const Items& items, Spell spell_item, std::string_view separator = ", ") {
  std::vector<std::string> texts;
  std::ranges::transform(items, std::back_inserter(texts), spell_item);
  return fmt::to_string(fmt::join(texts, separator));
}

/// Gives each thing its own name, or that name and a number if another thing has it already.
template <class Thing>
class Names {
 public:
  const std::string& of(const Thing& thing, const std::string& name) {
    std::string& text = texts_[thing];
    if (!text.empty()) return text;
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
    text = !name.empty() && std::ranges::all_of(name, is_plain) ? name : fmt::format("{:?}", name);
    if (const int count = ++counts_[name]; count > 1) text += fmt::format("'{}", count);
    return text;
  }

 private:
  std::unordered_map<Thing, std::string> texts_;
  std::unordered_map<std::string, int> counts_;
};

/// Finds the values that can be written where they are used without seeming to move past a store or into a loop: those
/// used once, with only other values defined in between.
class SingleUses {
 public:
  explicit SingleUses(const Body& body) { walk(body); }
  bool contains(const Define& define) const { return single_.contains(&define); }

 private:
  struct Definition {
    const Define* define;
    int stretch;
    int uses = 0;
  };

  void use(const Value& value) {
    const auto found = definitions_.find(value.id);
    if (found == definitions_.end()) return;
    Definition& definition = found->second;
    if (++definition.uses == 1 && definition.stretch == stretch_) {
      single_.insert(definition.define);
    } else {
      single_.erase(definition.define);
    }
  }
  void use(std::span<const Value> values) {
    for (const Value& value : values) use(value);
  }
  void use(const Access& access) {
    if (access.mask) use(*access.mask);
  }

  void walk(const Define& define) {
    if (const auto* apply = std::get_if<Apply>(&define.computation)) use(apply->operands);
    if (const auto* load = std::get_if<Load>(&define.computation)) use(load->access);
    if (const auto* pack = std::get_if<Pack>(&define.computation)) use(pack->scalars);
    if (const auto* shuffle = std::get_if<Shuffle>(&define.computation)) use(shuffle->sources);
    if (const auto* any = std::get_if<AnyLane>(&define.computation)) use(any->mask);
    definitions_[define.value.id] = {.define = &define, .stretch = stretch_};
  }

  void walk(const Body& body) {
    ++stretch_;
    for (const Statement& statement : body) {
      if (const auto* define = std::get_if<Define>(&statement)) {
        walk(*define);
        continue;
      }
      if (const auto* let = std::get_if<Let>(&statement)) {
        use(let->value);
      } else if (const auto* store = std::get_if<Store>(&statement)) {
        use(store->access);
        use(store->value);
      } else if (const auto* leave = std::get_if<Leave>(&statement)) {
        use(leave->when);
      } else if (const auto* fault = std::get_if<Fault>(&statement)) {
        use(fault->when);
        use(fault->index);
      } else if (const auto* loop = std::get_if<For>(&statement)) {
        walk(loop->body);
      } else if (const auto* branch = std::get_if<If>(&statement)) {
        walk(branch->then);
        walk(branch->otherwise);
      }
      ++stretch_;
    }
  }

  std::unordered_map<int, Definition> definitions_;
  std::unordered_set<const Define*> single_;
  int stretch_ = 0;  ///< Counts the runs of definitions.
};

struct Expression {
  std::string text;
  int precedence = primary;
};

/// The text of `expression` in a place that binds as tightly as `precedence`.
std::string within(int precedence, const Expression& expression) {
  return expression.precedence < precedence ? fmt::format("({})", expression.text) : expression.text;
}

class Printer {
 public:
  std::string print_program(const Program& program) {
    callees_ = program.procedures;
    for (const Procedure& procedure : program.procedures) {
      if (!text_.empty()) text_ += '\n';
      variables_ = {};
      print_heading(procedure, &procedure == &program.procedures.back());
      single_uses_.emplace(procedure.body);
      print_indented(procedure.body);
    }
    return std::move(text_);
  }

  std::string print_body(const Body& body) {
    single_uses_.emplace(body);
    print(body);
    return std::move(text_);
  }

 private:
  // ---- Names and indices ----

  std::string name(const Var& var) { return variables_.of(var, var.name()); }
  std::string name(const Buffer& buffer) { return buffers_.of(buffer, buffer->name); }
  std::string name(const Procedure& procedure) { return procedures_.of(&procedure, procedure.name); }

  std::string text(const Index& index) {
    return tenloom::to_string(index, [this](const Var& var) { return name(var); });
  }
  std::string text(std::span<const Index> indices) {
    return join(indices, [this](const Index& index) { return text(index); });
  }

  /// `index >= 0`, with the negative terms moved to the other side.
  std::string condition(const Index& index) {
    Index negative;
    for (const Index::Term& term : index.terms()) {
      if (term.scale < 0) negative.add(term.atom, -term.scale);
    }
    if (negative.is_constant()) return fmt::format("{} >= {}", text(index - index.constant()), -index.constant());
    const std::string left = text(negative);
    return fmt::format("{} < {}", left, text(index + negative + 1));
  }

  std::string declaration(const Buffer& buffer) {
    const std::string shape = buffer->storage == Storage::variable ? "" : fmt::format("[{}]", text(buffer->extents));
    return fmt::format("{} {}: {}{}{}", spell(buffer->storage), name(buffer),
                       spell(Type{buffer->element, buffer->lanes}), shape, buffer->padded ? " padded" : "");
  }

  std::string text(const Access& access, int lanes) {
    std::string inside = text(access.indices);
    if (lanes > 1 && access.buffer->storage != Storage::variable) inside += fmt::format(" +: {}", lanes);
    if (access.mask) inside += fmt::format(" if {}", use(*access.mask).text);
    return fmt::format("{}[{}]", name(access.buffer), inside);
  }

  // ---- Values ----

  Expression use(const Value& value) {
    const auto found = folded_.find(value.id);
    if (found == folded_.end()) return {fmt::format("%{}", value.id)};
    deepest_operand_ = std::max(deepest_operand_, found->second.depth);
    return found->second.expression;
  }
  std::string use(std::span<const Value> values) {
    return join(values, [this](const Value& value) { return use(value).text; });
  }

  static Expression express(const Constant& constant, Type /*type*/) {
    const std::string literal = tenloom::to_string(constant.value);
    return {literal, literal.starts_with('-') ? info(Op::neg).precedence : primary};
  }

  Expression express(const IndexValue& value, Type /*type*/) {
    const Index& index = value.index;
    const Atom* atom = index.as_atom();
    if (index.is_constant()) return express(Constant{Scalar::of(i64, index.constant())}, {});
    if (atom != nullptr && atom->kind() == Atom::Kind::variable) return {text(index)};
    const bool one_term = index.terms().size() == 1 && index.constant() == 0;
    return {text(index), info(one_term ? Op::mul : Op::add).precedence};
  }

  Expression express(const Test& test, Type /*type*/) {
    if (test.likely) return {fmt::format("likely({})", condition(test.index))};
    return {condition(test.index), info(Op::less).precedence};
  }

  Expression express(const Apply& apply, Type type) {
    const OpInfo& op = info(apply.op);
    if (apply.op == Op::cast) return {fmt::format("{}({})", name_of(type.element), use(apply.operands))};
    if (op.op_class == OpClass::conversion) {
      return {fmt::format("{}({}, {})", op.name, name_of(type.element), use(apply.operands))};
    }
    if (op.symbol.empty()) return {fmt::format("{}({})", op.name, use(apply.operands))};
    const std::string left = op.arity == 1 ? "" : within(op.precedence, use(apply.operands.front()));
    const std::string right = within(op.precedence + 1, use(apply.operands.back()));
    return {op.arity == 1 ? fmt::format("{}{}", op.symbol, right) : fmt::format("{} {} {}", left, op.symbol, right),
            op.precedence};
  }

  Expression express(const Load& load, Type type) { return {text(load.access, type.lanes)}; }

  Expression express(const Pack& pack, Type type) {
    if (pack.scalars.size() == 1) return {fmt::format("broadcast({}, {})", use(pack.scalars), type.lanes)};
    return {fmt::format("{{{}}}", use(pack.scalars))};
  }

  Expression express(const Shuffle& shuffle, Type /*type*/) {
    return {fmt::format("shuffle({}, [{}])", use(shuffle.sources), fmt::join(shuffle.lanes, ", "))};
  }

  Expression express(const AnyLane& any, Type /*type*/) { return {fmt::format("any({})", use(any.mask).text)}; }

  // ---- Statements ----

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * indentation_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  void print(const Body& body) {
    for (const Statement& statement : body) std::visit([this](const auto& node) { print(node); }, statement);
  }

  void print_indented(const Body& body) {
    ++indentation_;
    print(body);
    --indentation_;
  }

  void print_heading(const Procedure& procedure, bool is_entry) {
    std::string heading =
        fmt::format("{}({})", name(procedure), join(procedure.variables, [this](const Var& var) { return name(var); }));
    if (const auto& share = procedure.share) {
      heading += fmt::format(" over {}..{} on {}", name(share->begin), name(share->end), name(share->worker));
    }
    const std::string_view kind = procedure.share ? "task" : "procedure";
    line("{} {}", is_entry ? "entry" : kind, heading);
    for (const Buffer& buffer : procedure.buffers) line("  takes {}", declaration(buffer));
  }

  void print(const Define& define) {
    const Value& value = define.value;
    deepest_operand_ = 0;
    Expression expression =
        std::visit([&](const auto& node) { return this->express(node, value.type); }, define.computation);
    const int depth = deepest_operand_ + 1;
    const bool is_small = depth <= deepest_expression && expression.text.size() <= longest_expression;
    if (std::holds_alternative<Constant>(define.computation) || (is_small && single_uses_->contains(define))) {
      folded_[value.id] = {std::move(expression), depth};
    } else {
      folded_.erase(value.id);
      line("%{}: {} = {}", value.id, spell(value.type), expression.text);
    }
  }

  void print(const Let& let) { line("let {} = {}", name(let.var), use(let.value).text); }

  void print(const Store& store) {
    const std::string place = text(store.access, store.value.type.lanes);
    line("{}{} = {}", store.access.buffer->streams ? "stream " : "", place, use(store.value).text);
  }

  void print(const Fetch& fetch) { line("prefetch {}", text(fetch.access, 1)); }

  void print(const Allocate& allocate) {
    const std::string place = allocate.offset == Index() ? "" : fmt::format(" at byte {}", text(allocate.offset));
    line("{}{}", declaration(allocate.buffer), place);
  }

  void print(const For& loop) {
    const std::string var = name(loop.var);
    const std::string begin = text(loop.range.begin);
    line("{} {} in {}..{}{}", spell_kind(loop), var, begin, text(loop.range.end), loop.reduces ? " (reduces)" : "");
    print_indented(loop.body);
  }

  void print(const If& branch) {
    const std::string all = join(branch.conditions, [this](const Index& index) { return condition(index); }, " && ");
    line("if {}", all.empty() ? "true" : all);
    print_indented(branch.then);
    if (branch.otherwise.empty()) return;
    line("else");
    print_indented(branch.otherwise);
  }

  void print(const Leave& leave) { line("break if {}", use(leave.when).text); }

  void print(const Fault& fault) {
    line("fault(site={}, index={}) if {}", fault.site, use(fault.index).text, use(fault.when).text);
  }

  void print(const RoutineCall& call) {
    const RoutineInfo& routine = info(call.routine);
    std::vector<std::string> fields;
    for (const RoutineCall::Argument& argument : call.arguments) {
      std::string value = "null";
      if (const auto* index = std::get_if<Index>(&argument)) value = text(*index);
      if (const auto* access = std::get_if<Access>(&argument)) value = fmt::format("&{}", text(*access, 1));
      fields.push_back(fmt::format("{}={}", routine.fields[fields.size()], value));
    }
    line("{}<{}>({})", routine.name, name_of(call.element), fmt::join(fields, ", "));
  }

  void print(const Invoke& invoke) {
    const bool is_known = std::cmp_less(invoke.procedure, callees_.size());
    const std::string callee = is_known ? name(callees_[invoke.procedure]) : fmt::format("#{}", invoke.procedure);
    const std::string buffers = join(invoke.buffers, [this](const Buffer& buffer) { return name(buffer); });
    const std::string call = fmt::format("{}({}) with {}", callee, text(invoke.arguments), buffers);
    if (is_known ? callees_[invoke.procedure].share.has_value() : invoke.count != Index()) {
      line("launch {} over 0..{}", call, text(invoke.count));
    } else {
      line("call {}", call);
    }
  }

  /// A value that has no line of its own.
  struct Folded {
    Expression expression;
    int depth;
  };

  std::string text_;
  std::size_t indentation_ = 0;
  std::span<const Procedure> callees_;  ///< None, when a body is printed alone.
  Names<const Procedure*> procedures_;
  Names<Buffer> buffers_;
  Names<Var> variables_;  ///< Of one procedure, which keeps the numbers small.
  std::optional<SingleUses> single_uses_;
  std::unordered_map<int, Folded> folded_;
  int deepest_operand_ = 0;  ///< Of the value being expressed.
};

}  // namespace

std::string to_string(const Program& program) { return Printer().print_program(program); }

std::string to_string(const Body& body) { return Printer().print_body(body); }

}  // namespace tenloom::loops
