#include <set>
#include <unordered_map>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

constexpr std::size_t longest_entry = 256;

/// Makes a procedure of some of the entry's calls, and gives the call of that. Scratch is found anew from its offset.
Invoke outline(Body calls, const std::unordered_map<Buffer, Index>& offsets, Program& program) {
  Procedure part{.name = "calls"};
  std::unordered_set<Buffer> seen;
  for (Statement& call : calls) {
    for_each_buffer(call, [&](Buffer& buffer) {
      if (!seen.insert(buffer).second) return;
      if (const auto offset = offsets.find(buffer); offset != offsets.end())
        part.body.emplace_back(Allocate{buffer, offset->second});
      else
        part.buffers.push_back(buffer);
    });
    part.body.push_back(std::move(call));
  }
  std::set<Var> variables;
  for (Statement& statement : part.body) {
    visit_parts(statement, {.index = [&](Index& index) {
                  for (const Var& var : variables_of(index)) variables.insert(var);
                }});
  }
  part.variables = {variables.begin(), variables.end()};
  Invoke invoke{static_cast<int>(program.procedures.size()), part.buffers, {variables.begin(), variables.end()}};
  program.procedures.push_back(std::move(part));
  return invoke;
}

}  // namespace

void split_entry(Program& program) {
  if (program.procedures.back().body.size() <= 2 * longest_entry) return;
  Procedure entry = std::move(program.procedures.back());
  program.procedures.pop_back();
  std::unordered_map<Buffer, Index> offsets;
  Body calls;
  const auto flush = [&] { entry.body.emplace_back(outline(std::exchange(calls, {}), offsets, program)); };
  for (Statement& statement : std::exchange(entry.body, {})) {
    const auto* allocate = std::get_if<Allocate>(&statement);
    if (allocate && allocate->buffer->storage == Storage::scratch)
      offsets.emplace(allocate->buffer, allocate->offset);
    else if (std::holds_alternative<Invoke>(statement) || std::holds_alternative<RoutineCall>(statement))
      calls.push_back(std::move(statement));
    else
      entry.body.push_back(std::move(statement));
    if (calls.size() == longest_entry) flush();
  }
  flush();
  program.procedures.push_back(std::move(entry));
}

}  // namespace tenloom::loops
