#include "codegen/compile.hpp"

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/cpp/print.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/llvm/link.hpp"
#include "codegen/lowering/lower.hpp"
#include "codegen/passes/passes.hpp"
#include "runtime/files.hpp"
#include "runtime/toolchain.hpp"
#include "schedules/automatic/automatic.hpp"
#include "schedules/text.hpp"

namespace tenloom::loops {

Program compile(const tenloom::Program& source, const Target& target, bool is_strict, Stopwatch& watch) {
  const Schedule schedule = whole_schedule(source, target, is_strict);
  watch.end("schedule");
  Lowered lowered = lower(schedule.plan(), target);
  watch.end("lower");
  run_passes(lowered.program, lowered.facts, watch);
  return std::move(lowered.program);
}

Program compile(const tenloom::Program& source, const Target& target, bool is_strict) {
  Stopwatch unread;
  Program program = compile(source, target, is_strict, unread);
  program.definition = outline_text(source);
  return program;
}

const Target& runnable_target(const Options& options) {
  const Target& target = target_named(options.target);
  if (!runs_here(target)) {
    throw Error(fmt::format("this CPU cannot run target {}", target.name),
                "use the target native, or emit code for another machine");
  }
  if (options.threads < 0) throw Error(fmt::format("cannot run on {} threads", options.threads));
  return target;
}

Binary make_binary(Program program, Backend backend) {
  Binary binary;
  if (backend == Backend::llvm) {
    split_entry(program);
    binary.files = compile_objects(program);
  } else {
    const TemporaryFolder folder;
    binary.files.push_back(read_file(compile_library(print_in_process(program), folder.path())));
  }
  for (const Buffer& buffer : program.procedures.back().buffers) {
    if (buffer->data) binary.constants.push_back(*buffer->data);
  }
  binary.signature = std::move(program.signature);
  return binary;
}

Compiled load(const Binary& binary, const Options& options) {
  Compiled compiled{.signature = binary.signature, .constants = binary.constants, .threads = options.threads};
  if (options.backend == Backend::llvm) {
    compiled.code = link(binary.files, runnable_target(options));
  } else {
    const TemporaryFolder folder;
    write_file(folder.path() / "kernel.so", {binary.files.at(0)});
    compiled.code = load_library(folder.path() / "kernel.so", std::string(cpp_entry_symbol));
  }
  return compiled;
}

}  // namespace tenloom::loops
