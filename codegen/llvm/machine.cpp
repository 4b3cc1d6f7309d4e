#include "codegen/llvm/machine.hpp"

#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include <tenloom/runtime/error.hpp>

namespace tenloom::loops {
namespace {

void register_x86() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
}

void register_aarch64() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

/// Registers the back end on first use, so that a process pays only for the architecture it compiles for.
const llvm::Target& back_end(const llvm::Triple& triple) {
  static std::mutex registry_mutex;  // LLVM's registry has no lock.
  static std::once_flag x86;
  static std::once_flag aarch64;
  const std::scoped_lock lock(registry_mutex);
  std::call_once(triple.isX86() ? x86 : aarch64, triple.isX86() ? register_x86 : register_aarch64);
  std::string problem;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple.str(), problem);
  if (found == nullptr) throw Error(fmt::format("LLVM cannot generate code for {}: {}", triple.str(), problem));
  return *found;
}

std::unique_ptr<llvm::TargetMachine> make_target_machine(const Target& target) {
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (!target.architecture.empty()) triple.setArchName(target.architecture);

  llvm::SmallVector<llvm::StringRef> names;
  llvm::StringRef(target.features).split(names, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  std::vector<std::string> features;
  for (const llvm::StringRef name : names) features.push_back(fmt::format("+{}", name.str()));

  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  // The CPU is the architecture's baseline, since naming a real one would bring in all of its features.
  return std::unique_ptr<llvm::TargetMachine>(back_end(triple).createTargetMachine(
      triple.str(), triple.isX86() ? "x86-64" : "generic", fmt::to_string(fmt::join(features, ",")), options,
      llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

void mark_functions(llvm::Module& module, const llvm::TargetMachine& machine, const Target& target) {
  static const llvm::StringRef host = llvm::sys::getHostCPUName();
  llvm::AttrBuilder attributes(module.getContext());
  attributes.addAttribute("target-cpu", machine.getTargetCPU());
  attributes.addAttribute("target-features", machine.getTargetFeatureString());
  if (runs_here(target)) attributes.addAttribute("tune-cpu", host);
  // Tuned for some CPUs, LLVM would otherwise cut 512-bit vectors in two.
  const std::string width = fmt::to_string(8 * target.vector_bytes);
  attributes.addAttribute("prefer-vector-width", width);
  attributes.addAttribute("min-legal-vector-width", width);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.addFnAttrs(attributes);
  }
}

/// The IR arrives vectorised, unrolled and with rotated loops, and instruction selection does its own combining. What
/// is left is to put variables in registers, share address arithmetic, and move invariants out of loops.
void add_ir_passes(llvm::legacy::PassManager& passes, const llvm::TargetMachine& machine) {
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createTypeBasedAAWrapperPass());
  passes.add(llvm::createPromoteMemoryToRegisterPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createLICMPass());
}

/// Passes on the code generator's passes, but for those that take a fifth of its time and gain nothing here: addresses
/// arrive with their invariant parts outermost, and the CPUs reorder instructions themselves.
class LeanPasses : public llvm::legacy::PassManagerBase {
 public:
  explicit LeanPasses(llvm::legacy::PassManager& passes) : passes_(passes) {}

  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    const llvm::StringRef name = info == nullptr ? "" : info->getPassArgument();
    if (name == "loop-reduce" || name == "canon-freeze" || name == "post-RA-sched")
      delete pass;
    else
      passes_.add(pass);
  }

 private:
  llvm::legacy::PassManager& passes_;
};

/// Runs `passes`. Left to itself, LLVM would print an error and end the process.
void run(llvm::legacy::PassManager& passes, llvm::Module& module) {
  const auto collect = [](const llvm::DiagnosticInfo* diagnostic, void* text) {
    if (diagnostic->getSeverity() != llvm::DS_Error) return;
    llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
    llvm::DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
  };
  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(collect, &errors);
  passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty()) throw Error(fmt::format("LLVM cannot compile {}: {}", module.getName().str(), errors));
}

}  // namespace

/// The passes are kept too, because setting them up takes as long as running them on a small kernel. They are the
/// legacy pass manager's, as LLVM's code generator has no other.
struct Machine::Generator {
  explicit Generator(const Target& target) : machine(make_target_machine(target)) {
    add_ir_passes(passes, *machine);
    LeanPasses lean(passes);
    if (machine->addPassesToEmitFile(lean, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
      throw Error(fmt::format("LLVM cannot write object files for target {}", target.name));
    }
  }

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream{object};
  llvm::legacy::PassManager passes;
};

class Machine::Pool {
 public:
  /// Never destroyed, because another thread may be compiling while the process exits.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  std::unique_ptr<Generator> take(const Target& target) {
    std::unique_lock lock(mutex_);
    if (auto idle = idle_.extract(key(target))) return std::move(idle.mapped());
    lock.unlock();
    return std::make_unique<Generator>(target);
  }

  void give_back(const Target& target, std::unique_ptr<Generator> generator) {
    const std::scoped_lock lock(mutex_);
    idle_.emplace(key(target), std::move(generator));
  }

 private:
  static std::string key(const Target& target) { return fmt::format("{} {}", target.architecture, target.features); }

  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<Generator>> idle_;
};

Machine::Machine(const Target& target) : target_(target), generator_(Pool::instance().take(target)) {}

Machine::~Machine() {
  if (generator_) Pool::instance().give_back(target_, std::move(generator_));
}

void Machine::describe(llvm::Module& module) const {
  module.setTargetTriple(generator_->machine->getTargetTriple().str());
  module.setDataLayout(generator_->machine->createDataLayout());
}

void Machine::optimize(llvm::Module& module) {
  mark_functions(module, *generator_->machine, target_);
  llvm::legacy::PassManager passes;
  add_ir_passes(passes, *generator_->machine);
  run(passes, module);
}

std::string Machine::compile(llvm::Module& module) {
  mark_functions(module, *generator_->machine, target_);
  generator_->object.clear();
  // LLVM does not clean up after std::bad_alloc, so passes that one has cut short must not be run or destroyed.
  Generator* const running = generator_.release();
  run(running->passes, module);
  generator_.reset(running);
  return std::string(generator_->object);
}

}  // namespace tenloom::loops
