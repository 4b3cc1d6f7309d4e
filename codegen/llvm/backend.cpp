#include "codegen/llvm/backend.hpp"

#include <algorithm>
#include <map>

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
#include "codegen/llvm/machine.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/parallel.hpp"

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

/// In statements: what LLVM spends on a function however short, and the most that it takes in one module.
constexpr std::int64_t function_cost = 40;
constexpr std::int64_t module_cost = 4000;

std::int64_t count_statements(const Body& body) {
  std::int64_t count = std::ssize(body);
  for (const Statement& statement : body) {
    if (const auto* loop = std::get_if<For>(&statement)) count += 8 + count_statements(loop->body);
    if (const auto* branch = std::get_if<If>(&statement))
      count += 4 + count_statements(branch->then) + count_statements(branch->otherwise);
  }
  return count;
}

/// Deals the procedures into parts that take about as long as one another, the longest first.
std::vector<std::vector<int>> make_parts(const Program& program) {
  std::vector<std::pair<std::int64_t, int>> costs;
  std::int64_t total = 0;
  for (const Procedure& procedure : program.procedures)
    total += costs.emplace_back(function_cost + count_statements(procedure.body), static_cast<int>(costs.size())).first;
  std::ranges::sort(costs, std::greater());
  const std::int64_t rounds = 1 + total / (module_cost * parallel_workers());
  std::vector<std::vector<int>> parts(std::min(std::ssize(costs), rounds * parallel_workers()));
  std::multimap<std::int64_t, std::size_t> by_load;
  for (std::size_t part = 0; part < parts.size(); ++part) by_load.emplace(0, part);
  for (const auto& [cost, position] : costs) {
    auto lightest = by_load.extract(by_load.begin());
    parts[lightest.mapped()].push_back(position);
    lightest.key() += cost;
    by_load.insert(std::move(lightest));
  }
  return parts;
}

}  // namespace

std::vector<std::string> compile_objects(const Program& program) {
  const std::vector<std::vector<int>> parts = make_parts(program);
  std::vector<std::string> objects(parts.size());
  for_each_in_parallel(std::ssize(parts), [&](std::int64_t part) {
    const ForkGuard guard;
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    llvm::Module module(identifier(program.signature.name), context);
    Machine machine(*program.target);
    machine.describe(module);
    emit_part(program, parts[part], module);
    if (debug_build) verify(module);
    objects[part] = machine.compile(module);
  });
  return objects;
}

std::string print_llvm(std::span<const Program> programs, int threads) {
  const ForkGuard guard;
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
