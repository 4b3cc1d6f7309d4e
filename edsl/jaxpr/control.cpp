#include <algorithm>
#include <tenloom/edsl/operators.hpp>

#include "edsl/control.hpp"
#include "edsl/jaxpr/call.hpp"

namespace tenloom::jaxpr {
namespace {

/// The outputs of `jaxpr` for `first` and then `rest`.
Tensors run_on(const Call& call, const Jaxpr& jaxpr, std::span<const Value> first, std::span<const TenExpr> rest) {
  Values inputs(first.begin(), first.end());
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  return to_tensors(call.run(jaxpr, std::move(inputs)));
}

/// Takes as many values from the front of `rest` as a parameter says.
std::span<const Value> take_front(std::span<const Value>& rest, const Json& count) {
  const std::span<const Value> front = rest.first(read_position(count, rest.size() + 1));
  rest = rest.subspan(front.size());
  return front;
}

Values scan(const Call& call) {
  std::span<const Value> rest = call.operands;
  const std::span constants = take_front(rest, call["num_consts"]);
  const Tensors carries = to_tensors(take_front(rest, call["num_carry"]));
  Control control = start_scan(carries, to_tensors(rest), {call.flag("reverse"), read_size(call["length"])});
  Region& body = add_region(control);
  body.results = run_on(call, call.body("jaxpr"), constants, body.parameters);
  drop_unused_sequences(control);
  const Tensors all = finish(std::move(control));
  return {all.begin(), all.end() - std::ssize(carries)};
}

/// Under `vmap` the condition has a value for each member of a batch. The loop then runs while any holds, and the
/// others keep their carries.
Values loop(const Call& call) {
  std::span<const Value> rest = call.operands;
  const std::span condition_constants = take_front(rest, call["cond_nconsts"]);
  const std::span body_constants = take_front(rest, call["body_nconsts"]);
  const auto with_conditions = [&](Tensors carries) {
    const TenExpr holds = run_on(call, call.body("cond_jaxpr"), condition_constants, carries).at(0);
    carries.insert(carries.begin(), {holds.rank() == 0 ? holds : max(holds), holds});
    return carries;
  };
  const Tensors last = while_loop(with_conditions(to_tensors(rest)), [&](const Tensors& now) {
    const TenExpr& holds = now[1];
    Tensors next = run_on(call, call.body("body_jaxpr"), body_constants, std::span(now).subspan(2));
    for (std::size_t i = 0; i < next.size() && holds.rank() > 0; ++i) {
      const TenExpr moved = next[i];
      const TenExpr& kept = now.at(i + 2);
      next[i] = compute("carry", moved.shape(), {}, [&](const Indices& point) {
        return select(holds({point.begin(), point.begin() + std::min(holds.rank(), moved.rank())}), moved(point),
                      kept(point));
      });
    }
    return with_conditions(next);
  });
  return {last.begin() + 2, last.end()};
}

Values branch(const Call& call) {
  const auto branches = call.equation.branches.find("branches");
  if (branches == call.equation.branches.end())
    throw Error("it needs a list of closed jaxprs as the parameter branches");
  const TenExpr selector = call.tensor(0);
  Control control = start_choice(selector, to_tensors(std::span(call.operands).subspan(1)));
  for (const Jaxpr& jaxpr : branches->second) {
    Region& region = add_region(control);
    region.results = run_on(call, jaxpr, {}, region.parameters);
  }
  const Tensors results = finish(std::move(control));
  return {results.begin(), results.end()};
}

/// Which of a list of lists of platforms has the CPU, or else which is null.
Values platform_index(const Call& call) {
  const Json& choices = call["platforms"];
  auto found = std::find_if(choices.begin(), choices.end(), [](const Json& names) {
    return std::find(names.begin(), names.end(), "cpu") != names.end();
  });
  if (found == choices.end()) found = std::find(choices.begin(), choices.end(), nullptr);
  if (found == choices.end()) throw Error("it has no branch for the CPU, and no default");
  return {make_constant(Scalar::of(i32, std::distance(choices.begin(), found)))};
}

}  // namespace

void add_control(Primitives& primitives) {
  primitives.emplace("scan", Primitive{Primitive::any, scan});
  primitives.emplace("while", Primitive{Primitive::any, loop});
  primitives.emplace("cond", Primitive{Primitive::any, branch});
  primitives.emplace("platform_index", Primitive{0, platform_index});
  const auto add_calls = [&](const char* parameter, std::initializer_list<const char*> names) {
    for (const char* name : names)
      primitives.emplace(name, Primitive{Primitive::any, [parameter](const Call& call) {
                                           return call.run(call.body(parameter), call.operands);
                                         }});
  };
  add_calls("jaxpr", {"jit", "pjit", "remat2", "checkpoint", "composite"});
  add_calls("call_jaxpr", {"call", "closed_call", "custom_jvp_call", "custom_vjp_call"});
}

}  // namespace tenloom::jaxpr
