#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "codegen/builder.hpp"

namespace tenloom::loops {

/// The lanes of one vector step. Indices mention the lane as a variable; a value that is the same in all lanes stays a
/// scalar.
class Lanes {
 public:
  /// `count` of the `width` lanes are iterations of the loop. `number_type` is an integer as wide as its widest values.
  Lanes(Builder& builder, int width, const Index& count, DType number_type);

  const Var& var() const { return var_; }
  int width() const { return width_; }
  const Index& count() const { return count_; }

  /// A variable that stands for an `i64` vector.
  Var name_data(const std::string& name, Value vector);
  bool has_data(const Index& index) const;
  bool varies(const Index& index) const { return mentions(index, var_) || has_data(index); }
  Index at(const Index& index, int lane) const;
  /// The constant step from each lane to the next, if there is one.
  std::optional<std::int64_t> step_of(const Index& index) const;

  Value wide(Value value) const { return builder_.broadcast(value, width_); }
  Value at(Value value, int lane) const { return value.type.lanes == 1 ? value : builder_.shuffle({value}, {lane}); }
  Value one_by_one(const std::function<Value(int)>& scalar) const;
  Value value_of(const Index& index) const;

  /// The lanes in which `index >= 0`.
  Value test(const Index& index) const;
  Value both(Value a, Value b) const;
  /// Those lanes of `mask` that are iterations of the loop; and whether one lane is among them.
  Value alive(Value mask) const;
  Value is_alive(Value mask, int lane) const { return both(at(mask, lane), builder_.test(count_ - 1 - lane)); }

 private:
  Value ramp(DType type, std::int64_t step) const;
  /// The lanes from `first` on, or those before it.
  Value split_at(const Index& first, bool onwards) const;

  Builder& builder_;
  int width_;
  Index count_;
  DType number_type_;
  Var var_{"lane"};
  std::unordered_map<Atom, std::vector<Index>> data_;
};

}  // namespace tenloom::loops
