#include "edsl/text/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tenloom::text {

Call::Call(Evaluator& evaluator, const Syntax& callee, std::span<const Syntax> arguments, std::string_view parameters)
    : evaluator_(evaluator), callee_(callee), written_(arguments) {
  while (!parameters.empty()) {
    parameters_.emplace_back(parameters.substr(0, parameters.find(' ')));
    parameters.remove_prefix(std::min(parameters.size(), parameters_.back().size() + 1));
  }
  arguments_.resize(parameters_.size());
  if (!parameters_.empty() && parameters_.back().ends_with("...")) {
    rest_ = arguments.subspan(std::min(parameters_.size() - 1, arguments.size()));
    arguments = arguments.first(arguments.size() - rest_.size());
  }
  for (std::size_t given = 0; given < arguments.size(); ++given) {
    const Syntax& argument = arguments[given];
    const bool by_name = argument.kind == Syntax::Kind::option;
    const std::size_t position =
        by_name ? std::ranges::find(parameters_, argument[0].text) - parameters_.begin() : given;
    if (position >= parameters_.size()) {
      if (!by_name)
        evaluator.fail(argument, fmt::format("{} takes at most {} arguments", callee.text, parameters_.size()),
                       usage());
      evaluator.fail(argument, fmt::format("{} has no option {}", callee.text, argument[0].text),
                     suggest(argument[0].text, parameters_, usage()));
    }
    if (arguments_[position])
      evaluator.fail(argument, fmt::format("{} is given twice", parameters_[position]), usage());
    arguments_[position] = by_name ? &argument[1] : &argument;
  }
}

std::string Call::usage() const { return fmt::format("it is {}({})", callee_.text, fmt::join(parameters_, ", ")); }

const Syntax* Call::find(std::string_view parameter) const {
  return arguments_.at(std::ranges::find(parameters_, parameter) - parameters_.begin());
}

const Syntax& Call::operator[](std::string_view parameter) const {
  const Syntax* argument = find(parameter);
  if (!argument) evaluator_.fail(callee_, fmt::format("{} needs its argument {}", callee_.text, parameter), usage());
  return *argument;
}

std::span<const Syntax> Call::items_or_none(std::string_view parameter) const {
  return has(parameter) ? items(parameter) : std::span<const Syntax>();
}

std::variant<Expr, TenExpr> Call::scalar_or_tensor(std::string_view parameter) const {
  const Value given = value(parameter);
  if (const auto* element = std::get_if<Expr>(&given)) return *element;
  if (const auto* whole = std::get_if<TenExpr>(&given)) return *whole;
  evaluator_.refuse_tuple((*this)[parameter]);
}

std::int64_t Call::integer(std::string_view parameter, std::optional<std::int64_t> fallback) const {
  return fallback && !has(parameter) ? *fallback : evaluator_.integer((*this)[parameter]);
}

std::vector<DimExpr> Call::sizes(std::string_view parameter) const {
  std::vector<DimExpr> result;
  for (const Syntax& item : items_or_none(parameter)) result.push_back(evaluator_.size(item));
  return result;
}

bool Call::is_named(std::string_view parameter) const {
  return std::ranges::any_of(written_, [&](const Syntax& argument) {
    return argument.kind == Syntax::Kind::option && argument[0].text == parameter;
  });
}

std::vector<TenExpr> Call::tensors(const Syntax& argument) const {
  const Value given = evaluator_.value(argument);
  std::vector<TenExpr> result;
  for (const Value& part : parts_of(given)) {
    const auto* whole = std::get_if<TenExpr>(&part);
    result.push_back(whole ? *whole : make_compute("scalar", {}, {std::get<Expr>(part)}));
  }
  return result;
}

std::string Call::string(std::string_view parameter) const {
  const Syntax& argument = (*this)[parameter];
  if (argument.kind != Syntax::Kind::string)
    evaluator_.fail(argument, fmt::format("the {} of {} must be in double quotes", parameter, callee_.text), usage());
  return unquote(argument);
}

std::optional<TenExpr> Call::optional_tensor(std::string_view parameter) const {
  return has(parameter) ? std::optional(tensor(parameter)) : std::nullopt;
}

std::optional<Expr> Call::scalar(std::string_view parameter) const {
  return has(parameter) ? std::optional(evaluator_.scalar((*this)[parameter])) : std::nullopt;
}

std::optional<DType> Call::type(std::string_view parameter) const {
  return has(parameter) ? std::optional(evaluator_.type((*this)[parameter])) : std::nullopt;
}

int Call::axis_of(const Syntax& argument) const {
  const std::int64_t given = evaluator_.integer(argument);
  if (!std::in_range<int>(given))
    evaluator_.fail(argument, fmt::format("{}: there is no axis {}", callee_.text, given));
  return static_cast<int>(given);
}

std::optional<int> Call::axis(std::string_view parameter) const {
  return has(parameter) ? std::optional(axis_of((*this)[parameter])) : std::nullopt;
}

std::optional<std::vector<int>> Call::axes(std::string_view parameter) const {
  if (!has(parameter)) return std::nullopt;
  std::vector<int> result;
  for (const Syntax& item : items(parameter)) result.push_back(axis_of(item));
  return result;
}

std::optional<std::vector<std::int64_t>> Call::integers(std::string_view parameter) const {
  if (!has(parameter)) return std::nullopt;
  std::vector<std::int64_t> result;
  for (const Syntax& item : items(parameter)) result.push_back(evaluator_.integer(item));
  return result;
}

bool Call::flag(std::string_view parameter, bool fallback) const {
  return has(parameter) ? choice<bool>(parameter, {"false", "true"}) : fallback;
}

std::size_t Call::position_among(std::string_view parameter, std::span<const std::string_view> words) const {
  const Syntax* argument = find(parameter);
  if (!argument) return 0;
  const bool is_word = argument->kind == Syntax::Kind::name || argument->kind == Syntax::Kind::string;
  const auto found = is_word ? std::ranges::find(words, unquote(*argument)) : words.end();
  if (found == words.end())
    evaluator_.fail(*argument,
                    fmt::format("{} of {} must be one of: {}", parameter, callee_.text, fmt::join(words, ", ")));
  return found - words.begin();
}

}  // namespace tenloom::text
