#include <fmt/format.h>

#include <algorithm>

#include "edsl/index/index.hpp"

namespace tenloom {
namespace {

using Kind = Atom::Kind;
using Namer = std::function<std::string(const Var&)>;

/// The text of `index` as an operand of `*`, `/` or `%`.
std::string factor_text(const Index& index, const Namer& name) {
  const Atom* atom = index.as_atom();
  const bool is_primary =
      atom ? atom->kind() == Kind::variable || atom->is_extreme() : index.is_constant() && index.constant() >= 0;
  return is_primary ? to_string(index, name) : fmt::format("({})", to_string(index, name));
}

std::string atom_text(const Atom& atom, const Namer& name) {
  if (atom.kind() == Kind::variable) return name ? name(Var(atom)) : atom.name();
  const auto operands = atom.operands();
  const bool is_call = atom.is_extreme();
  const char* spelling = std::array{"", "*", "/", "%", "min", "max"}[static_cast<int>(atom.kind())];
  std::string text = is_call ? to_string(operands[0], name) : factor_text(operands[0], name);
  for (const Index& operand : operands.subspan(1)) {
    text = is_call ? fmt::format("{}({}, {})", spelling, text, to_string(operand, name))
                   : fmt::format("{} {} {}", text, spelling, factor_text(operand, name));
  }
  return text;
}

}  // namespace

std::string to_string(const Index& index, const Namer& name) {
  std::vector<Index::Term> terms;
  for (const bool added : {true, false}) {
    std::ranges::copy_if(index.terms(), std::back_inserter(terms),
                         [&](auto& term) { return (term.scale > 0) == added; });
  }
  const bool constant_first = terms.empty() || (terms[0].scale < 0 && index.constant() > 0);
  std::string text = constant_first ? fmt::to_string(index.constant()) : "";
  for (const auto& [atom, scale] : terms) {
    const bool leading_minus = text.empty() && scale < 0;
    if (!text.empty()) text += scale < 0 ? " - " : " + ";
    if (leading_minus) text += '-';
    if (std::abs(scale) != 1) text += fmt::format("{} * ", std::abs(scale));
    const bool needs_brackets = (leading_minus || std::abs(scale) != 1) && atom.kind() != Kind::product;
    text += needs_brackets ? factor_text(atom, name) : atom_text(atom, name);
  }
  if (!constant_first && index.constant() != 0) {
    text += fmt::format(" {} {}", index.constant() < 0 ? '-' : '+', std::abs(index.constant()));
  }
  return text;
}

}  // namespace tenloom
