#include <tenloom/codegen/jit.hpp>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/compile.hpp"
#include "codegen/cpp/print.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/print_loops.hpp"
#include "runtime/toolchain.hpp"
#include "schedules/automatic/automatic.hpp"

namespace tenloom {

Schedule auto_schedule(const Function& function, const Options& options) {
  return schedule_automatically(function, target_named(options.target), options.strict);
}

const Target& loops::runnable_target(const Options& options) {
  const Target& target = target_named(options.target);
  if (!runs_here(target)) {
    throw Error(fmt::format("this CPU cannot run target {}", target.name),
                "use the target native, or emit code for another machine");
  }
  if (options.threads < 0) throw Error(fmt::format("cannot run on {} threads", options.threads));
  return target;
}

Kernel loops::make_kernel(Program lowered, const Options& options) {
  Compiled compiled{.threads = options.threads};
  compiled.code = options.backend == Backend::llvm
                      ? loops::jit_llvm(lowered)
                      : compile_and_load(print_in_process(lowered), std::string(loops::cpp_entry_symbol));
  for (const loops::Buffer& buffer : lowered.procedures.back().buffers) {
    if (buffer->data) compiled.constants.push_back(*buffer->data);
  }
  compiled.signature = std::move(lowered.signature);
  return Kernel(std::move(compiled));
}

Kernel jit(const Program& program, const Options& options) {
  return loops::make_kernel(loops::compile(program, loops::runnable_target(options), options.strict), options);
}

std::string emit_loops(const Program& program, const Options& options) {
  const Target& target = target_named(options.target);
  loops::Program lowered = loops::lower(loops::whole_schedule(program, target, options.strict).plan(), target).program;
  std::string text;
  for (const loops::Statement& statement : lowered.procedures.back().body) {
    const auto* invoke = std::get_if<loops::Invoke>(&statement);
    if (invoke) loops::remove_dead_code(lowered.procedures[invoke->procedure].body);
    text += to_string(invoke ? lowered.procedures[invoke->procedure].body : loops::Body{statement});
  }
  return text;
}

}  // namespace tenloom
