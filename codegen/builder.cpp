#include "codegen/builder.hpp"

#include <algorithm>
#include <utility>

#include "codegen/walk.hpp"
#include "edsl/hash.hpp"

namespace tenloom::loops {
namespace {

std::size_t hash_of(Computation& computation) {
  std::size_t hash = computation.index();
  if (const auto* constant = std::get_if<Constant>(&computation)) return mix(hash, constant->value.bits);
  if (const auto* load = std::get_if<Load>(&computation)) hash = std::hash<Buffer>{}(load->access.buffer);
  visit_parts(computation, {.value = [&](Value& value) { hash = mix(hash, value.id); },
                            .index = [&](Index& index) { hash = mix(hash, index.hash()); }});
  return hash;
}

}  // namespace

Builder::Builder(Facts facts, int first_id) : facts_(std::move(facts)), frames_(1), next_id_(first_id) {}

Body Builder::take() { return std::exchange(frame(), {}).body; }

Value Builder::define(Type type, Computation computation) {
  Frame& here = frame();
  std::size_t oldest = 0;
  if (const auto* load = std::get_if<Load>(&computation)) {
    const auto written = here.written_at.find(load->access.buffer.get());
    oldest = std::max(here.anything_written_at, written == here.written_at.end() ? 0 : written->second);
  }
  const std::size_t hash = hash_of(computation);
  for (auto [entry, end] = here.defined.equal_range(hash); entry != end; ++entry) {
    const auto& earlier = std::get<Define>(here.body[entry->second]);
    if (entry->second >= oldest && earlier.value.type == type && earlier.computation == computation)
      return earlier.value;
  }
  const Value value{next_id_++, type};
  if (const auto* constant = std::get_if<Constant>(&computation)) constants_.emplace(value.id, constant->value);
  here.defined.emplace(hash, here.body.size());
  here.body.emplace_back(Define{value, std::move(computation)});
  return value;
}

std::optional<Scalar> Builder::known(Value value) const {
  const auto found = constants_.find(value.id);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

Value Builder::constant(const Scalar& value, int lanes) { return define({value.type, lanes}, Constant{value}); }

Value Builder::index(const Index& index) {
  Index simple = facts_.simplify(index);
  return simple.is_constant() ? constant({i64}, simple.constant()) : define({i64}, IndexValue{std::move(simple)});
}

Value Builder::test(const Index& index, bool likely) {
  Index simple = facts_.simplify(index);
  if (facts_.proves(simple)) return constant({boolean}, true);
  if (facts_.refutes(simple)) return constant({boolean}, false);
  return define({boolean}, Test{std::move(simple), likely});
}

Value Builder::test_all(std::span<const Index> conditions, bool likely) {
  Value all = constant({boolean}, true);
  for (const Index& condition : conditions) all = apply(Op::logical_and, {all, test(condition, likely)});
  return all;
}

std::optional<Value> Builder::fold(Op op, std::span<const Value> operands) {
  const Value first = operands.front();
  const Value last = operands.back();
  if (op == Op::stop_gradient) return first;
  if (op == Op::select && known(first)) return known(first)->as<bool>() ? operands[1] : last;
  if (op == Op::select && operands[1] == last) return last;
  if (op == Op::logical_not && known(first)) return constant(first.type, !known(first)->as<bool>());
  if (op == Op::logical_and || op == Op::logical_or) {
    const bool neutral = op == Op::logical_and;
    if (known(first)) return known(first)->as<bool>() == neutral ? last : first;
    if (known(last)) return known(last)->as<bool>() == neutral ? first : last;
    if (first == last) return first;
  }
  return std::nullopt;
}

Value Builder::apply(Op op, std::vector<Value> operands) {
  if (const std::optional<Value> folded = fold(op, operands)) return *folded;
  Type type = operands.back().type;
  if (info(op).op_class == OpClass::comparison) type.element = boolean;
  return define(type, Apply{op, std::move(operands)});
}

Value Builder::convert(Op op, DType type, Value value) {
  if (value.type.element == type) return value;
  if (const std::optional<Scalar> scalar = known(value);
      scalar && op == Op::cast && !is_float(scalar->type) && !is_float(type)) {
    return constant({type, value.type.lanes}, scalar->bits);
  }
  const Type result{type, value.type.lanes};
  if (type == boolean) return apply(Op::not_equal, {value, constant(value.type, 0)});
  if (value.type.element == boolean) return apply(Op::select, {value, constant(result, 1), constant(result, 0)});
  return define(result, Apply{op, {value}});
}

bool Builder::simplify(Access& access) const {
  for (Index& index : access.indices) index = facts_.simplify(index);
  const std::optional<Scalar> mask = access.mask ? known(*access.mask) : std::nullopt;
  if (mask) access.mask.reset();
  return !mask || mask->as<bool>();
}

Value Builder::load(Access access, Type type) {
  if (type.element == boolean) return convert(Op::cast, boolean, load(std::move(access), {u8, type.lanes}));
  return simplify(access) ? define(type, Load{std::move(access)}) : constant(type, 0);
}

Value Builder::pack(std::vector<Value> scalars) {
  const auto lanes = static_cast<int>(scalars.size());
  if (std::ranges::count(scalars, scalars[0]) == lanes) return broadcast(scalars[0], lanes);
  const Type type{scalars[0].type.element, lanes};
  return define(type, Pack{std::move(scalars)});
}

Value Builder::broadcast(Value value, int lanes) {
  if (value.type.lanes == lanes) return value;
  if (const std::optional<Scalar> scalar = known(value)) return constant(*scalar, lanes);
  return define({value.type.element, lanes}, Pack{{value}});
}

Value Builder::shuffle(std::vector<Value> sources, std::vector<int> lanes) {
  const Type type{sources[0].type.element, static_cast<int>(lanes.size())};
  if (const std::optional<Scalar> scalar = known(sources[0]); scalar && sources.size() == 1)
    return constant(*scalar, type.lanes);
  return define(type, Shuffle{std::move(sources), std::move(lanes)});
}

Value Builder::any_lane(Value mask) {
  if (const std::optional<Scalar> scalar = known(mask)) return constant(*scalar);
  return mask.type.lanes == 1 && !is_in_vector_loop_ ? mask : define({boolean}, AnyLane{mask});
}

Index Builder::let(const std::string& name, Value value) {
  if (const std::optional<Scalar> scalar = known(value); scalar && std::abs(scalar->as<double>()) < 0x1p31) {
    return scalar->as<std::int64_t>();
  }
  const Var var(name);
  frame().body.emplace_back(Let{var, value});
  return var;
}

void Builder::store(Access access, Value value, std::shared_ptr<const Intent> intent) {
  if (!simplify(access)) return;
  if (value.type.element == boolean) value = convert(Op::cast, u8, value);
  frame().written_at[access.buffer.get()] = frame().body.size();
  frame().body.emplace_back(Store{.access = std::move(access), .value = value, .intent = std::move(intent)});
}

void Builder::fetch(Access access) {
  if (simplify(access)) frame().body.emplace_back(Fetch{std::move(access)});
}

void Builder::allocate(const Buffer& buffer, const Index& offset) {
  frame().body.emplace_back(Allocate{buffer, offset});
}

void Builder::leave(Value when) { append_writer(Leave{when}); }

void Builder::fault(Value when, int site, Value index) {
  if (!known(when) || known(when)->as<bool>()) frame().body.emplace_back(Fault{when, site, index});
}

void Builder::append_writer(Statement statement) {
  frame().anything_written_at = frame().body.size();
  frame().body.push_back(std::move(statement));
}

void Builder::call(RoutineCall call) {
  Statement statement = std::move(call);
  visit_parts(statement, {.index = [&](Index& index) { index = facts_.simplify(index); }});
  append_writer(std::move(statement));
}

void Builder::invoke(Invoke invoke) { append_writer(std::move(invoke)); }

Body Builder::nested(const Emit& emit) {
  frames_.emplace_back();
  emit();
  Body body = std::move(frames_.back().body);
  frames_.pop_back();
  return body;
}

void Builder::loop(For header, const Emit& body) {
  header.range = {facts_.simplify(header.range.begin), facts_.simplify(header.range.end)};
  if (facts_.proves(-header.range.extent())) return;
  // A later pass may know less than is known here, and still has to see that the loop is short.
  if (header.kind == LoopKind::vector && !header.range.extent().is_constant()) {
    if (const std::optional<std::int64_t> most = facts_.greatest(header.range.extent()))
      header.range.end = min(header.range.end, header.range.begin + *most);
  }
  const Facts::Scope scope(facts_);
  facts_.assume(header.var, header.range);
  if (header.range.begin.is_constant() && header.range.extent() == 1) return body();
  const bool was_in_vector_loop =
      std::exchange(is_in_vector_loop_, is_in_vector_loop_ || header.kind == LoopKind::vector);
  header.body = nested(body);
  is_in_vector_loop_ = was_in_vector_loop;
  if (!header.body.empty()) append_writer(std::move(header));
}

void Builder::branch(std::span<const Index> conditions, const Emit& then, const Emit& otherwise) {
  If statement;
  bool is_possible = true;
  {
    const Facts::Scope scope(facts_);
    for (const Index& condition : conditions) {
      Index simple = facts_.simplify(condition);
      if (facts_.proves(simple)) continue;
      is_possible = !facts_.refutes(simple);
      if (!is_possible) break;
      facts_.assume(simple);
      statement.conditions.push_back(std::move(simple));
    }
    if (is_possible && statement.conditions.empty()) return then();
    if (is_possible) statement.then = nested(then);
  }
  const Facts::Scope scope(facts_);
  if (!is_possible) return otherwise ? otherwise() : void();
  if (statement.conditions.size() == 1) facts_.assume(-statement.conditions[0] - 1);
  if (otherwise) statement.otherwise = nested(otherwise);
  if (!statement.then.empty() || !statement.otherwise.empty()) append_writer(std::move(statement));
}

void Builder::branch(Value condition, const Emit& then) {
  branch(std::array{let("any", convert(Op::cast, i64, condition)) - 1}, then);
}

}  // namespace tenloom::loops
