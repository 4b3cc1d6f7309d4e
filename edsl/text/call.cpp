#include "edsl/text/call.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tenloom::text {

Call::Call(Evaluator& evaluator, const Syntax& callee, std::span<const Syntax> arguments, std::string_view parameters)
    : evaluator_(evaluator), callee_(callee) {
  while (!parameters.empty()) {
    parameters_.emplace_back(parameters.substr(0, parameters.find(' ')));
    parameters.remove_prefix(std::min(parameters.size(), parameters_.back().size() + 1));
  }
  arguments_.resize(parameters_.size());
  for (std::size_t given = 0; given < arguments.size(); ++given) {
    const Syntax& argument = arguments[given];
    const bool is_named = argument.kind == Syntax::Kind::option;
    const std::size_t position =
        is_named ? std::ranges::find(parameters_, argument[0].text) - parameters_.begin() : given;
    if (position >= parameters_.size()) {
      if (!is_named)
        evaluator.fail(argument, fmt::format("{} takes at most {} arguments", callee.text, parameters_.size()),
                       usage());
      evaluator.fail(argument, fmt::format("{} has no option {}", callee.text, argument[0].text),
                     suggest(argument[0].text, parameters_, usage()));
    }
    if (arguments_[position])
      evaluator.fail(argument, fmt::format("{} is given twice", parameters_[position]), usage());
    arguments_[position] = is_named ? &argument[1] : &argument;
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

std::span<const Syntax> Call::items(std::string_view parameter) const {
  const Syntax& argument = (*this)[parameter];
  return argument.kind == Syntax::Kind::list ? std::span(argument.children) : std::span(&argument, 1);
}

std::int64_t Call::integer(std::string_view parameter, std::optional<std::int64_t> fallback) const {
  return fallback && !has(parameter) ? *fallback : evaluator_.integer((*this)[parameter]);
}

std::vector<DimExpr> Call::sizes(std::string_view parameter) const {
  std::vector<DimExpr> result;
  for (const Syntax& item : has(parameter) ? items(parameter) : std::span<const Syntax>())
    result.push_back(evaluator_.size(item));
  return result;
}

}  // namespace tenloom::text
