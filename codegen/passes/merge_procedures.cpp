// Identical layers differ only in their arguments. Each procedure is written as a list of numbers in which buffers and
// variables count from their first appearance, and those with equal lists become one.

#include <map>
#include <unordered_map>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

using Form = std::vector<std::int64_t>;

class FormWriter {
 public:
  Form write(Procedure& procedure) && {
    add(procedure.buffers, procedure.variables, procedure.share.has_value());
    if (procedure.share) add(procedure.share->begin, procedure.share->end, procedure.share->worker);
    add_body(procedure.body);
    return std::move(form_);
  }

 private:
  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }

  template <class Number>
    requires std::is_scalar_v<Number>
  void add_one(Number number) {
    form_.push_back(static_cast<std::int64_t>(number));
  }
  template <class Part>
  void add_one(const std::vector<Part>& parts) {
    add(parts.size());
    for (const Part& part : parts) add(part);
  }
  void add_one(const Value& value) { add(value.id, value.type.element, value.type.lanes); }
  void add_one(const Var& var) { add(variables_.try_emplace(var, variables_.size()).first->second); }
  void add_one(const Index& index) {
    add(index.constant(), index.terms().size());
    for (const auto& [atom, scale] : index.terms()) add(Var(atom), scale);
  }
  void add_one(const Buffer& buffer) {
    const auto [entry, is_new] = buffers_.try_emplace(buffer, buffers_.size());
    add(entry->second);
    if (!is_new) return;
    add(buffer->element, buffer->storage, buffer->lanes, buffer->may_alias, buffer->streams.has_value());
    if (buffer->storage == Storage::stack) add(buffer->extents);
  }

  /// This and the next add what `visit_parts` does not reach.
  void add_details(const Computation& computation) {
    add(computation.index());
    match(
        computation, [&](const Constant& constant) { add(constant.value.type, constant.value.bits); },
        [&](const Apply& apply) { add(apply.op, apply.operands.size()); },
        [&](const Pack& pack) { add(pack.scalars.size()); },
        [&](const Shuffle& shuffle) { add(shuffle.sources.size(), shuffle.lanes); },
        [&](const Load& load) { add(load.access.mask.has_value()); }, [](const IndexValue&) {}, [](const Test&) {},
        [](const AnyLane&) {});
  }
  void add_details(const Statement& statement) {
    add(statement.index());
    match(
        statement,
        [&](const Define& define) {
          add(define.value);
          add_details(define.computation);
        },
        [&](const Let& let) { add(let.var); },
        [&](const Store& store) { add(store.streams, store.access.mask.has_value()); },
        [&](const Allocate& allocate) { add(allocate.buffer); }, [&](const For& loop) { add(loop.var); },
        [&](const If& branch) { add(branch.conditions.size()); }, [&](const Fault& fault) { add(fault.site); },
        [&](const RoutineCall& call) {
          add(call.routine, call.element);
          for (const RoutineCall::Argument& argument : call.arguments) add(argument.index());
        },
        [&](const Invoke& invoke) { add(invoke.procedure, invoke.buffers); }, [](const Fetch&) {}, [](const Leave&) {});
  }

  void add_body(Body& body) {
    const PartVisitor parts{.value = [&](Value& value) { add(value); },
                            .index = [&](Index& index) { add(index); },
                            .access = [&](Access& access) { add(access.buffer); }};
    add(body.size());
    for (Statement& statement : body) {
      add_details(statement);
      visit_parts(statement, parts);
      for_each_body(statement, [&](Body& inner) { add_body(inner); });
    }
  }

  Form form_;
  std::unordered_map<Var, std::size_t> variables_;
  std::unordered_map<Buffer, std::size_t> buffers_;
};

}  // namespace

void merge_procedures(Program& program) {
  std::vector<Procedure> all = std::exchange(program.procedures, {});
  std::map<Form, int> known;
  std::vector<int> positions;
  for (Procedure& procedure : all) {
    for_each_statement(procedure.body, [&](Statement& statement) {
      if (auto* invoke = std::get_if<Invoke>(&statement)) invoke->procedure = positions[invoke->procedure];
    });
    // The entry must stay the last, and no procedure has an empty form.
    Form form = &procedure == &all.back() || all.size() <= 2 ? Form() : FormWriter().write(procedure);
    const auto next = static_cast<int>(program.procedures.size());
    positions.push_back(form.empty() ? next : known.try_emplace(std::move(form), next).first->second);
    if (positions.back() == next) program.procedures.push_back(std::move(procedure));
  }
}

}  // namespace tenloom::loops
