#include <tenloom/runtime/load_kernel.hpp>

#include <algorithm>
#include <span>
#include <vector>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/compiled.hpp"
#include "runtime/embedded/exports.hpp"
#include "runtime/shared_library.hpp"
#include "runtime/signature_text.hpp"

namespace tenloom {
namespace {

using embedded::ExportedKernel;
using embedded::ExportedLibrary;

const ExportedLibrary& exports_of(const SharedLibrary& library) {
  const auto describe = reinterpret_cast<const void* (*)()>(library.find("tenloom_library"));
  if (describe == nullptr) throw Error("it is not a library that Tenloom emitted");
  const auto& exports = *static_cast<const ExportedLibrary*>(describe());
  if (exports.format != embedded::library_format) {
    throw Error(fmt::format("it has format version {}, and the newest that this release reads is {}", exports.format,
                            embedded::library_format),
                "use a newer Tenloom, or emit the library again with this one");
  }
  if (exports.constants_match != nullptr && !exports.constants_match()) {
    throw Error("it was built with a file of constants that is not its source's own",
                "emit the source again, and rebuild the library");
  }
  return exports;
}

Compiled choose_kernel(const SharedLibrary& library, std::string_view function_name) {
  const ExportedLibrary& exports = exports_of(library);
  const std::span<const ExportedKernel> kernels(exports.kernels, exports.kernel_count);
  const std::string wanted =
      function_name.empty() ? decode_signature(kernels.back().signature).name : std::string(function_name);

  std::vector<std::string> functions;
  std::vector<std::string_view> targets;
  for (const ExportedKernel& kernel : kernels) {
    Signature signature = decode_signature(kernel.signature);
    if (functions.empty() || functions.back() != signature.name) functions.push_back(signature.name);
    if (signature.name != wanted) continue;
    if (kernel.runs_here == nullptr || kernel.runs_here()) {
      return {.signature = std::move(signature),
              .code = {kernel.entry, library.owner()},
              .threads = static_cast<int>(exports.threads)};
    }
    targets.emplace_back(kernel.target);
  }
  if (targets.empty()) {
    throw Error(fmt::format("it has no function named {}", wanted),
                fmt::format("there are: {}", fmt::join(functions, ", ")));
  }
  throw Error(fmt::format("this CPU runs none of its targets ({})", fmt::join(targets, ", ")),
              "emit it with generic among the targets");
}

}  // namespace

Kernel load_kernel(const std::filesystem::path& path, std::string_view function_name) {
  const SharedLibrary library(path);
  try {
    return Kernel(choose_kernel(library, function_name));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load {}: {}", path.string(), error.message()), error.help());
  }
}

}  // namespace tenloom
