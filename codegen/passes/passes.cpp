#include "codegen/passes/passes.hpp"

namespace tenloom::loops {

void run_passes(Program& program, const Facts& facts) {
  for (Procedure& stage : std::span(program.procedures).first(program.procedures.size() - 1)) {
    Body& body = stage.body;
    remove_dead_code(body);
    choose_lanes(body, *program.target);
    body = expand_operations(body, facts);
    body = peel_loops(body, facts);
    flatten_accesses(body);
    body = unroll_and_vectorize(body, facts, *program.target);
    body = combine_lanes(std::move(body), facts);
    remove_dead_code(body);
    body = expand_math(std::move(body), facts, *program.target);
    mark_streams(body, facts);
  }
  outline_parallel_loops(program);
  pass_buffers(program);
  plan_memory(program, facts);
  pass_variables(program);
  for (Procedure& procedure : program.procedures) {
    promote_to_variables(procedure.body);
    hoist_index_terms(procedure, facts);
    remove_dead_code(procedure.body);
  }
}

}  // namespace tenloom::loops
