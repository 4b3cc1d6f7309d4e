#include <tenloom/codegen/jit.hpp>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/cpp/print.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "codegen/print_loops.hpp"
#include "runtime/toolchain.hpp"
#include "schedules/automatic/automatic.hpp"

namespace tenloom {
namespace {

loops::Program compile(const Schedule& schedule, const Target& target) {
  loops::Lowered lowered = loops::lower(schedule, target);
  loops::run_passes(lowered.program, lowered.facts);
  return std::move(lowered.program);
}

}  // namespace

Schedule auto_schedule(const Function& function, const Options& options) {
  return schedule_automatically(function, target_named(options.target));
}

Kernel jit(const Schedule& schedule, const Options& options) {
  const Target& target = target_named(options.target);
  if (!runs_here(target)) {
    throw Error(fmt::format("this CPU cannot run target {}", target.name),
                "use the target native, or emit code for another machine");
  }
  if (options.threads < 0) throw Error(fmt::format("cannot run on {} threads", options.threads));
  loops::Program program = compile(schedule, target);
  Compiled compiled{.threads = options.threads};
  compiled.code = options.backend == Backend::llvm ? loops::jit_llvm(program)
                                                   : compile_and_load(print_cpp(program, loops::CppEntry::in_process),
                                                                      std::string(loops::cpp_entry_symbol));
  for (const loops::Buffer& buffer : program.procedures.back().buffers) {
    if (buffer->data) compiled.constants.push_back(*buffer->data);
  }
  compiled.signature = std::move(program.signature);
  return Kernel(std::move(compiled));
}

std::string emit_cpp(const Schedule& schedule, const Options& options) {
  return print_cpp(compile(schedule, target_named(options.target)), loops::CppEntry::standalone);
}

std::string emit_llvm(const Schedule& schedule, const Options& options) {
  return print_llvm(compile(schedule, target_named(options.target)));
}

std::string emit_loops(const Schedule& schedule, const Options& options) {
  loops::Program program = loops::lower(schedule, target_named(options.target)).program;
  for (loops::Procedure& procedure : program.procedures) loops::remove_dead_code(procedure.body);
  return to_string(program);
}

Kernel jit(const Function& function, const Options& options) { return jit(auto_schedule(function, options), options); }

std::string emit_cpp(const Function& function, const Options& options) {
  return emit_cpp(auto_schedule(function, options), options);
}

std::string emit_llvm(const Function& function, const Options& options) {
  return emit_llvm(auto_schedule(function, options), options);
}

std::string emit_loops(const Function& function, const Options& options) {
  return emit_loops(auto_schedule(function, options), options);
}

}  // namespace tenloom
