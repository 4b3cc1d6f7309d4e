#include "codegen/cpp/operations.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace tenloom::loops::cpp {
namespace {

DType mask_element_for(DType element) { return integer_type(size_of(element), true); }

Expression as_mask(Expression expression, DType element) {
  expression.mask_element = element;
  return expression;
}

/// The widest mask of `lanes` lanes that fits a register, up to `bytes` a lane.
DType fitting_mask(int bytes, int lanes, const Target& target) {
  return integer_type(std::clamp(target.vector_bytes / lanes, 1, bytes), true);
}

/// `mask` with the very type that its alias names. The compilers give a comparison one that only converts to that.
Expression exactly_typed(const Expression& mask, int lanes) {
  if (mask.binding == Binding::name) return mask;
  return as_mask({fmt::format("{}({})", type_name({mask.mask_element, lanes}), mask.text)}, mask.mask_element);
}

Expression call(std::string_view function, std::span<const Expression> operands) {
  return {fmt::format("{}({})", function, listed(operands))};
}

Expression call_with_isa(std::string_view function, std::span<const Expression> operands) {
  return {fmt::format("{}(isa, {})", function, listed(operands))};
}

Expression operator_of(Op op, std::span<const Expression> operands) {
  const std::string_view symbol = op == Op::truncating_div ? "/" : op == Op::truncating_mod ? "%" : info(op).symbol;
  return operands.size() == 1 ? prefix(symbol, operands[0]) : infix(operands[0], symbol, operands[1]);
}

Expression spell_integer(Op op, Type type, std::span<const Expression> operands) {
  if (op == Op::min) return call("minimum", operands);
  if (op == Op::max) return call("maximum", operands);
  const bool promoted = type.lanes == 1 && size_of(type.element) < 4;
  const bool can_overflow = op == Op::add || op == Op::sub || op == Op::mul || op == Op::neg || op == Op::shift_left;
  if (can_overflow && (promoted || is_signed(type.element)))
    return call(fmt::format("wrapping_{}", info(op).name), operands);
  const Expression result = operator_of(op, operands);
  return promoted ? Expression{fmt::format("static_cast<{}>({})", type_name(type), result.text)} : result;
}

Expression spell_float(Op op, Type type, std::span<const Expression> operands) {
  const std::string_view suffix = type.element == f32 ? "f" : "";
  const auto function = [&](std::string_view builtin, std::string_view for_vectors) {
    return type.lanes == 1 ? call(fmt::format("__builtin_{}{}", builtin, suffix), operands)
                           : call_with_isa(for_vectors, operands);
  };
  if (info(op).op_class == OpClass::library) {
    return {fmt::format("call_library(::{}{}, {})", info(op).name, suffix, listed(operands))};
  }
  switch (op) {
    case Op::abs: return call(type.lanes == 1 ? fmt::format("__builtin_fabs{}", suffix) : "magnitude", operands);
    case Op::fma: return function("fma", "fma");
    case Op::sqrt: return function("sqrt", "square_root");
    case Op::floor: return function("floor", "round_to<Rounding::down>");
    case Op::ceil: return function("ceil", "round_to<Rounding::up>");
    case Op::trunc: return function("trunc", "round_to<Rounding::toward_zero>");
    case Op::round: return function("rint", "round_to<Rounding::nearest>");
    default: return operator_of(op, operands);
  }
}

Expression spell_logical(Op op, Type type, std::span<const Expression> operands) {
  if (type.lanes == 1) return operator_of(op, operands);
  const DType element = operands[0].mask_element;
  if (op == Op::logical_not) return as_mask(prefix("~", operands[0]), element);
  return as_mask(infix(operands[0], op == Op::logical_and ? "&" : "|", mask_for({element, type.lanes}, operands[1])),
                 element);
}

Expression spell_select(Type type, std::span<const Expression> operands) {
  const Expression& condition = operands[0];
  const Expression& then = operands[1];
  const Expression& otherwise = operands[2];
  if (is_float(type.element) && type.lanes > 1) {
    // Within one statement, the same text is the same value.
    if (condition.text == infix(otherwise, "<", then).text)
      return call_with_isa("greater_or_else", operands.subspan(1));
    if (condition.text == infix(then, "<", otherwise).text) return call_with_isa("less_or_else", operands.subspan(1));
  }
  return conditional(mask_for(type, condition), then, otherwise);
}

Expression spell_conversion(Op op, Type type, std::span<const Expression> operands) {
  if (op == Op::bitcast) return call(fmt::format("bitcast<{}>", type_name(type)), operands);
  if (type.lanes == 1) return call(fmt::format("static_cast<{}>", type_name(type)), operands);
  return call_with_isa(fmt::format("convert<{}>", type_name(type)), operands);
}

}  // namespace

std::string type_name(Type type, const Expression& expression) {
  return type_name({type.element == boolean ? expression.mask_element : type.element, type.lanes});
}

Expression mask_for(Type type, const Expression& mask) {
  const DType element = mask_element_for(type.element);
  if (type.lanes == 1 || mask.mask_element == element) return mask;
  return as_mask(
      {fmt::format("convert<{}>(isa, {})", type_name({element, type.lanes}), exactly_typed(mask, type.lanes).text)},
      element);
}

Expression spell_apply(const Apply& apply, Type type, std::span<const Expression> operands) {
  switch (info(apply.op).op_class) {
    case OpClass::comparison:
      return as_mask(operator_of(apply.op, operands),
                     type.lanes == 1 ? boolean : mask_element_for(apply.operands[0].type.element));
    case OpClass::logical: return spell_logical(apply.op, type, operands);
    case OpClass::selection: return spell_select(type, operands);
    case OpClass::conversion: return spell_conversion(apply.op, type, operands);
    default:
      return is_float(type.element) ? spell_float(apply.op, type, operands) : spell_integer(apply.op, type, operands);
  }
}

Expression spell_pack(Type type, std::span<const Expression> scalars, const Target& target) {
  if (type.lanes == 1) return scalars[0];
  if (type.element == boolean) {
    const DType element = fitting_mask(4, type.lanes, target);
    return as_mask(prefix("-", spell_pack({element, type.lanes}, scalars, target)), element);
  }
  if (scalars.size() == 1) return call(fmt::format("splat<{}>", type_name(type)), scalars);
  return {fmt::format("{}{{{}}}", type_name(type), listed(scalars))};
}

Expression spell_lane(const Expression& vector, int lane) {
  const Expression picked{fmt::format("{}[{}]", bracketed(vector, Binding::primary), lane)};
  return vector.mask_element == boolean ? picked : infix(picked, "!=", {"0"});
}

Expression spell_shuffle(const Shuffle& shuffle, Type type, std::span<const Expression> sources, const Target& target) {
  const int source_lanes = shuffle.sources[0].type.lanes;
  const std::string function = fmt::format("shuffle<{}>", fmt::join(shuffle.lanes, ", "));
  if (type.element != boolean) return call(function, sources);

  const DType element = fitting_mask(size_of(sources[0].mask_element), type.lanes, target);
  std::vector<Expression> masks;
  for (const Expression& source : sources)
    masks.push_back(exactly_typed(mask_for({element, source_lanes}, source), source_lanes));
  return as_mask(call(function, masks), element);
}

}  // namespace tenloom::loops::cpp
