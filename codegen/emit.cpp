#include <tenloom/codegen/emit.hpp>

#include "codegen/compile.hpp"
#include "codegen/cpp/print.hpp"
#include "codegen/llvm/backend.hpp"

namespace tenloom {

std::string emit_cpp(const Module& module, const Options& options) {
  return print_cpp(loops::compile(module.back(), target_named(options.target)), loops::CppEntry::standalone);
}

std::string emit_llvm(const Module& module, const Options& options) {
  return print_llvm(loops::compile(module.back(), target_named(options.target)));
}

}  // namespace tenloom
