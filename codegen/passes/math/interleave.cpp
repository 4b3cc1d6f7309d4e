#include "codegen/passes/math/interleave.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "codegen/passes/math/expand.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

/// In a longer stretch, too many values would be alive at once.
constexpr std::ptrdiff_t longest_stretch = 600;

bool can_move(const Statement& statement) {
  return std::holds_alternative<Define>(statement) || std::holds_alternative<Store>(statement);
}

struct Touch {
  const Access* access;
  int lanes;
  bool writes;
  int round = 0;

  bool may_meet(const Touch& other) const {
    if (access->buffer != other.access->buffer || access->indices.empty()) return true;
    const std::optional<std::int64_t> gap = (access->indices[0] - other.access->indices[0]).as_constant();
    return !gap || (*gap < other.lanes && -*gap < lanes);
  }
};

/// Sorts by round, which is the number of steps that a statement must wait for, one after another. Nothing has
/// an earlier round than what it depends on, so a stable sort is safe.
void sort_stretch(std::span<Statement> stretch, bool (*is_step)(const Statement&), int shortest_chain) {
  std::unordered_map<const BufferInfo*, std::vector<Touch>> memory;  // All buffers that may alias count as null.
  std::unordered_map<int, int> ready;                                // By the value's id.
  std::multimap<int, Statement*> by_round;
  bool has_chain = false;
  for (Statement& statement : stretch) {
    int round = 0;
    const auto wait_for_memory = [&](Access& access) {
      std::vector<Touch>& earlier = memory[access.buffer->may_alias ? nullptr : access.buffer.get()];
      const auto* store = std::get_if<Store>(&statement);
      Touch touch{&access, (store ? store->value : std::get<Define>(statement).value).type.lanes, store != nullptr};
      for (const Touch& other : earlier) {
        if (other.round > round && (other.writes || touch.writes) && touch.may_meet(other)) round = other.round;
      }
      touch.round = round;
      earlier.push_back(touch);
    };
    visit_parts(statement, {.value = [&](Value& value) { round = std::max(round, ready[value.id]); }});
    visit_parts(statement, {.access = wait_for_memory});
    const bool takes_a_round = is_step(statement);
    if (const auto* define = std::get_if<Define>(&statement))
      ready[define->value.id] = takes_a_round ? round + 1 : round;
    has_chain |= takes_a_round && round + 1 >= shortest_chain;
    by_round.emplace(round, &statement);
  }
  if (!has_chain) return;
  Body sorted;
  for (const auto& [round, statement] : by_round) sorted.push_back(std::move(*statement));
  std::ranges::move(sorted, stretch.begin());
}

void interleave(Body& body, bool (*is_step)(const Statement&), int shortest_chain) {
  for (Statement& statement : body)
    for_each_body(statement, [&](Body& inner) { interleave(inner, is_step, shortest_chain); });
  for (auto start = body.begin(); start != body.end();) {
    const auto end = std::find_if_not(start, body.end(), can_move);
    if (end - start <= longest_stretch) sort_stretch({start, end}, is_step, shortest_chain);
    start = std::find_if(end, body.end(), can_move);
  }
}

}  // namespace

void interleave_chains(Body& body) {
  interleave(body, [](const Statement& statement) { return polynomial_in(statement) != nullptr; }, 2);
}

void interleave_operations(Body& body) {
  const auto is_arithmetic = [](const Statement& statement) {
    const auto* define = std::get_if<Define>(&statement);
    return define && std::holds_alternative<Apply>(define->computation) && define->value.type.lanes > 1;
  };
  interleave(body, is_arithmetic, 10);
}

}  // namespace tenloom::loops
