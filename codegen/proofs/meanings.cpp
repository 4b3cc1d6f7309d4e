#include "codegen/proofs/meanings.hpp"

#include <algorithm>

namespace tenloom::proofs {
namespace {

using namespace loops;

/// Past this many operations back, a value is taken to be anything.
constexpr int deepest = 200;
/// Nested minima and maxima can share their operands, and double in size with each level.
constexpr int deepest_index = 8;
/// Indices cannot hold all of 64 bits, so a result of that width is known not to wrap only up to this.
constexpr std::int64_t widest = std::int64_t{1} << 61;

/// Values that an integer type is sure to hold.
Range range_of(DType type) {
  if (size_of(type) == 8) return {is_signed(type) ? -widest : 0, widest};
  return {Scalar::lowest(type).as<std::int64_t>(), Scalar::highest(type).as<std::int64_t>() + 1};
}

/// The first of `numbers` and the step between them, if that is always the same.
std::optional<std::pair<Index, Index>> progression(const std::vector<Index>& numbers) {
  const Index step = numbers[1] - numbers[0];
  for (std::size_t i = 2; i < numbers.size(); ++i) {
    if (numbers[i] - numbers[i - 1] != step) return std::nullopt;
  }
  return std::pair{numbers[0], step};
}

}  // namespace

void Meanings::define(Value value, Computation computation, const Step& step) {
  entries_.insert_or_assign(value.id, Entry{std::move(computation), &step});
}

void Meanings::forward(Value value, Value source, const Index& lane) {
  entries_.at(value.id).forwarded = {source, lane};
}

std::optional<std::int64_t> Meanings::constant(Value value) const {
  const auto* constant = std::get_if<Constant>(&entries_.at(value.id).computation);
  if (!constant || is_float(value.type.element) || std::abs(constant->value.as<double>()) >= widest)
    return std::nullopt;
  return constant->value.as<std::int64_t>();
}

/// The lane of another value of which this one is a copy.
std::optional<Meanings::Lane> Meanings::origin(const Entry& entry, const Index& lane) const {
  const std::optional<std::int64_t> fixed = lane.as_constant();
  if (const auto* pack = std::get_if<Pack>(&entry.computation)) {
    if (pack->scalars.size() == 1) return Lane{pack->scalars[0], 0};
    if (fixed) return Lane{pack->scalars[*fixed], 0};
  } else if (const auto* shuffle = std::get_if<Shuffle>(&entry.computation); shuffle && fixed) {
    const int width = shuffle->sources[0].type.lanes;
    return Lane{shuffle->sources[shuffle->lanes[*fixed] / width], shuffle->lanes[*fixed] % width};
  }
  return entry.forwarded;
}

Var Meanings::defined(const std::function<Set(const Index&)>& definition) {
  Var var("data");
  theory_.define(var, definition(var));
  return var;
}

Var Meanings::unknown(DType type, const std::function<Set(const Index&)>& definition) {
  return defined([&](const Index& x) {
    const Set fits = size_of(type) < 8 ? solver_.within(x, range_of(type)) : solver_.holds(is_signed(type) ? 0 : x);
    return fits & definition(x);
  });
}

Index Meanings::unknown(DType type) {
  return unknown(type, [&](const Index&) { return solver_.everything().approximate(); });
}

Index Meanings::number(Value value, const Index& lane) {
  Entry& entry = entries_.at(value.id);
  const Index own = value.type.lanes == 1 ? 0 : lane;
  if (const std::optional<std::int64_t> known = constant(value)) return *known;
  if (const auto found = entry.numbers.find(own); found != entry.numbers.end()) return found->second;
  ++depth_;
  const Index result = depth_ > deepest ? unknown(value.type.element) : find_number(entry, value.type.element, own);
  --depth_;
  return entry.numbers.emplace(own, result).first->second;
}

Index Meanings::find_number(const Entry& entry, DType type, const Index& lane) {
  if (const std::optional<Lane> from = origin(entry, lane)) return number(from->vector, from->lane);
  if (const auto* value = std::get_if<IndexValue>(&entry.computation)) return value->index;
  if (const auto* operation = std::get_if<Apply>(&entry.computation)) return apply(*operation, type, *entry.step, lane);
  if (const auto* pack = std::get_if<Pack>(&entry.computation)) {
    std::vector<Index> numbers;
    for (const Value scalar : pack->scalars) numbers.push_back(number(scalar, 0));
    if (const auto even = progression(numbers)) return even->first + even->second * lane;
    return defined([&](const Index& x) {
      Set any = !solver_.within(lane, {0, std::ssize(numbers)});
      for (int i = 0; i < std::ssize(numbers); ++i) any = any | (solver_.equal(lane, i) & solver_.equal(x, numbers[i]));
      return any;
    });
  }
  // An input can really hold anything, so a counterexample may rely on it.
  const auto* load = std::get_if<Load>(&entry.computation);
  if (!load || load->access.mask || load->access.buffer->storage != Storage::input) return unknown(type);
  const Var element = unknown(type, [&](const Index&) { return solver_.everything(); });
  theory_.mark_as_input(element);
  return element;
}

Index Meanings::apply(const Apply& apply, DType type, const Step& step, const Index& lane) {
  const Value last = apply.operands.back();
  if (is_float(last.type.element)) return unknown(type);
  const Index a = number(apply.operands[apply.op == Op::select ? 1 : 0], lane);
  const Index b = number(last, lane);
  if (std::max(a.depth(), b.depth()) >= deepest_index) return unknown(type);
  const Range range = range_of(type);
  const auto unless_it_wraps = [&](const Index& exact) -> Index {
    const Set fits = solver_.within(exact, range);
    if (!theory_.possible(step.domain() - fits)) return exact;
    return unknown(type, [&](const Index& x) { return (solver_.equal(x, exact) | !fits).approximate(); });
  };
  const std::int64_t count = constant(last).value_or(-1);
  const bool is_shift_known = count >= 0 && count < std::min(8 * size_of(type), 61);
  switch (apply.op) {
    case Op::add: return unless_it_wraps(a + b);
    case Op::sub: return unless_it_wraps(a - b);
    case Op::neg: return unless_it_wraps(-a);
    case Op::abs: return unless_it_wraps(max(a, -a));
    case Op::mul: return a.is_constant() || b.is_constant() ? unless_it_wraps(a * b) : unknown(type);
    case Op::div: return unless_it_wraps(a / b);
    case Op::mod: return a % b;
    case Op::min: return min(a, b);
    case Op::max: return max(a, b);
    case Op::cast: return unless_it_wraps(a);
    case Op::shift_right: return is_shift_known ? a / (std::int64_t{1} << count) : unknown(type);
    case Op::saturate:
      if (size_of(type) < 8) return min(max(a, range.begin), range.end - 1);
      return unless_it_wraps(is_signed(type) ? a : max(a, 0));
    case Op::bit_and:
      return unknown(
          type, [&](const Index& x) { return (solver_.holds(-b - 1) | solver_.within(x, {0, b + 1})).approximate(); });
    case Op::select: {
      const Set condition = truth(apply.operands[0], lane);
      return defined(
          [&](const Index& x) { return (solver_.equal(x, a) & condition) | (solver_.equal(x, b) - condition); });
    }
    default: return unknown(type);
  }
}

Set Meanings::truth(Value value, const Index& lane) {
  Entry& entry = entries_.at(value.id);
  const Index own = value.type.lanes == 1 ? 0 : lane;
  if (const std::optional<std::int64_t> known = constant(value)) return solver_.holds(*known - 1);
  if (const auto found = entry.truths.find(own); found != entry.truths.end()) return found->second;
  ++depth_;
  const Set result = depth_ > deepest ? unknown_truth() : find_truth(entry, value.type, own);
  --depth_;
  return entry.truths.emplace(own, result).first->second;
}

Set Meanings::find_truth(const Entry& entry, Type type, const Index& lane) {
  if (const std::optional<Lane> from = origin(entry, lane)) return truth(from->vector, from->lane);
  if (const auto* test = std::get_if<Test>(&entry.computation)) return solver_.holds(test->index);
  if (const auto* any = std::get_if<AnyLane>(&entry.computation)) return any_lane(any->mask);
  const auto* apply = std::get_if<Apply>(&entry.computation);
  if (!apply) {
    if (lane.is_constant()) return unknown_truth();
    Set any = solver_.nothing();
    for (int i = 0; i < type.lanes; ++i) any = any | (solver_.equal(lane, i) & find_truth(entry, type, i));
    return any.tidied();
  }
  const auto operand = [&](int position) { return truth(apply->operands[position], lane); };
  switch (apply->op) {
    case Op::bit_and:
    case Op::logical_and: return operand(0) & operand(1);
    case Op::bit_or:
    case Op::logical_or: return operand(0) | operand(1);
    case Op::bit_not:
    case Op::logical_not: return !operand(0);
    case Op::select: return (operand(1) & operand(0)) | (operand(2) - operand(0));
    default: return is_integer(apply->operands[0].type.element) ? compare(*apply, lane) : unknown_truth();
  }
}

Set Meanings::compare(const Apply& apply, const Index& lane) {
  // A test of bounds compares signed numbers as unsigned, under which the negative ones come last.
  const auto as_signed = [&](Value value) -> std::optional<Index> {
    Lane place{value, lane};
    while (const std::optional<Lane> from = origin(entries_.at(place.vector.id), place.lane)) place = *from;
    const auto* cast = std::get_if<Apply>(&entries_.at(place.vector.id).computation);
    if (cast && cast->op == Op::cast && cast->operands[0].type.element == i64 && value.type.element == u64)
      return number(cast->operands[0], place.lane);
    return constant(place.vector);
  };
  const std::optional<Index> signed_a = as_signed(apply.operands[0]);
  const std::optional<Index> signed_b = as_signed(apply.operands[1]);
  if (apply.op == Op::less && apply.operands[0].type.element == u64 && signed_a && signed_b) {
    const Index& a = *signed_a;
    const Index& b = *signed_b;
    // 0 <= a < b; or b < 0, and a >= 0 or a < b.
    return solver_.holds(min(a, b - 1 - a)) | solver_.holds(min(-b - 1, max(a, b - 1 - a)));
  }
  const Index gap = number(apply.operands[1], lane) - number(apply.operands[0], lane);
  switch (apply.op) {
    case Op::less: return solver_.holds(gap - 1);
    case Op::less_equal: return solver_.holds(gap);
    case Op::equal: return solver_.equal(gap, 0);
    default: return !solver_.equal(gap, 0);
  }
}

Set Meanings::any_lane(Value mask) {
  // Before a loop is vectorised, nothing is known of its other iterations.
  if (mask.type.lanes == 1) return truth(mask, 0) | unknown_truth();
  const Var lane("lane");
  const Set on = truth(mask, lane) & solver_.within(lane, {0, mask.type.lanes});
  const std::vector<Atom> atoms = on.atoms();
  if (atoms.empty() || atoms.back() == lane) return on.for_some({{lane}}).tidied();
  Set any = solver_.nothing();
  for (int i = 0; i < mask.type.lanes; ++i) any = any | truth(mask, i);
  return any;
}

std::vector<Source> Meanings::sources(Value value, bool is_bool) {
  std::vector<Source> sources;
  std::vector<std::pair<Value, Set>> pending = {{value, solver_.everything()}};
  while (!pending.empty()) {
    const auto [part, where] = pending.back();
    pending.pop_back();
    if (where.is_empty()) continue;
    const Entry& entry = entries_.at(part.id);
    const auto* apply = std::get_if<Apply>(&entry.computation);
    const auto* known = std::get_if<Constant>(&entry.computation);
    const bool is_select = apply && apply->op == Op::select;
    const bool is_to_memory = is_select && constant(apply->operands[1]) == 1 && constant(apply->operands[2]) == 0;
    const bool is_from_memory = apply && apply->op == Op::not_equal && constant(apply->operands[1]) == 0;
    if (is_bool && (is_to_memory || is_from_memory)) {
      pending.emplace_back(apply->operands[0], where);
    } else if (is_select) {
      const Set condition = truth(apply->operands[0], 0);
      pending.emplace_back(apply->operands[1], where & condition);
      pending.emplace_back(apply->operands[2], where - condition);
    } else if (part.type.element == boolean) {
      sources.push_back({where & truth(part, 0), nullptr, Scalar{u8, 1}});
      sources.push_back({where - truth(part, 0), nullptr, Scalar{u8, 0}});
    } else if (std::holds_alternative<Load>(entry.computation)) {
      sources.push_back({where & entry.step->condition, entry.step});
      sources.push_back({where - entry.step->condition, nullptr, Scalar{part.type.element}});
    } else {
      sources.push_back({where, nullptr, known ? std::optional(known->value) : std::nullopt});
    }
  }
  return sources;
}

}  // namespace tenloom::proofs
