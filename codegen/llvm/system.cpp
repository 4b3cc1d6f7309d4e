#include "codegen/llvm/system.hpp"

#include <bit>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/xxhash.h>
#include <llvm/TargetParser/Host.h>

namespace tenloom::loops {
namespace {

llvm::StringRef host_name() {
  static const llvm::StringRef name = llvm::sys::getHostCPUName();
  return name;
}

}  // namespace

Digest digest_of(std::string_view bytes) {
  return std::bit_cast<Digest>(llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes)));
}

std::string describe_llvm() { return fmt::format("{} {}", LLVM_VERSION_STRING, host_name().str()); }

const void* address_in_llvm() { return reinterpret_cast<const void*>(&llvm::sys::getHostCPUName); }

std::string find_program(const std::string& name) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  return path ? *path : "";
}

}  // namespace tenloom::loops
