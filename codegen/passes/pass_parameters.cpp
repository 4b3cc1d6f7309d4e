// Procedures come before those that invoke them, so one sweep in order suffices for each kind of parameter.

#include <set>
#include <unordered_set>

#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {

void pass_buffers(Program& program) {
  for (Procedure& procedure : program.procedures) {
    // The entry starts with the caller's buffers, so all that it gains are the constants.
    std::unordered_set<Buffer> known(procedure.buffers.begin(), procedure.buffers.end());
    for_each_statement(procedure.body, [&](Statement& statement) {
      if (const auto* allocate = std::get_if<Allocate>(&statement)) known.insert(allocate->buffer);
      if (auto* invoke = std::get_if<Invoke>(&statement))
        invoke->buffers = program.procedures[invoke->procedure].buffers;
      for_each_buffer(statement, [&](Buffer& buffer) {
        if (known.insert(buffer).second) procedure.buffers.push_back(buffer);
      });
    });
  }
}

void pass_variables(Program& program) {
  for (Procedure& procedure : program.procedures) {
    std::set<Var> known(procedure.variables.begin(), procedure.variables.end());
    if (procedure.share) known.insert({procedure.share->begin, procedure.share->end, procedure.share->worker});
    for_each_statement(procedure.body, [&](Statement& statement) {
      if (const auto* loop = std::get_if<For>(&statement)) known.insert(loop->var);
      if (const auto* let = std::get_if<Let>(&statement)) known.insert(let->var);
      if (auto* invoke = std::get_if<Invoke>(&statement)) {
        const std::vector<Var>& wanted = program.procedures[invoke->procedure].variables;
        invoke->arguments = {wanted.begin(), wanted.end()};
      }
      visit_parts(statement, {.index = [&](Index& index) {
                    for (const Var& var : variables_of(index)) {
                      if (known.insert(var).second) procedure.variables.push_back(var);
                    }
                  }});
    });
  }
}

}  // namespace tenloom::loops
