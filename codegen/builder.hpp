#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/loops.hpp"
#include "edsl/index/facts.hpp"

namespace tenloom::loops {

/// Appends statements to a body. It simplifies every index by what is known where it stands, folds tests and masks,
/// drops what cannot run, and reuses a value that the same body has already computed.
class Builder {
 public:
  using Emit = std::function<void()>;

  /// The values that it makes are numbered from `first_id`.
  explicit Builder(Facts facts, int first_id = 0);
  /// Hands over the statements so far, and starts an empty body.
  Body take();

  Facts& facts() { return facts_; }

  Value constant(const Scalar& value, int lanes = 1);
  template <class T>
  Value constant(Type type, T value) {
    return constant(Scalar::of(type.element, value), type.lanes);
  }
  Value index(const Index& index);
  Value test(const Index& index, bool likely = false);
  /// Whether all of `conditions` are at least 0.
  Value test_all(std::span<const Index> conditions, bool likely = false);
  /// An operation whose type follows from its operands.
  Value apply(Op op, std::vector<Value> operands);
  Value convert(Op op, DType type, Value value);
  /// Memory holds a bool as a `u8`, and `load` and `store` convert.
  Value load(Access access, Type type);
  Value pack(std::vector<Value> scalars);
  /// `value` in `lanes` lanes, if it does not have them yet.
  Value broadcast(Value value, int lanes);
  Value shuffle(std::vector<Value> sources, std::vector<int> lanes);
  Value any_lane(Value mask);
  /// The value of a constant.
  std::optional<Scalar> known(Value value) const;

  /// An index that stands for an `i64` value.
  Index let(const std::string& name, Value value);
  void store(Access access, Value value, std::shared_ptr<const Intent> intent = {});
  void fetch(Access access);
  void allocate(const Buffer& buffer, const Index& offset = 0);
  void leave(Value when);
  void fault(Value when, int site, Value index);
  void call(RoutineCall call);
  void invoke(Invoke invoke);
  /// `header` has no body yet. The facts that `body` assumes end with it.
  void loop(For header, const Emit& body);
  void branch(std::span<const Index> conditions, const Emit& then, const Emit& otherwise = {});
  void branch(Value condition, const Emit& then);

 private:
  struct Frame {
    Body body;
    std::unordered_multimap<std::size_t, std::size_t> defined;  ///< Positions in `body`, by hash.
    std::unordered_map<const BufferInfo*, std::size_t> written_at;
    std::size_t anything_written_at = 0;  ///< Loads before this position are stale.
  };

  Frame& frame() { return frames_.back(); }
  Value define(Type type, Computation computation);
  std::optional<Value> fold(Op op, std::span<const Value> operands);
  /// Simplifies `access`, and says whether any lane can be on.
  bool simplify(Access& access) const;
  Body nested(const Emit& emit);
  /// Appends a statement that may write to any buffer.
  void append_writer(Statement statement);

  Facts facts_;
  std::vector<Frame> frames_;
  int next_id_;
  bool is_in_vector_loop_ = false;
  std::unordered_map<int, Scalar> constants_;  ///< By the value's id.
};

}  // namespace tenloom::loops
