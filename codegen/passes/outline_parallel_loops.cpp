#include "codegen/passes/passes.hpp"
#include "codegen/walk.hpp"

namespace tenloom::loops {
namespace {

Procedure make_task(For loop, const std::string& stage) {
  const Procedure::Share share{Var("begin"), Var("end"), Var("worker")};
  loop.range = {loop.range.begin + share.begin, loop.range.begin + share.end};
  Procedure task{.name = stage + "_task", .share = share};
  task.body.emplace_back(std::move(loop));
  for_each_statement(task.body, [](Statement& statement) {
    if (auto* inner = std::get_if<For>(&statement)) inner->kind = LoopKind::serial;
  });
  return task;
}

}  // namespace

void outline_parallel_loops(Program& program) {
  std::vector<Procedure> stages = std::move(program.procedures);
  Procedure entry = std::move(stages.back());
  std::vector<Procedure>& procedures = program.procedures = {};
  for (Statement& step : entry.body) {
    auto* invoke = std::get_if<Invoke>(&step);
    if (!invoke) continue;
    Procedure& stage = stages[invoke->procedure];
    for_each_statement(stage.body, [&](Statement& statement) {
      auto* loop = std::get_if<For>(&statement);
      if (!loop || loop->kind != LoopKind::parallel) return;
      Invoke launch{.procedure = static_cast<int>(procedures.size()), .count = loop->range.extent()};
      procedures.push_back(make_task(std::move(*loop), stage.name));
      statement = std::move(launch);
    });
    if (stage.body.size() == 1 && std::holds_alternative<Invoke>(stage.body[0])) {
      step = std::move(stage.body[0]);
    } else {
      invoke->procedure = static_cast<int>(procedures.size());
      procedures.push_back(std::move(stage));
    }
  }
  procedures.push_back(std::move(entry));
}

}  // namespace tenloom::loops
