#include "codegen/cpp/expression.hpp"

#include <bit>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

namespace tenloom::loops::cpp {
namespace {

Expression number(std::string text) {
  const Binding binding = text.starts_with('-') ? Binding::prefix : Binding::primary;
  return {std::move(text), binding};
}

template <class Float, class Bits>
Expression float_literal(Float value, std::string_view suffix) {
  if (std::isinf(value)) return number(fmt::format("{}__builtin_inf{}()", value < 0 ? "-" : "", suffix));
  if (std::isnan(value)) {
    return {fmt::format("__builtin_bit_cast({}, {}{{{:#x}}})", type_name({dtype_of<Float>}),
                        type_name({dtype_of<Bits>}), std::bit_cast<Bits>(value))};
  }
  const std::string digits = fmt::to_string(value);  // The shortest that reads back as the same value.
  return number(fmt::format("{}{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", suffix));
}

}  // namespace

std::string bracketed(const Expression& expression, Binding loosest) {
  return expression.binding <= loosest ? expression.text : fmt::format("({})", expression.text);
}

Expression prefix(std::string_view symbol, const Expression& operand) {
  return {fmt::format("{}{}", symbol, bracketed(operand, Binding::primary)), Binding::prefix};
}

Expression infix(const Expression& left, std::string_view symbol, const Expression& right) {
  const auto spell = [&](Binding binding, Binding loosest_left, Binding loosest_right) {
    return Expression{fmt::format("{} {} {}", bracketed(left, loosest_left), symbol, bracketed(right, loosest_right)),
                      binding};
  };
  using enum Binding;
  if (symbol == "*" || symbol == "/" || symbol == "%") return spell(product, product, prefix);
  if (symbol == "+" || symbol == "-") return spell(sum, sum, product);
  if (symbol == "==" || symbol == "!=" || symbol == "<" || symbol == "<=" || symbol == ">=")
    return spell(comparison, sum, sum);
  if (symbol == "&&" || symbol == "||") return spell(loose, comparison, comparison);
  return spell(loose, prefix, prefix);
}

Expression conditional(const Expression& condition, const Expression& then, const Expression& otherwise) {
  return {fmt::format("{} ? {} : {}", bracketed(condition, Binding::comparison), bracketed(then, Binding::sum),
                      bracketed(otherwise, Binding::sum)),
          Binding::loose};
}

std::string listed(std::span<const Expression> expressions) {
  return fmt::to_string(fmt::join(expressions | std::views::transform(&Expression::text), ", "));
}

std::string type_name(Type type) {
  if (type.lanes > 1) return fmt::format("{}x{}", name_of(type.element), type.lanes);
  if (type.element == boolean) return "bool";
  if (is_half(type.element)) return "uint16_t";
  if (is_float(type.element)) return type.element == f32 ? "float" : "double";
  return fmt::format("{}int{}_t", is_signed(type.element) ? "" : "u", 8 * size_of(type.element));
}

Expression literal(const Scalar& scalar) {
  const std::string type = type_name({scalar.type});
  if (scalar.type == boolean) return {scalar.bits != 0 ? "true" : "false"};
  if (scalar.type == f32) return float_literal<float, std::uint32_t>(scalar.as<float>(), "f");
  if (scalar.type == f64) return float_literal<double, std::uint64_t>(scalar.as<double>(), "");
  if (scalar.type == u32) return {fmt::format("{}u", scalar.bits)};
  if (is_unsigned(scalar.type)) return {fmt::format("{}{{{}u}}", type, scalar.bits)};
  // C++ would read the least value as the negation of one that is too large for the type.
  if (scalar.type >= i32 && scalar == Scalar::lowest(scalar.type))
    return {fmt::format("INT{}_MIN", 8 * size_of(scalar.type))};
  if (scalar.type == i32) return number(fmt::to_string(scalar.as<std::int64_t>()));
  return {fmt::format("{}{{{}}}", type, scalar.as<std::int64_t>())};
}

}  // namespace tenloom::loops::cpp
