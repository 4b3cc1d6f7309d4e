#include "codegen/rewriter.hpp"

#include "codegen/walk.hpp"

namespace tenloom::loops {

Body Rewriter::run(const Body& body, const Facts& facts, Hook hook) {
  Rewriter rewriter(facts, std::move(hook));
  rewriter.copy(body);
  return rewriter.builder_.take();
}

Index Rewriter::operator()(const Index& old) const {
  return substitute(old, [&](const Atom& atom) {
    const auto found = atom.kind() == Atom::Kind::variable ? variables_.find(atom) : variables_.end();
    return found == variables_.end() ? std::nullopt : std::optional(found->second);
  });
}

Buffer Rewriter::operator()(const Buffer& old) const {
  const auto found = buffers_.find(old);
  return found == buffers_.end() ? old : found->second;
}

Access Rewriter::operator()(const Access& old) const {
  return {(*this)(old.buffer), (*this)(old.indices), old.mask ? std::optional((*this)(*old.mask)) : std::nullopt};
}

void Rewriter::bind(Value old, Value now) {
  if (old.id >= std::ssize(values_)) values_.resize(old.id + 1);
  values_[old.id] = now;
}

Value Rewriter::compute(const Define& define) {
  const Rewriter& now = *this;
  const Type type = define.value.type;
  return match(
      define.computation, [&](const Constant& constant) { return builder_.constant(constant.value, type.lanes); },
      [&](const IndexValue& value) { return builder_.index(now(value.index)); },
      [&](const Test& test) { return builder_.test(now(test.index), test.likely); },
      [&](const Apply& apply) {
        return info(apply.op).op_class == OpClass::conversion
                   ? builder_.convert(apply.op, type.element, now(apply.operands[0]))
                   : builder_.apply(apply.op, now(apply.operands));
      },
      [&](const Load& load) { return builder_.load(now(load.access), type); },
      [&](const Pack& pack) { return builder_.broadcast(builder_.pack(now(pack.scalars)), type.lanes); },
      [&](const Shuffle& shuffle) { return builder_.shuffle(now(shuffle.sources), shuffle.lanes); },
      [&](const AnyLane& any) { return builder_.any_lane(now(any.mask)); });
}

void Rewriter::copy(const Body& body) {
  for (const Statement& statement : body) {
    if (!hook_(*this, statement)) copy(statement);
  }
}

void Rewriter::copy(const Statement& statement) {
  const Rewriter& now = *this;
  match(
      statement, [&](const Define& define) { bind(define.value, compute(define)); },
      [&](const Let& let) { bind(let.var, builder_.let(let.var.name(), now(let.value))); },
      [&](const Store& store) { builder_.store(now(store.access), now(store.value)); },
      [&](const Fetch& fetch) { builder_.fetch(now(fetch.access)); },
      [&](const Allocate& allocate) {
        // Each copy gets a buffer of its own, since several may land in one body.
        bind(allocate.buffer, make_buffer(*allocate.buffer));
        builder_.allocate(now(allocate.buffer), now(allocate.offset));
      },
      [&](const For& loop) { copy(loop, now(loop.range)); },
      [&](const If& branch) {
        builder_.branch(now(branch.conditions), [&] { copy(branch.then); }, [&] { copy(branch.otherwise); });
      },
      [&](const Leave& leave) { builder_.leave(now(leave.when)); },
      [&](const Fault& fault) { builder_.fault(now(fault.when), fault.site, now(fault.index)); },
      [&](RoutineCall call) {
        for (RoutineCall::Argument& argument : call.arguments) {
          match(argument, [](std::monostate) {}, [&](auto& part) { part = now(part); });
        }
        builder_.call(std::move(call));
      },
      [&](const Invoke& invoke) {
        builder_.invoke({invoke.procedure, now(invoke.buffers), now(invoke.arguments), now(invoke.count)});
      });
}

void Rewriter::copy(const For& loop, const Range& range, const std::function<void(const Index&)>& inside) {
  const auto iteration = [&](const Index& value) {
    bind(loop.var, value);
    if (inside)
      inside(value);
    else
      copy(loop.body);
  };
  if (builder_.facts().simplify(range.extent()) == 1) {
    const Facts::Scope scope(builder_.facts());
    return iteration(range.begin);
  }
  const Var var(loop.var.name());
  builder_.loop({var, range, loop.kind, loop.lanes, loop.reduces}, [&] { iteration(var); });
}

}  // namespace tenloom::loops
