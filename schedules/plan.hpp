#pragma once

// What a Schedule holds. The primitives change it, and lowering reads it. Each `text::Place` in it is
// where a later refusal points.

#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/error.hpp>
#include <tenloom/schedules/schedule.hpp>

#include "edsl/names.hpp"
#include "edsl/nodes.hpp"
#include "edsl/text/source.hpp"
#include "schedules/loop_kind.hpp"
#include "schedules/rewrite.hpp"

namespace tenloom {

using detail::Plan;

struct Split {
  Axis parent;
  Axis outer;
  Axis inner;
  std::int64_t factor;
};

struct Fuse {
  Axis outer;
  Axis inner;
  Axis fused;
};

struct Loop {
  Axis axis;
  LoopKind kind = LoopKind::serial;
  text::Place place;  ///< Of the step that gave it its kind.
};

/// Where a stage is computed.
struct Root {};
struct Inlined {};
struct Attached {
  int owner;  ///< The stage that has the loop.
  Axis axis;
  text::Place place;
};

struct Prefetch {
  TenExpr source;
  Axis axis;
  std::int64_t distance;
  text::Place place;
};

/// A reduction over one axis that stores a result at each step.
struct Running {
  Axis axis;          ///< The spatial axis that has no loop of its own,
  Index position;     ///< and its value in terms of the reduction's axis.
  bool is_exclusive;  ///< Whether a step stores before it takes in its own term.
  text::Place place;
};

using Placement = std::variant<Root, Inlined, Attached>;

struct StagePlan {
  std::string name;
  Definition definition;  ///< With its speculative reads marked, and its checks in place.
  /// The axes of the reduction whose loops are scheduled. Any other runs as plain loops where its value is needed.
  std::vector<Axis> reduced;
  bool is_output = false;
  bool is_taken_whole = false;  ///< Whether it is an operand of a scatter or a control node.
  std::optional<Running> running;
  std::optional<int> partitioned;  ///< The position of the axis for whose ranges the loops run apart.

  std::vector<std::variant<Split, Fuse>> relations;  ///< How `loops` come from the axes, in order.
  std::vector<Loop> loops;
  Placement placement;
  std::vector<int> attached;       ///< The stages that are placed at one of `loops`.
  std::optional<Placement> store;  ///< Where a rolling buffer lives.
  std::optional<Attached> leader;  ///< The stage and loop that this is computed with.
  std::vector<int> stored;         ///< The stages whose `store` is one of `loops`,
  std::vector<int> followers;      ///< and those whose `leader` is.
  std::vector<Prefetch> prefetches;
  std::optional<std::int64_t> streams;  ///< From what size, in bytes.
  std::optional<Axis> tensorized;       ///< The outermost loop that a runtime kernel takes over.
  text::Place tensorize_place;
  std::vector<Index> layout;  ///< Where the element at the axes is stored. Empty for row-major order.

  /// The position of a loop in `loops`.
  std::optional<int> position_of(const Axis& axis) const;
  /// The axis, or the fused loop, of which the last loop is the innermost part. There must be a loop.
  Axis row() const;
};

/// A primitive as it was applied.
struct Record {
  /// A list of expressions is a position in terms of the stage's axes.
  using Argument = std::variant<Axis, std::int64_t, TenExpr, std::vector<Expr>>;

  std::optional<int> stage;
  std::string_view primitive;
  std::vector<Argument> arguments;
  std::vector<Argument> results;
};

struct detail::Plan {
  Function function;
  std::vector<StagePlan> stages;  ///< A stage's position here is its id.
  std::vector<int> order;         ///< The ids, producers first.
  std::unordered_map<const TensorNode*, int> ids;
  UniqueNames names;
  std::vector<Record> records;
  bool auto_rest = false;
  text::Place place;  ///< Of the step that is being applied, if that comes from a text.

  explicit Plan(const Function& source);

  /// Adds a stage of plain loops, and returns its id. The caller puts it in `order`.
  int add_stage(const TenExpr& tensor, std::string name);
  /// Adds a stage that a primitive makes, just before `consumer` in `order`. Its `bodies` keep their marks.
  TenExpr add_stage_before(int consumer, const std::string& name, std::vector<Axis> axes, std::vector<Expr> bodies);
  /// Nothing for inputs and constants.
  std::optional<int> id_of(const TenExpr& tensor) const;
  /// The name of a stage, input or constant.
  const std::string& name_of(const TenExpr& tensor) const;
};

/// The reduction in a stage's definition that its loops run.
std::optional<Expr> scheduled_reduction(const StagePlan& stage, std::span<const Expr> bodies);

/// The stages, producers first, with those that are computed with one another side by side. Throws if there is no such
/// order.
std::vector<int> computation_order(const Plan& plan);

/// Throws unless the plan as a whole is legal. The primitives have checked what each could by itself.
void validate(const Plan& plan);

/// The part of `validate` that concerns `accumulate`.
void check_running(const StagePlan& stage);

}  // namespace tenloom
