#include "codegen/cpp/entry.hpp"
#include "codegen/cpp/print.hpp"
#include "codegen/cpp/procedures.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {

EntryText in_process_entry(const Program& program, std::string_view function) {
  const Procedure& entry = program.procedures.back();
  Writer support;
  support.open(fmt::format("void unpack_and_call({})", packed_parameters(entry)));
  support.line("{};", unpacking_call(function, entry));
  support.close();

  // This file's Call is in the unnamed namespace, and a function with it in its type would not be exported.
  Writer exported;
  exported.open(fmt::format("extern \"C\" void {}(void* call, void* const* buffers, const int64_t* dimensions)",
                            cpp_entry_symbol));
  exported.line("{0}::unpack_and_call(static_cast<{0}::Call*>(call), buffers, dimensions);", inner_namespace);
  exported.close();
  return {.documentation = "The entry point checks nothing: it is for a tenloom::Kernel to call.",
          .support = support.text(),
          .exported = exported.text()};
}

}  // namespace tenloom::loops::cpp
