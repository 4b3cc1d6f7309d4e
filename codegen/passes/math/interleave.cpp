#include "codegen/passes/math/interleave.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "codegen/passes/math/expand.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

bool can_move(const Statement& statement) {
  return std::holds_alternative<Define>(statement) || std::holds_alternative<Store>(statement);
}

/// Sorts by round, which is the number of math functions that a statement must wait for, one after another. Nothing has
/// an earlier round than what it depends on, so a stable sort is safe.
void sort_stretch(std::span<Statement> stretch) {
  struct Uses {
    int written = 0;
    int touched = 0;
  };
  std::unordered_map<const BufferInfo*, Uses> memory;  // All buffers that may alias count as null.
  std::unordered_map<int, int> ready;                  // By the value's id.
  std::multimap<int, Statement*> by_round;
  bool has_chain = false;
  for (Statement& statement : stretch) {
    int round = 0;
    const auto wait_for_memory = [&](Access& access) {
      Uses& uses = memory[access.buffer->may_alias ? nullptr : access.buffer.get()];
      const bool writes = std::holds_alternative<Store>(statement);
      round = std::max(round, writes ? uses.touched : uses.written);
      uses = {writes ? round : uses.written, std::max(uses.touched, round)};
    };
    visit_parts(statement, {.value = [&](Value& value) { round = std::max(round, ready[value.id]); }});
    visit_parts(statement, {.access = wait_for_memory});
    const bool is_function = polynomial_in(statement) != nullptr;
    if (const auto* define = std::get_if<Define>(&statement)) ready[define->value.id] = is_function ? round + 1 : round;
    has_chain |= is_function && round > 0;
    by_round.emplace(round, &statement);
  }
  if (!has_chain) return;
  Body sorted;
  for (const auto& [round, statement] : by_round) sorted.push_back(std::move(*statement));
  std::ranges::move(sorted, stretch.begin());
}

}  // namespace

void interleave_chains(Body& body) {
  for (Statement& statement : body) for_each_body(statement, interleave_chains);
  for (auto start = body.begin(); start != body.end();) {
    const auto end = std::find_if_not(start, body.end(), can_move);
    sort_stretch({start, end});
    start = std::find_if(end, body.end(), can_move);
  }
}

}  // namespace tenloom::loops
