#include "codegen/passes/passes.hpp"

#include "runtime/parallel.hpp"

namespace tenloom::loops {

void run_passes(Program& program, const Facts& known, Stopwatch& watch) {
  const Target& target = *program.target;
  const auto on_each_stage = [&](const char* name, const std::function<void(Body&, const Facts&)>& pass) {
    for_each_in_parallel(std::ssize(program.procedures) - 1,
                         [&](std::int64_t i) { pass(program.procedures[i].body, Facts(known)); });
    watch.end(name);
  };
  const auto on_each_procedure = [&](const char* name, const std::function<void(Procedure&)>& pass) {
    for_each_in_parallel(std::ssize(program.procedures), [&](std::int64_t i) { pass(program.procedures[i]); });
    watch.end(name);
  };

  on_each_stage("expand operations", [&](Body& body, const Facts& facts) {
    remove_dead_code(body);
    choose_lanes(body, target);
    body = expand_operations(body, facts);
  });
  on_each_stage("peel loops", [&](Body& body, const Facts& facts) { body = peel_loops(body, facts); });
  on_each_stage("unroll and vectorise", [&](Body& body, const Facts& facts) {
    flatten_accesses(body);
    body = unroll_and_vectorize(body, facts, target);
  });
  on_each_stage("combine lanes", [&](Body& body, const Facts& facts) {
    body = combine_lanes(std::move(body), facts);
    remove_dead_code(body);
  });
  on_each_stage("expand math", [&](Body& body, const Facts& facts) {
    body = expand_math(std::move(body), facts, target);
    mark_streams(body, facts);
  });
  outline_parallel_loops(program);
  pass_buffers(program);
  plan_memory(program, known);
  pass_variables(program);
  watch.end("plan memory");
  on_each_procedure("hoist index terms", [&](Procedure& procedure) {
    promote_to_variables(procedure.body);
    hoist_index_terms(procedure, known);
    remove_dead_code(procedure.body);
  });
  merge_procedures(program);
  watch.end("merge procedures");
}

}  // namespace tenloom::loops
