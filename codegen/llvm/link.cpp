#include "codegen/llvm/link.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include <fmt/core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/fork_guard.hpp"

namespace tenloom::loops {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error) throw Error(fmt::format("cannot load a compiled kernel: {}", llvm::toString(std::move(error))));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

/// ORC does its own locking, and with this executor it works on its callers' threads and starts none.
struct Jit {
  orc::ExecutionSession session{checked(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer linker{session};
  std::atomic<std::uint64_t> libraries_made = 0;
};

/// Never destroyed, because kernels may be running or be released while the process exits.
Jit& jit() {
  static Jit& instance = *new Jit;
  return instance;
}

void remove_library(orc::JITDylib* library) {
  const ForkGuard guard;
  // A failure to unmap only leaks, and a destructor has no one to tell.
  llvm::consumeError(jit().session.removeJITDylib(*library));
}

/// A symbol table for one kernel, which takes the kernel's memory with it when it dies.
std::shared_ptr<orc::JITDylib> make_library() {
  orc::JITDylib& library = jit().session.createBareJITDylib(fmt::format("kernel {}", jit().libraries_made++));
  return {&library, remove_library};
}

void* resolve(const std::string& symbol, const Target& target) {
  if (symbol == record_fault_symbol) return reinterpret_cast<void*>(&embedded::record_fault);
  for (const Routine routine : {Routine::tile, Routine::pack_patches, Routine::read_clock}) {
    for (const DType element : {f32, f64, i32, i64}) {
      if (symbol == symbol_of(routine, element, target)) return address_of(routine, element, target);
    }
  }
  if (void* address = dlsym(RTLD_DEFAULT, symbol.c_str())) return address;
  throw Error(fmt::format("cannot load a compiled kernel: the C library has no function {}", symbol));
}

}  // namespace

std::string symbol_of(Routine routine, DType element, const Target& target) {
  return fmt::format("tenloom_{}_{}_{}", info(routine).name, name_of(element), target.name);
}

Code link(std::span<const std::string> objects, const Target& target) {
  const ForkGuard guard;
  orc::ExecutionSession& session = jit().session;
  const std::shared_ptr<orc::JITDylib> library = make_library();
  // An object knows better than its module what is needed: without the instruction, `floor` becomes a call.
  orc::SymbolMap externals;
  for (const std::string& object : objects) {
    auto graph = checked(llvm::jitlink::createLinkGraphFromObject({object, "kernel"}));
    for (const llvm::jitlink::Symbol* symbol : graph->external_symbols()) {
      if (symbol->getName().starts_with(own_prefix)) continue;
      const auto address = orc::ExecutorAddr::fromPtr(resolve(symbol->getName().str(), target));
      externals[session.intern(symbol->getName())] = {address, llvm::JITSymbolFlags::Exported};
    }
    check(jit().linker.add(*library, std::move(graph)));
  }
  if (!externals.empty()) check(library->define(orc::absoluteSymbols(std::move(externals))));
  const orc::ExecutorAddr address = checked(session.lookup({library.get()}, entry_symbol)).getAddress();
  return {.entry = address.toPtr<embedded::Entry>(), .owner = library};
}

}  // namespace tenloom::loops
