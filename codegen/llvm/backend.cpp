#include "codegen/llvm/backend.hpp"

#include <fmt/core.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>

#include <tenloom/runtime/error.hpp>

#include "codegen/cpp/names.hpp"
#include "codegen/llvm/emit_module.hpp"
#include "codegen/llvm/entry_points.hpp"
#include "codegen/llvm/frame.hpp"
#include "codegen/llvm/link.hpp"
#include "codegen/llvm/machine.hpp"

namespace tenloom::loops {
namespace {

#ifdef NDEBUG
constexpr bool debug_build = false;
#else
constexpr bool debug_build = true;
#endif

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw Error(fmt::format("internal error: the LLVM IR of {} is invalid: {}", module.getName().str(), problems));
  }
}

}  // namespace

Code jit_llvm(const Program& program) {
  const Target& target = *program.target;
  if (!runs_here(target)) {
    throw Error(fmt::format("cannot run {}: this CPU does not support target {}", program.signature.name, target.name),
                "use the target native");
  }
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module(identifier(program.signature.name), context);
  Machine machine(target);
  machine.describe(module);
  // ORC keeps every symbol name that it has seen, so all kernels use the same one.
  const std::string entry = "tenloom_entry";
  const Imports imports = emit_module(program, entry, module);
  if (debug_build) verify(module);
  return link(machine.compile(module), entry, imports);
}

std::string print_llvm(std::span<const Program> programs, int threads) {
  llvm::LLVMContext context;
  llvm::Module module(identifier(programs.back().signature.name), context);
  Machine machine(*programs.back().target);
  machine.describe(module);
  const auto entry_symbol = [](const Program& program) {
    return "entry." + cpp::exported_name(program.signature.name);
  };
  for (const Program& program : programs) emit_module(program, entry_symbol(program), module);
  verify(module);
  machine.optimize(module);

  // These come last so as not to be marked with the target's features: any CPU must get as far as the error code.
  for (const Program& program : programs) {
    llvm::Function& entry = *module.getFunction(entry_symbol(program));
    entry.setLinkage(llvm::Function::InternalLinkage);
    add_entry_points(program, entry, threads);
  }
  verify(module);

  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

}  // namespace tenloom::loops
