#include "codegen/passes/passes.hpp"

#include "runtime/parallel.hpp"

namespace tenloom::loops {

namespace {

void on_each_stage(Program& program, const Facts& known, const std::function<void(Body&, const Facts&)>& pass) {
  for_each_in_parallel(std::ssize(program.procedures) - 1,
                       [&](std::int64_t i) { pass(program.procedures[i].body, Facts(known)); });
}

}  // namespace

void vectorize_stages(Program& program, const Facts& known, Arithmetic arithmetic, Stopwatch& watch) {
  const Target& target = *program.target;
  on_each_stage(program, known, [&](Body& body, const Facts& facts) {
    remove_dead_code(body);
    choose_lanes(body, target);
    if (arithmetic == Arithmetic::expanded) body = expand_operations(body, facts);
  });
  watch.end("expand operations");
  on_each_stage(program, known, [&](Body& body, const Facts& facts) { body = peel_loops(body, facts); });
  watch.end("peel loops");
  on_each_stage(program, known, [&](Body& body, const Facts& facts) {
    flatten_accesses(body);
    body = unroll_and_vectorize(body, facts, target);
  });
  watch.end("unroll and vectorise");
  on_each_stage(program, known, [&](Body& body, const Facts& facts) {
    body = combine_lanes(std::move(body), facts);
    remove_dead_code(body);
  });
  watch.end("combine lanes");
}

void run_passes(Program& program, const Facts& known, Stopwatch& watch) {
  vectorize_stages(program, known, Arithmetic::expanded, watch);
  on_each_stage(program, known, [&](Body& body, const Facts& facts) {
    body = expand_math(std::move(body), facts, *program.target);
    mark_streams(body, facts);
  });
  watch.end("expand math");
  outline_parallel_loops(program);
  pass_buffers(program);
  for_each_in_parallel(std::ssize(program.procedures),
                       [&](std::int64_t i) { promote_to_variables(program.procedures[i].body); });
  limit_stack(program);
  plan_memory(program, known);
  pass_variables(program);
  watch.end("plan memory");
  for_each_in_parallel(std::ssize(program.procedures), [&](std::int64_t i) {
    Procedure& procedure = program.procedures[i];
    hoist_index_terms(procedure, known);
    remove_dead_code(procedure.body);
  });
  watch.end("hoist index terms");
  merge_procedures(program);
  watch.end("merge procedures");
}

}  // namespace tenloom::loops
