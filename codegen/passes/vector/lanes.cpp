#include "codegen/passes/vector/lanes.hpp"

#include <algorithm>

namespace tenloom::loops {

Lanes::Lanes(Builder& builder, int width, const Index& count, DType number_type)
    : builder_(builder),
      width_(width),
      count_(builder.facts().simplify(min(count, width))),
      number_type_(number_type) {}

Var Lanes::name_data(const std::string& name, Value vector) {
  Var stand_in(name);
  for (int lane = 0; lane < width_; ++lane) data_[stand_in].push_back(builder_.let(name, at(vector, lane)));
  return stand_in;
}

bool Lanes::has_data(const Index& index) const {
  return std::ranges::any_of(data_, [&](const auto& entry) { return mentions(index, entry.first); });
}

Index Lanes::at(const Index& index, int lane) const {
  return substitute(index, [&](const Atom& atom) -> std::optional<Index> {
    if (atom == var_) return lane;
    const auto found = data_.find(atom);
    return found == data_.end() ? std::nullopt : std::optional(found->second[lane]);
  });
}

std::optional<std::int64_t> Lanes::step_of(const Index& index) const {
  const std::int64_t step = index.scale_of(var_);
  return varies(Index(index).add(var_, -step)) ? std::nullopt : std::optional(step);
}

Value Lanes::one_by_one(const std::function<Value(int)>& scalar) const {
  std::vector<Value> scalars;
  for (int lane = 0; lane < width_; ++lane) scalars.push_back(scalar(lane));
  return builder_.pack(std::move(scalars));
}

Value Lanes::ramp(DType type, std::int64_t step) const {
  return one_by_one([&](int lane) { return builder_.constant({type}, lane * step); });
}

Value Lanes::value_of(const Index& index) const {
  if (!varies(index)) return builder_.index(index);
  const std::optional<std::int64_t> step = step_of(index);
  if (!step) return one_by_one([&](int lane) { return builder_.index(at(index, lane)); });
  return builder_.apply(Op::add, {wide(builder_.index(at(index, 0))), ramp(i64, *step)});
}

Value Lanes::split_at(const Index& first, bool onwards) const {
  const Value edge = wide(builder_.convert(Op::cast, number_type_, builder_.index(max(min(first, width_), 0))));
  const Value numbers = ramp(number_type_, 1);
  return onwards ? builder_.apply(Op::less_equal, {edge, numbers}) : builder_.apply(Op::less, {numbers, edge});
}

Value Lanes::test(const Index& index) const {
  const Facts& facts = builder_.facts();
  if (!varies(index) || facts.proves(index) || facts.refutes(index)) return builder_.test(index);
  const std::optional<std::int64_t> step = step_of(index);
  if (!step) return one_by_one([&](int lane) { return builder_.test(at(index, lane)); });
  const Index start = at(index, 0);
  return *step > 0 ? split_at(ceil_div(-start, *step), true) : split_at(start / -*step + 1, false);
}

Value Lanes::both(Value a, Value b) const {
  const int lanes = std::max(a.type.lanes, b.type.lanes);
  return builder_.apply(Op::logical_and, {builder_.broadcast(a, lanes), builder_.broadcast(b, lanes)});
}

Value Lanes::alive(Value mask) const { return count_ == width_ ? mask : both(mask, split_at(count_, false)); }

}  // namespace tenloom::loops
