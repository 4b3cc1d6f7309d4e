#include "edsl/jaxpr/document.hpp"

namespace tenloom::jaxpr {
namespace {

Json json_of(const Jaxpr& jaxpr);

Json json_of(const Type& type) {
  Json shape = Json::array();
  for (const auto& extent : type.shape) std::visit([&](const auto& value) { shape.emplace_back(value); }, extent);
  return {{"shape", shape}, {"dtype", std::string(name_of(type.dtype))}};
}

Json json_of(const Variable& variable) {
  return {
      {"name", variable.name}, {"count", variable.count}, {"suffix", variable.suffix}, {"ty", json_of(variable.type)}};
}

Json json_of(const Atom& atom) {
  const auto* literal = std::get_if<Literal>(&atom);
  if (literal) return {{"lit", {{"val", literal->value}, {"ty", json_of(literal->type)}}}};
  return {{"var", json_of(std::get<Variable>(atom))}};
}

Json json_of(const Equation& equation);

template <class Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

Json json_of(const Equation& equation) {
  Json json = equation.rest;
  json["primitive"] = equation.primitive;
  Json& parameters = json["params"] = equation.parameters;
  for (const auto& [name, body] : equation.bodies) parameters[name] = json_of(*body);
  for (const auto& [name, branches] : equation.branches) parameters[name] = list_of(branches);
  json["invars"] = list_of(equation.inputs);
  json["outvars"] = list_of(equation.outputs);
  return json;
}

Json json_of(const Jaxpr& jaxpr) {
  Json json = jaxpr.outer_rest;
  json["consts"] = jaxpr.values;
  Json& open = json["jaxpr"] = jaxpr.rest;
  open["invars"] = list_of(jaxpr.inputs);
  open["constvars"] = list_of(jaxpr.constants);
  open["eqns"] = list_of(jaxpr.equations);
  open["outvars"] = list_of(jaxpr.outputs);
  return json;
}

}  // namespace

std::string write_jaxpr(const Jaxpr& jaxpr) { return json_of(jaxpr).dump() + "\n"; }

}  // namespace tenloom::jaxpr
