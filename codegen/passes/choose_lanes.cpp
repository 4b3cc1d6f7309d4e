#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// The size of the widest value that differs from lane to lane.
int widest_element(For& loop) {
  std::vector<Var> variables = {loop.var};
  std::unordered_set<int> values;
  int widest = 1;
  for_each_statement(loop.body, [&](Statement& statement) {
    bool varies = false;
    visit_parts(statement, {.value = [&](Value& value) { varies |= values.contains(value.id); },
                            .index =
                                [&](Index& index) {
                                  varies |= std::ranges::any_of(variables,
                                                                [&](const Var& var) { return mentions(index, var); });
                                },
                            .access = [&](Access& access) { varies |= access.buffer->storage == Storage::variable; }});
    if (!varies) return;
    if (const auto* let = std::get_if<Let>(&statement)) variables.push_back(let->var);
    if (const auto* store = std::get_if<Store>(&statement))
      widest = std::max(widest, size_of(store->value.type.element));
    if (const auto* define = std::get_if<Define>(&statement);
        define && !std::holds_alternative<AnyLane>(define->computation)) {
      values.insert(define->value.id);
      widest = std::max(widest, size_of(define->value.type.element));
      // An operand that is the same in all lanes is broadcast, and a comparison's may be wider than its result.
      visit_parts(statement, {.value = [&](Value& value) { widest = std::max(widest, size_of(value.type.element)); }});
    }
  });
  return widest;
}

}  // namespace

void choose_lanes(Body& body, const Target& target) {
  // The loops that set, update and read one set of accumulators share a variable, and must agree.
  std::vector<For*> loops;
  std::unordered_map<Var, int> widest;
  for_each_statement(body, [&](Statement& statement) {
    auto* loop = std::get_if<For>(&statement);
    if (!loop || loop->kind != LoopKind::vector) return;
    loops.push_back(loop);
    widest[loop->var] = std::max(widest[loop->var], widest_element(*loop));
  });
  for (For* loop : loops) loop->lanes = target.vector_bytes / widest.at(loop->var);
}

}  // namespace tenloom::loops
