#pragma once

// The loop IR. A body is a flat list of statements, and each value is defined once by a statement of its own, so no
// walk goes deeper than the loops nest. A name is visible from its definition to the end of the body that holds it;
// bodies that cannot see each other may define the same Value, Var or Buffer.
//
// Comments marked "Final" say what holds once every pass has run. The emitters rely on it.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tenloom/runtime/array.hpp>

#include "edsl/index/index.hpp"
#include "edsl/op.hpp"
#include "edsl/scalar.hpp"
#include "runtime/routines.hpp"
#include "runtime/signature.hpp"
#include "runtime/target.hpp"
#include "schedules/loop_kind.hpp"

namespace tenloom::loops {

/// Scratch buffers and those on the stack start at multiples of this.
constexpr int cache_line_bytes = 64;

// Final: every Index is linear in plain variables, with no other kind of atom.

/// A scalar, or a vector of a power of two of lanes that is no wider than a register.
struct Type {
  DType element = i64;
  int lanes = 1;
  bool operator==(const Type&) const = default;
};

struct Value {
  int id = -1;
  Type type;
  bool operator==(const Value&) const = default;
};

enum class Storage : std::uint8_t {
  input,
  output,
  constant,
  scratch,   ///< Part of the call's arena.
  stack,     ///< A small array of constant size, aligned for vectors.
  variable,  ///< One value of `lanes` lanes, read and written whole and unmasked, so that it lives in a register.
};

struct BufferInfo {
  std::string name;  ///< The user's text: any bytes, and not unique.
  DType element;     ///< A `boolean` is stored as `u8`, and a 16-bit float as `u16`.
  Storage storage;
  std::vector<Index> extents;  ///< Row-major. Emitters need them only for the stack, where they are constants.
  int lanes = 1;               ///< Of a variable.
  /// Whether the last extent leaves room for whole vectors and the lanes past a loop's end belong to no one.
  bool padded = false;
  std::optional<Array> data;   ///< Of a constant.
  std::vector<Index> strides;  ///< Of each axis but the last, in a strided argument. Otherwise empty.
  /// If there are conditions on the named dimensions, and all are at least 0, stores should pass the cache by.
  std::optional<std::vector<Index>> streams;
  bool may_alias = false;  ///< Whether this is an output that overwrites an input, or that input.
};
using Buffer = std::shared_ptr<const BufferInfo>;

inline Buffer make_buffer(BufferInfo buffer) {
  if (buffer.element == boolean) buffer.element = u8;
  if (is_half(buffer.element)) buffer.element = u16;
  return std::make_shared<const BufferInfo>(std::move(buffer));
}

/// An element, and for a vector the elements after it, at no more than the element's alignment.
struct Access {
  Buffer buffer;
  std::vector<Index> indices;  ///< Final: one offset in elements, or none for a variable.
  /// A bool for each lane. A lane that is off touches no memory, may lie outside the buffer, and reads as 0.
  std::optional<Value> mask;
  bool operator==(const Access&) const = default;
};

/// The offset of an access from the start of its buffer, in elements.
inline Index offset_of(const Access& access) {
  return access.indices.size() == 1 ? access.indices[0]
                                    : strided_offset(access.indices, access.buffer->extents, access.buffer->strides);
}

// ---- What a value can be ----

/// The same in every lane.
struct Constant {
  Scalar value;
  bool operator==(const Constant&) const = default;
};

/// A scalar `i64`.
struct IndexValue {
  Index index;
  bool operator==(const IndexValue&) const = default;
};

/// The scalar bool `index >= 0`.
struct Test {
  Index index;
  bool likely = false;  ///< Whether it fails only at a border, so that the interior is worth a loop of its own.
  bool operator==(const Test&) const = default;
};

/// An operation, lane by lane, on operands with as many lanes as the result. None is lazy, and integers wrap.
///
/// Final: no `mod` or `saturate`; `div` and `abs` on floats only; `min` and `max` on integers only; `library`
/// operations on scalars only. Bools occur only in `logical` operations, as the condition of `select`, and as the
/// result of a comparison: no `cast` has one on either side. A shift's count is below the width, a truncating division
/// neither overflows nor divides by 0, and a float that is cast to an integer fits.
struct Apply {
  Op op;
  std::vector<Value> operands;
  bool operator==(const Apply&) const = default;
};

struct Load {
  Access access;
  bool operator==(const Load&) const = default;
};

/// A vector from one scalar for each lane, or from one scalar for all of them.
struct Pack {
  std::vector<Value> scalars;
  bool operator==(const Pack&) const = default;
};

/// Lanes picked from one vector, or from two of one type laid end to end. Picking one lane gives a scalar.
struct Shuffle {
  std::vector<Value> sources;
  std::vector<int> lanes;
  bool operator==(const Shuffle&) const = default;
};

/// The scalar bool that says whether any lane of `mask` is on. Inside a vector loop, those are the lanes to come.
struct AnyLane {
  Value mask;
  bool operator==(const AnyLane&) const = default;
};

using Computation = std::variant<Constant, IndexValue, Test, Apply, Load, Pack, Shuffle, AnyLane>;

// ---- Statements ----

struct Statement;
using Body = std::vector<Statement>;

struct Define {
  Value value;
  Computation computation;
};

/// Makes an `i64` value usable in indices. Final: the value is a scalar.
struct Let {
  Var var;
  Value value;
};

struct Intent;

struct Store {
  Access access;
  Value value;
  /// Whether it passes the cache by, if it turns out to be aligned. A procedure that has such stores ends with a fence.
  bool streams = false;
  std::shared_ptr<const Intent> intent;  ///< Only for the proofs.
};

/// Asks for the cache line of an element, which may lie anywhere.
struct Fetch {
  Access access;
};

/// Brings a scratch, stack or variable buffer into being, with its elements unset.
struct Allocate {
  Buffer buffer;
  Index offset;  ///< Final, for scratch: its place in the arena, in bytes, a multiple of 64.
};

using tenloom::LoopKind;

/// Final: every loop is serial.
struct For {
  Var var;
  Range range;
  LoopKind kind = LoopKind::serial;
  int lanes = 1;         ///< Of each vector of a vector loop.
  bool reduces = false;  ///< Whether this runs over a reduction axis.
  Body body;
};

struct If {
  std::vector<Index> conditions;  ///< `then` runs if every one is at least 0.
  Body then;
  Body otherwise;
};

/// Ends the loop whose body holds it, if the scalar bool `when` holds. That loop is serial, and has only one.
struct Leave {
  Value when;
};

/// Records that a checked read was out of bounds, if `when` holds; the call carries on, and fails at its end.
/// Final: both values are scalars.
struct Fault {
  Value when;
  int site;     ///< A position in Signature::faults.
  Value index;  ///< The offending `i64`.
};

/// Calls one of the runtime's kernels with the fields of its argument struct, in order: an Access gives an address,
/// and `std::monostate` a null pointer.
struct RoutineCall {
  using Argument = std::variant<Index, Access, std::monostate>;
  Routine routine;
  DType element;
  std::vector<Argument> arguments;
  std::shared_ptr<const Intent> intent;  ///< Of the packer, as for a Store.
};

/// Runs an earlier procedure: once, or if it is a task, for iterations 0 to `count` on the call's workers.
struct Invoke {
  int procedure;
  std::vector<Buffer> buffers;
  std::vector<Index> arguments;
  Index count;
};

struct Statement : std::variant<Define, Let, Store, Fetch, Allocate, For, If, Leave, Fault, RoutineCall, Invoke> {
  using variant::variant;
};

// ---- Programs ----

/// A function that sees only its parameters. No buffer that it writes overlaps another of them, unless both
/// `may_alias`.
struct Procedure {
  /// What a task is told of its share: the iterations to run, and which worker runs them.
  struct Share {
    Var begin;
    Var end;
    Var worker;
  };

  std::string name;  ///< The user's text: any bytes, and not unique.
  std::vector<Buffer> buffers;
  std::vector<Var> variables;
  std::optional<Share> share;  ///< Only a task has one.
  Body body;
};

inline bool needs_fence(const Procedure& procedure) {
  return std::ranges::any_of(procedure.buffers, [](const Buffer& buffer) { return buffer->streams.has_value(); });
}

/// A lowered function. The last procedure is its entry: that takes the inputs, the outputs and the constants, in this
/// order, and the signature's dimensions and then its strides.
struct Program {
  Signature signature;
  const Target* target = nullptr;
  std::string definition;  ///< The function as text, for a comment.
  std::vector<Procedure> procedures;
};

}  // namespace tenloom::loops
