// The built-ins that make scatters, loops, branches or derivatives.

#include <fmt/format.h>

#include <tenloom/edsl/differentiate.hpp>
#include <tenloom/edsl/scatter.hpp>

#include "edsl/control.hpp"
#include "edsl/text/operator_rows.hpp"
#include "edsl/text/operators.hpp"
#include "edsl/text/statements.hpp"

namespace tenloom::text {
namespace {

Tensors tensors_of(const Call& call, std::string_view parameter) {
  Tensors tensors;
  for (const Syntax& item : call.items_or_none(parameter)) tensors.push_back(call->tensor(item));
  return tensors;
}

bool is_set(const Call& call, std::string_view parameter) {
  if (!call.has(parameter)) return false;
  const Expr value = call->scalar(call[parameter]);
  if (!value->as<node::Constant>() || value.dtype() != boolean) call->fail(call[parameter], "expected true or false");
  return value->as<node::Constant>()->value.as<bool>();
}

/// Adds the region for `body`: a map with statements, or the name of a definition, which also gets the tensors `with`.
void add_body(Evaluator& evaluator, Control& control, const Syntax& body, std::span<const Syntax> with) {
  if (body.kind == Syntax::Kind::name && evaluator.can_call(unquote(body))) {
    Region& region = add_region(control);
    region.results = evaluator.surroundings().call_function(evaluator, body, region.parameters, with);
    return;
  }
  if (body.kind != Syntax::Kind::map) {
    evaluator.fail(body, "expected a body",
                   "name an earlier def, or write one here: [h, x] -> [next] { next = h + x }");
  }
  if (!with.empty()) evaluator.fail(with[0], "a body that is written in place sees every tensor, and needs no `with`");
  const std::vector<Syntax>& parameters = body[0].children;
  if (const std::size_t wanted = passed_operands(control).size(); parameters.size() != wanted)
    evaluator.fail(body, fmt::format("this body needs {} names, but has {}", wanted, parameters.size()));
  std::vector<std::string> names;
  for (const Syntax& name : parameters) {
    if (name.kind != Syntax::Kind::name) evaluator.fail(name, "expected a name");
    names.push_back(unquote(name));
  }

  Region& region = add_region(control, names);
  Statements statements(evaluator);
  for (std::size_t i = 0; i < names.size(); ++i) statements.define(parameters[i], region.parameters[i]);
  statements.run(std::span(body.children).subspan(2));
  for (const Syntax& result : items_of(body[1])) region.results.push_back(evaluator.tensor(result));
  statements.forget();
}

Value run_scan(const Call& call) {
  ScanOptions options{.reverse = is_set(call, "reverse")};
  if (call.has("length")) options.length = call->size(call["length"]);
  Control control = start_scan(tensors_of(call, "carry"), tensors_of(call, "over"), options);
  add_body(call.evaluator(), control, call["body"], call.items_or_none("with"));
  const auto hidden = is_set(call, "history") ? 0 : static_cast<std::ptrdiff_t>(control.carries);
  const Tensors all = finish(std::move(control));
  return one_or_tuple(Tensors(all.begin(), all.end() - hidden));
}

Value run_while_loop(const Call& call) {
  Control control = start_while_loop(tensors_of(call, "carry"));
  add_body(call.evaluator(), control, call["body"], call.items_or_none("with"));
  return one_or_tuple(finish(std::move(control)));
}

Value run_choose(const Call& call) {
  Control control = start_choice(call.tensor("selector"), tensors_of(call, "operands"));
  for (const Syntax& branch : call.items("branches")) add_body(call.evaluator(), control, branch, {});
  return one_or_tuple(finish(std::move(control)));
}

Value run_scatter(const Call& call) {
  std::optional<Op> combine;
  if (call.has("combine")) {
    combine = op_named(call["combine"].kind == Syntax::Kind::string ? unquote(call["combine"])
                                                                    : std::string(call["combine"].text));
    if (!combine) call->fail(call["combine"], "expected add, multiply, min or max");
  }
  return make_scatter("scatter", {call.tensor("base"), tensors_of(call, "indices"), call.tensor("values"), combine,
                                  is_set(call, "drop")});
}

Value run_differentiate(const Call& call) {
  DifferentiateOptions options;
  if (call.has("head")) options.head = call.tensor("head");
  Tensors xs;
  for (const Syntax& item : call.items("x")) xs.push_back(call->tensor(item));
  return one_or_tuple(differentiate(call.tensor("y"), xs, options));
}

constexpr Operator structural_rows[] = {
    {"choose", "selector branches operands", run_choose},
    {"differentiate", "y x head", run_differentiate},
    {"scan", "body carry over with reverse length history", run_scan},
    {"scatter", "base indices values combine drop", run_scatter},
    {"scatter_add", "base indices values",
     [](const Call& call) -> Value {
       return scatter_add(call.tensor("base"), call.tensor("indices"), call.tensor("values"));
     }},
    {"while_loop", "body carry with", run_while_loop},
};

}  // namespace

std::span<const Operator> structural_operators() { return structural_rows; }

bool takes_bodies(std::string_view name) { return name == "scan" || name == "while_loop" || name == "choose"; }

}  // namespace tenloom::text
