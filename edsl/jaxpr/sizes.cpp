#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "edsl/jaxpr/values.hpp"

namespace tenloom::jaxpr {
namespace {

constexpr std::size_t longest_size = 1000;
constexpr std::int64_t highest_power = 8;
constexpr std::size_t most_terms = 64;

/// Powers of powers grow exponentially, even within one term. So atoms are limited as letters are.
bool is_small(const Index& size) {
  std::size_t atoms = 0;
  for_each_atom(size, [&](const tenloom::Atom&) { ++atoms; });
  return size.terms().size() <= most_terms && atoms <= longest_size;
}

class SizeParser {
 public:
  explicit SizeParser(std::string_view text) : text_(text), rest_(text) {}

  DimExpr parse() {
    require(text_.size() <= longest_size);
    DimExpr size = sum();
    require(!accept('\0') && rest_.empty());
    return size;
  }

 private:
  void require(bool holds) const {
    if (holds) return;
    throw Error(fmt::format("`{:.60}` is not a size", text_),
                "a size is made of names and whole numbers, with + - * ^, floordiv, mod, min and max");
  }

  bool accept(char symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  DimExpr sum() {
    DimExpr total = accept('-') ? 0 - product() : product();
    while (true) {
      if (accept('+'))
        total = total + product();
      else if (accept('-'))
        total = total - product();
      else
        return total;
    }
  }

  DimExpr product() {
    DimExpr total = 1;
    do {  // NOLINT(*-avoid-do-while)
      const DimExpr base = factor();
      const std::int64_t power = accept('^') ? factor().as_constant().value_or(-1) : 1;
      require(power >= 0 && power <= highest_power);
      for (std::int64_t i = 0; i < power; ++i) {
        total = total * base;
        require(is_small(total.index()));
      }
    } while (accept('*'));
    return total;
  }

  DimExpr factor() {
    if (accept('(')) return closed(sum());
    const auto is_in_word = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
    };
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
    rest_.remove_prefix(word.size());
    require(!word.empty());
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
      std::int64_t number = 0;
      const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
      require(end == word.end() && error == std::errc());
      return number;
    }
    if (!accept('(')) return dim(std::string(word));
    const DimExpr a = sum();
    require(accept(','));
    const DimExpr b = closed(sum());
    require(word == "floordiv" || word == "mod" || word == "min" || word == "max");
    return word == "floordiv" ? a / b : word == "mod" ? a % b : word == "min" ? min(a, b) : max(a, b);
  }

  DimExpr closed(const DimExpr& size) {
    require(accept(')'));
    return size;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

DimExpr parse_size(std::string_view text) { return SizeParser(text).parse(); }

ShapeExpr shape_of(const Type& type) {
  std::vector<DimExpr> extents;
  for (const auto& extent : type.shape) {
    const auto* text = std::get_if<std::string>(&extent);
    extents.push_back(text ? parse_size(*text) : DimExpr(std::get<std::int64_t>(extent)));
  }
  return extents;
}

}  // namespace tenloom::jaxpr
