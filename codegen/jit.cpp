#include <tenloom/codegen/jit.hpp>

#include "codegen/as_build.hpp"
#include "codegen/cache/cache.hpp"
#include "codegen/compile.hpp"
#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/print_loops.hpp"
#include "runtime/embedded/cpus.hpp"
#include "schedules/automatic/automatic.hpp"

namespace tenloom {
namespace {

std::string print_loops(const Program& program, const Options& options) {
  const Target& target = target_named(options.target);
  loops::Program lowered = loops::lower(whole_schedule(program, target, options.strict).plan(), target).program;
  std::string text;
  for (const loops::Statement& statement : lowered.procedures.back().body) {
    const auto* invoke = std::get_if<loops::Invoke>(&statement);
    if (invoke) loops::remove_dead_code(lowered.procedures[invoke->procedure].body);
    text += to_string(invoke ? lowered.procedures[invoke->procedure].body : loops::Body{statement});
  }
  return text;
}

}  // namespace

Options resolved(Options options) {
  options.target = target_named(options.target).name;
  if (options.threads == 0) options.threads = embedded::default_workers();
  return options;
}

Schedule auto_schedule(const Function& function, const Options& options) {
  return loops::as_build(
      options, [&] { return schedule_automatically(function, target_named(options.target), options.strict); });
}

Kernel jit(const Program& program, const Options& options) {
  const Target& target = loops::runnable_target(options);
  const auto build = [&] {
    loops::Stopwatch unread;
    return loops::make_binary(loops::compile(program, target, options.strict, unread), options.backend);
  };
  return loops::as_build(options, [&] {
    return Kernel(options.cache ? loops::find_or_build(program, options, build) : loops::load(build(), options));
  });
}

std::string emit_loops(const Program& program, const Options& options) {
  return loops::as_build(options, [&] { return print_loops(program, options); });
}

}  // namespace tenloom
