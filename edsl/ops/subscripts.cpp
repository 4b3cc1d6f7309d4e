#include "edsl/ops/subscripts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "edsl/nodes.hpp"
#include "edsl/ops/indexing.hpp"

namespace tenloom {
namespace {

/// The subscripts of one tensor, as written.
struct Term {
  std::string letters;
  std::size_t ellipsis;  ///< How many letters come before `...`, or `npos` if it has none.

  bool has_ellipsis() const { return ellipsis != std::string::npos; }

  /// With the last `count` of `batch` in place of the ellipsis.
  Labels labels(const Labels& batch, std::ptrdiff_t count) const {
    Labels all;
    for (const char letter : letters) all.emplace_back(1, letter);
    if (has_ellipsis())
      all.insert(all.begin() + static_cast<std::ptrdiff_t>(ellipsis), batch.end() - count, batch.end());
    return all;
  }
};

Term read_term(const OperatorCall& call, const std::string& text) {
  Term term{text, text.find("...")};
  if (term.has_ellipsis()) term.letters.erase(term.ellipsis, 3);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(term.letters, is_letter))
    call.refuse(fmt::format("\"{}\" must be made of letters, with at most one ...", text.substr(0, 80)));
  return term;
}

std::vector<Term> read_operands(const OperatorCall& call, const std::string& text) {
  std::vector<Term> terms;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = text.find(',', start);
    terms.push_back(read_term(call, text.substr(start, end - start)));
  }
  if (terms.size() != call.operands.size())
    call.refuse(fmt::format("the subscripts are for {} operands, not {}", terms.size(), call.operands.size()));
  return terms;
}

/// The result as it is written; or if it is not, the ellipsis and then the letters that occur once, in ASCII order.
Term read_result(const OperatorCall& call, const std::vector<Term>& operands, const std::optional<std::string>& text) {
  std::map<char, int> uses;
  for (const Term& term : operands) {
    for (const char letter : term.letters) ++uses[letter];
  }
  Term result = read_term(call, text.value_or("..."));
  for (const char letter : result.letters) {
    if (!uses.contains(letter)) call.refuse(fmt::format("the result has the label {}, but no operand does", letter));
    if (std::ranges::count(result.letters, letter) > 1)
      call.refuse(fmt::format("the result has the label {} twice", letter));
  }
  for (const auto& [letter, count] : uses) {
    if (!text && count == 1) result.letters += letter;
  }
  return result;
}

}  // namespace

Subscripts read_subscripts(const OperatorCall& call, std::string_view text) {
  std::string packed(text);
  std::erase(packed, ' ');
  const std::size_t arrow = packed.find("->");
  const std::vector<Term> terms = read_operands(call, packed.substr(0, arrow));
  const Term result =
      read_result(call, terms, arrow == std::string::npos ? std::nullopt : std::optional(packed.substr(arrow + 2)));

  std::vector<std::ptrdiff_t> unnamed;
  for (const Term& term : terms) {
    const TenExpr& operand = call.operands[unnamed.size()];
    const std::ptrdiff_t count = unnamed.emplace_back(operand.rank() - std::ssize(term.letters));
    if (count < 0 || (count > 0 && !term.has_ellipsis()))
      call.refuse(
          fmt::format("the labels \"{}\" do not suit the rank of {}", term.letters.substr(0, 80), describe(operand)));
  }
  const Labels batch = numbered_names("b", static_cast<int>(std::ranges::max(unnamed)));
  if (!batch.empty() && !result.has_ellipsis()) call.refuse("the result needs a ... for the axes that have no letters");
  Subscripts subscripts{.result = result.labels(batch, std::ssize(batch))};
  for (std::size_t i = 0; i < terms.size(); ++i) subscripts.operands.push_back(terms[i].labels(batch, unnamed[i]));
  return subscripts;
}

}  // namespace tenloom
