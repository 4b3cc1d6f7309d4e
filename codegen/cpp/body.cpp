#include "codegen/cpp/body.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "codegen/cpp/folding.hpp"
#include "codegen/cpp/operations.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {
namespace {

class BodyPrinter {
 public:
  BodyPrinter(const Body& body, Scope scope, const Program& program, std::span<const std::string> callees)
      : program_(program), callees_(callees), scope_(std::move(scope)), fates_(plan_folding(body)) {
    print(body);
  }

  const std::string& text() const { return out_.text(); }

 private:
  void print(const Body& body) {
    scope_.names.enter_scope();
    for (const Statement& statement : body) {
      std::visit(
          [&](const auto& node) {
            if constexpr (requires { print(node, Fate{}); })
              print(node, fates_.at(&statement));
            else
              print(node);
          },
          static_cast<const Statement::variant&>(statement));
    }
    scope_.names.leave_scope();
  }

  void print(const Define& define, Fate fate) {
    if (fate == Fate::unread) return;
    const Type type = define.value.type;
    Expression value =
        std::visit([&](const auto& computation) { return spell(computation, type); }, define.computation);
    if (fate == Fate::named) {
      std::string name = scope_.names.take(fmt::format("v{}", named_values_++));
      out_.line("const {} {} = {};", type_name(type, value), name, value.text);
      value = {std::move(name), Binding::name, value.mask_element};
    }
    values_[define.value.id] = std::move(value);
  }

  void print(const Let& let, Fate fate) {
    if (fate == Fate::named) out_.line("const int64_t {} = {};", scope_.declare(let.var), spell(let.value).text);
  }

  void print(const Allocate& allocate, Fate fate) {
    const BufferInfo& buffer = *allocate.buffer;
    const std::string_view attribute = fate == Fate::unread ? "[[maybe_unused]] " : "";
    const std::string& name = scope_.declare(allocate.buffer);
    const std::string element = type_name({buffer.element});
    if (buffer.storage == Storage::variable) {
      out_.line("{}{} {}{{}};", attribute, type_name({buffer.element, buffer.lanes}), name);
    } else if (buffer.storage == Storage::stack) {
      out_.line("{}alignas(64) {} {}[{}];", attribute, element, name,
                std::max<std::int64_t>(product(buffer.extents).constant(), 1));
    } else {
      out_.line("{0}{1}* const {2} = scratch_at<{1}>(call, {3});", attribute, element, name,
                spell(allocate.offset).text);
    }
  }

  void print(const Store& store) {
    const Access& access = store.access;
    const std::string& value = spell(store.value).text;
    if (store.value.type.lanes == 1 || access.buffer->storage == Storage::variable) {
      out_.line("{}{} = {};", access.mask ? fmt::format("if ({}) ", spell(*access.mask).text) : "", element(access),
                value);
    } else if (access.mask) {
      out_.line("store_masked(isa, {}, {}, {});", address(access), value,
                mask_for(store.value.type, spell(*access.mask)).text);
    } else {
      out_.line("{}({}, {});", store.streams ? "store_streaming" : "store", address(access), value);
    }
  }

  void print(const Fetch& fetch) { out_.line("__builtin_prefetch({});", address(fetch.access)); }

  void print(const For& loop) {
    scope_.names.enter_scope();
    const Expression begin = spell(loop.range.begin);
    const Expression end = spell(loop.range.end);
    out_.open(fmt::format("for (int64_t {0} = {1}; {0} < {2}; ++{0})", scope_.declare(loop.var), begin.text, end.text));
    print(loop.body);
    out_.close();
    scope_.names.leave_scope();
  }

  void print(const If& branch) {
    std::vector<std::string> tests;
    tests.reserve(branch.conditions.size());
    for (const Index& condition : branch.conditions) tests.push_back(at_least_zero(condition).text);
    out_.open(tests.empty() ? "if (true)" : fmt::format("if ({})", fmt::join(tests, " && ")));
    print(branch.then);
    if (!branch.otherwise.empty()) out_.otherwise();
    print(branch.otherwise);
    out_.close();
  }

  void print(const Leave& leave) { out_.line("if ({}) break;", spell(leave.when).text); }

  void print(const Fault& fault) {
    out_.line("if ({}) record_fault(call, {}, {});", spell(fault.when).text, fault.site, spell(fault.index).text);
  }

  void print(const RoutineCall& call) {
    const RoutineInfo& routine = info(call.routine);
    std::vector<std::string> fields;
    for (const RoutineCall::Argument& argument : call.arguments) {
      const auto* index = std::get_if<Index>(&argument);
      const auto* access = std::get_if<Access>(&argument);
      fields.push_back(fmt::format("/*{}=*/{}", routine.fields[fields.size()],
                                   index    ? spell(*index).text
                                   : access ? address(*access)
                                            : "nullptr"));
    }
    out_.line("{}<{}>({}<{}>{{{}}});", routine.name, isa_name(*program_.target), routine.argument,
              type_name({call.element}), fmt::join(fields, ", "));
  }

  void print(const Invoke& invoke) {
    const std::string& callee = callees_[invoke.procedure];
    std::vector<Expression> buffers;
    buffers.reserve(invoke.buffers.size());
    for (const Buffer& buffer : invoke.buffers) buffers.push_back({scope_.buffers.at(buffer)});
    std::vector<Expression> arguments = spell_each(invoke.arguments);
    if (program_.procedures[invoke.procedure].share) {
      out_.line("run_in_parallel(call, {}, {{{}}}, {{{}}}, {});", callee, listed(buffers), listed(arguments),
                spell(invoke.count).text);
      return;
    }
    arguments.insert(arguments.begin(), buffers.begin(), buffers.end());
    arguments.insert(arguments.begin(), {"call"});
    out_.line("{}({});", callee, listed(arguments));
  }

  Expression spell(const Constant& constant, Type type) const {
    const Expression scalar = literal(constant.value);
    return spell_pack(type, {&scalar, 1}, *program_.target);
  }

  Expression spell(const IndexValue& value, Type /*type*/) const {
    return value.index.is_constant() ? literal(Scalar::of(i64, value.index.constant())) : spell(value.index);
  }

  Expression spell(const Test& test, Type /*type*/) const { return at_least_zero(test.index); }

  Expression spell(const Apply& apply, Type type) const { return spell_apply(apply, type, spell_each(apply.operands)); }

  Expression spell(const Load& load, Type type) const {
    const Access& access = load.access;
    if (type.lanes == 1 || access.buffer->storage == Storage::variable) {
      const Expression value{element(access)};
      return access.mask ? conditional(spell(*access.mask), value, literal({type.element})) : value;
    }
    if (!access.mask) return {fmt::format("load<{}>({})", type_name(type), address(access))};
    return {fmt::format("load_masked<{}>(isa, {}, {})", type_name(type), address(access),
                        mask_for(type, spell(*access.mask)).text)};
  }

  Expression spell(const Pack& pack, Type type) const {
    return spell_pack(type, spell_each(pack.scalars), *program_.target);
  }

  Expression spell(const Shuffle& shuffle, Type type) const {
    if (type.lanes > 1) return spell_shuffle(shuffle, type, spell_each(shuffle.sources), *program_.target);
    const int lanes = shuffle.sources[0].type.lanes;
    return spell_lane(spell(shuffle.sources[shuffle.lanes[0] / lanes]), shuffle.lanes[0] % lanes);
  }

  Expression spell(const AnyLane& any, Type /*type*/) const {
    const Expression& mask = spell(any.mask);
    return any.mask.type.lanes == 1 ? mask : Expression{fmt::format("any_lane(isa, {})", mask.text)};
  }

  const Expression& spell(const Value& value) const { return values_.at(value.id); }

  Expression spell(const Index& index) const {
    if (index == std::numeric_limits<std::int64_t>::min()) return literal(Scalar::lowest(i64));
    const std::string text = to_string(index, [&](const Var& var) { return scope_.variables.at(var); });
    return {text, index.as_atom() ? Binding::name : Binding::sum};
  }

  template <class T>
  std::vector<Expression> spell_each(const std::vector<T>& items) const {
    std::vector<Expression> spelled;
    spelled.reserve(items.size());
    for (const T& item : items) spelled.push_back(spell(item));
    return spelled;
  }

  /// `index >= 0` as a person would write it: "i < n" rather than "n - i - 1 >= 0".
  Expression at_least_zero(const Index& index) const {
    Index subtracted;
    for (const auto& [atom, scale] : index.terms()) {
      if (scale < 0) subtracted.add(atom, -scale);
    }
    const Index added = index + subtracted;
    if (subtracted.is_constant()) return infix(spell(added - index.constant()), ">=", spell(-Index(index.constant())));
    if (index.constant() == 0 || index.constant() == std::numeric_limits<std::int64_t>::max())
      return infix(spell(subtracted), "<=", spell(added));
    return infix(spell(subtracted), "<", spell(added + 1));
  }

  std::string element(const Access& access) const {
    const std::string& name = scope_.buffers.at(access.buffer);
    return access.indices.empty() ? name : fmt::format("{}[{}]", name, spell(access.indices[0]).text);
  }

  std::string address(const Access& access) const {
    return access.indices[0] == 0 ? scope_.buffers.at(access.buffer) : "&" + element(access);
  }

  const Program& program_;
  std::span<const std::string> callees_;
  Scope scope_;
  std::unordered_map<const Statement*, Fate> fates_;
  std::unordered_map<int, Expression> values_;
  int named_values_ = 0;
  Writer out_{1};
};

}  // namespace

std::string print_body(const Body& body, Scope scope, const Program& program, std::span<const std::string> callees) {
  return BodyPrinter(body, std::move(scope), program, callees).text();
}

std::string isa_name(const Target& target) {
  return fmt::format("{}{}", static_cast<char>(target.name[0] - 'a' + 'A'), target.name.substr(1));
}

}  // namespace tenloom::loops::cpp
