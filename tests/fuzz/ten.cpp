// Fuzzes the text language.

#include <algorithm>
#include <random>
#include <vector>

#include "edsl/text/syntax.hpp"
#include "tests/fuzz/reader.hpp"

namespace tenloom::fuzzing {
namespace {

using text::Syntax;

/// Every piece of `root`, itself included.
std::vector<const Syntax*> pieces_of(const Syntax& root) {
  std::vector<const Syntax*> pieces = {&root};
  for (std::size_t next = 0; next < pieces.size(); ++next) {
    for (const Syntax& child : pieces[next]->children) pieces.push_back(&child);
  }
  return pieces;
}

/// A constant may name any file, and the fuzzer must open none but its own.
bool may_leave_folder(const Syntax& file) {
  return std::ranges::any_of(pieces_of(file), [](const Syntax* piece) {
    return piece->kind == Syntax::Kind::string && unquote(*piece).find('/') != std::string::npos;
  });
}

void check(std::string_view input) {
  const std::filesystem::path path = temporary_path("input.ten");
  if (unless_refused([&] { return may_leave_folder(parse_syntax(text::make_source(path, input))); }).value_or(true))
    return;
  if (const std::optional<Module> module = unless_refused([&] { return parse(input, path); })) check_module(*module);
}

/// `input` with one piece replaced by another, or a number by an extreme one. Few changes of bytes pass the grammar.
std::string with_piece_changed(std::string_view input, std::minstd_rand& random) {
  const auto source = text::make_source("input", input);
  const Syntax file = parse_syntax(source);
  std::vector<const Syntax*> pieces = pieces_of(file);
  const Syntax& old = *pieces[random() % pieces.size()];
  if (random() % 4 != 0) std::erase_if(pieces, [&](const Syntax* piece) { return piece->kind != old.kind; });
  const std::string_view other =
      old.kind == Syntax::Kind::number ? edge_number(random()) : pieces[random() % pieces.size()]->text;
  return std::string(source->text).replace(old.text.data() - source->text.data(), old.text.size(), other);
}

}  // namespace
}  // namespace tenloom::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tenloom::fuzzing::check(tenloom::fuzzing::text_of(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  using namespace tenloom::fuzzing;
  std::minstd_rand random(seed);
  const auto change = [&] { return with_piece_changed(text_of(data, size), random); };
  return replace_input(random() % 4 == 0 ? std::nullopt : unless_refused(change), data, size, capacity);
}
