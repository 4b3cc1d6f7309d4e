// The part of the Evaluator that reads numbers, and applies prefix and infix operators.

#include <charconv>
#include <limits>
#include <utility>

#include "edsl/literal.hpp"
#include "edsl/text/evaluator.hpp"
#include "edsl/text/operators.hpp"

namespace tenloom::text {
namespace {

/// The decimal `text`, rounded once. Past the type's range that is infinity, or 0.
template <class T>
T round_decimal(std::string_view text) {
  T value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec == std::errc()) return value;
  long double wide = 0;
  if (std::from_chars(text.begin(), text.end(), wide).ec == std::errc()) return static_cast<T>(wide);
  return text.find('-') == std::string_view::npos ? std::numeric_limits<T>::infinity() : 0;
}

/// An operator with two operands. `>` and `>=` are `<` and `<=` the other way round.
struct Infix {
  const Syntax* symbol;
  Op op;
  bool is_swapped;
};

Infix infix_of(const Syntax& symbol) {
  if (symbol.text == ">" || symbol.text == ">=") return {&symbol, symbol.text == ">" ? Op::less : Op::less_equal, true};
  return {&symbol, *op_with_symbol(symbol.text, 2), false};
}

}  // namespace

Value Evaluator::number(const Syntax& syntax) const {
  const std::string_view text = syntax.text;
  const bool is_hex = text.starts_with("0x");
  if (!is_hex && text.find_first_of(".eE") != std::string_view::npos)
    return real_literal(round_decimal<double>(text), round_decimal<float>(text));
  std::uint64_t whole = 0;
  if (std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), whole, is_hex ? 16 : 10).ec != std::errc()) {
    fail(syntax, "this whole number does not fit 64 bits", "write a float with a point or an exponent");
  }
  return whole_literal(whole);
}

Value Evaluator::operate(const Syntax& where, Op op, std::span<const Value> operands) const {
  return blame(where, [&] { return apply_to_values(op, operands); });
}

/// Applies precedence with two stacks, so a chain of any length needs no recursion.
Value Evaluator::chain(const Syntax& syntax) {
  std::vector<Value> operands = {value(syntax[0])};
  std::vector<Infix> waiting;
  const auto finish_down_to = [&](int precedence) {
    for (; !waiting.empty() && info(waiting.back().op).precedence >= precedence; waiting.pop_back()) {
      const std::span pair = std::span(operands).last(2);
      if (waiting.back().is_swapped) std::swap(pair[0], pair[1]);
      pair[0] = operate(*waiting.back().symbol, waiting.back().op, pair);
      operands.pop_back();
    }
  };
  for (std::size_t next = 1; next < syntax.children.size(); next += 2) {
    const Infix infix = infix_of(syntax[next]);
    finish_down_to(info(infix.op).precedence);
    waiting.push_back(infix);
    operands.push_back(value(syntax[next + 1]));
  }
  finish_down_to(0);
  return std::move(operands[0]);
}

Value Evaluator::prefixed(const Syntax& syntax) {
  Value result = value(syntax.children.back());
  for (auto symbol = syntax.children.rbegin() + 1; symbol != syntax.children.rend(); ++symbol) {
    if (symbol->text != "+") result = operate(*symbol, *op_with_symbol(symbol->text, 1), {&result, 1});
  }
  return result;
}

}  // namespace tenloom::text
