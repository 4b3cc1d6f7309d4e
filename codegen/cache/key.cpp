#include "codegen/cache/key.hpp"

#include <fmt/format.h>
#include <link.h>

#include <cmath>
#include <cstring>
#include <filesystem>

#include "codegen/compile.hpp"
#include "edsl/graph.hpp"
#include "edsl/traverse.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/format.hpp"
#include "runtime/parallel.hpp"
#include "runtime/signature_text.hpp"
#include "runtime/toolchain.hpp"
#include "schedules/text.hpp"

namespace tenloom::loops {
namespace {

/// The notes of the library that holds `address`. Among them is its build ID, the linker's hash of its contents.
std::string notes_of_library(const void* address) {
  struct Search {
    std::uintptr_t address;
    std::string notes;
  } search{reinterpret_cast<std::uintptr_t>(address)};
  const auto look = [](dl_phdr_info* library, std::size_t /*size*/, void* state) {
    auto& [wanted, notes] = *static_cast<Search*>(state);
    bool holds_it = false;
    notes.clear();
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      holds_it |= segment.p_type == PT_LOAD && wanted - start < segment.p_memsz;
      if (segment.p_type == PT_NOTE)
        notes.append(reinterpret_cast<const char*>(start), segment.p_memsz);  // NOLINT(*-int-to-ptr)
    }
    return holds_it ? 1 : 0;
  };
  dl_iterate_phdr(look, &search);
  return search.notes;
}

const std::string& describe_build() {
  const ForkGuard guard;
  // A target's name is in the runtime's memory.
  static const std::string build = notes_of_library(reinterpret_cast<const void*>(&describe_build)) +
                                   notes_of_library(all_targets().data()) + notes_of_library(address_in_llvm()) +
                                   describe_llvm();
  return build;
}

/// Each word of the compiler's command, with when the program of that name last changed, if there is one.
std::string describe_cpp_compiler() {
  std::string text;
  for (const std::string& word : compiler_words()) {
    const std::string path = find_program(word);
    std::error_code ignored;
    text += fmt::format("{} {} {}\n", word, path,
                        std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
  }
  return text;
}

/// The text has no payloads of NaNs, but `bitcast` can see them.
std::string describe_nans(std::span<const Expr> roots) {
  std::string text;
  for (const Expr& expr : post_order(roots)) {
    const auto* constant = expr->as<node::Constant>();
    if (constant && std::isnan(constant->value.as<double>())) text += fmt::format("{} ", constant->value.bits);
    const auto* reduce = expr->as<node::Reduce>();
    if (reduce && reduce->reducer->kind == Reducer::Kind::custom)
      text += describe_nans(reduce->reducer->identities) + describe_nans(reduce->reducer->combine);
  }
  return text;
}

std::string describe_nans(const Graph& graph) {
  std::string text;
  for (const TenExpr& tensor : graph.tensors)
    text += tensor->as<Compute>() ? describe_nans(tensor->as<Compute>()->bodies) : "";
  return text;
}

}  // namespace

std::string_view bytes_of(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())};
}

Digest digest_of(std::span<const Array> arrays) {
  constexpr std::size_t piece_bytes = 1 << 20;
  std::vector<std::string_view> pieces;
  for (const Array& array : arrays) {
    const std::string_view bytes = bytes_of(array);
    for (std::size_t start = 0; start < bytes.size(); start += piece_bytes)
      pieces.push_back(bytes.substr(start, piece_bytes));
  }
  std::vector<Digest> digests(pieces.size());
  for_each_in_parallel(std::ssize(pieces), [&](std::int64_t i) { digests[i] = digest_of(pieces[i]); });
  return digest_of({reinterpret_cast<const char*>(digests.data()), digests.size() * sizeof(Digest)});
}

CacheKey make_key(const tenloom::Program& program, const Options& options) {
  CacheKey key;
  const std::string text = text_with(program, [&](const std::string&, const Array& values) {
    return describe(key.constants.emplace_back(values).dtype(), values.shape());
  });
  // The signature adds the limits on sizes, which the text leaves out.
  key.digest =
      digest_of(fmt::format("{}\n{} {}\n{}\n{}\n{}\n{}\n{}", describe_build(), runnable_target(options).name,
                            options.strict, options.backend == Backend::cpp ? describe_cpp_compiler() : "llvm",
                            encode_signature(signature_of(program.function())),
                            fmt::join(digest_of(key.constants), " "), describe_nans(program.function().graph()), text));
  return key;
}

}  // namespace tenloom::loops
