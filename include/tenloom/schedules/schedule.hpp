#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/edsl/function.hpp>

namespace tenloom {

/// The loops of one tensor of a Schedule, valid while that lives. A primitive that could change the answer, other than
/// by the order of a float reduction, throws: at once where that can be told, or else when the schedule is built.
class Stage {
 public:
  /// The tensor that this computes.
  TenExpr tensor() const;
  /// The loops as they now stand, outermost first.
  std::vector<Axis> loops() const;
  /// The loop of that name.
  Axis loop(const std::string& name) const;

  /// Replaces a loop by an outer one and an inner one of `factor` iterations; the last tile may be smaller.
  /// By default loop `i` gives `io` and `ii`.
  std::pair<Axis, Axis> split(const Axis& axis, std::int64_t factor, const std::string& outer_name = {},
                              const std::string& inner_name = {});
  /// Replaces a loop and the one directly inside it by a single loop.
  Axis fuse(const Axis& outer, const Axis& inner, const std::string& name = {});
  /// Splits two loops, and gives the outer halves and then the inner ones, which is also their new order.
  std::array<Axis, 4> tile(const Axis& i, const Axis& j, std::int64_t i_factor, std::int64_t j_factor,
                           const std::array<std::string, 4>& names = {});
  /// Puts these loops in this order, in the places that they now take. The others stay where they are.
  Stage reorder(const std::vector<Axis>& axes);

  /// Shares a spatial loop among threads.
  Stage parallel(const Axis& axis);
  /// Runs a spatial loop of constant extent in SIMD lanes. It need not be innermost.
  Stage vectorize(const Axis& axis);
  /// Writes out each iteration of a loop of constant extent.
  Stage unroll(const Axis& axis);
  /// Hands this loop and those inside it to one of the runtime's kernels: the register tile for a sum of products, or
  /// the convolution packer for a stage that copies windows of an image.
  Stage tensorize(const Axis& axis);

  /// For a reduction whose terms are those up to `axis`, or from it on, as in `sum(select(k <= i, x(k), 0), {k})`:
  /// drops the loop of `axis`, and has each step of the reduction's loop store the result so far.
  Stage accumulate(const Axis& axis);

  /// For a stage that selects by ranges of `axis`, as a concatenation does: runs its loops once for each range. Where a
  /// range only copies a whole stage, that stage writes there itself.
  Stage partition(const Axis& axis);

  /// Computes, in each iteration of a loop of `consumer`, just the part that the iteration needs.
  Stage compute_at(const TenExpr& consumer, const Axis& axis);
  /// Keeps what `compute_at` computes from one iteration of its loop to the next, in a rolling buffer that lives in
  /// this loop further out. Each iteration then computes only what is new to it.
  Stage store_at(const TenExpr& consumer, const Axis& axis);
  /// The same, with the buffer living for the whole call.
  Stage store_root();
  /// Computes this stage inside the loops of `sibling` down to `axis`, the same part of both in each iteration. They
  /// must have one shape and one place, and neither may depend on the other.
  Stage compute_with(const TenExpr& sibling, const Axis& axis);
  /// Computes each element where it is read, and stores nothing.
  Stage compute_inline();
  /// Computes the whole tensor before its consumers, as is the default.
  Stage compute_root();

  /// Makes this stage read a copy of `source`, and returns the copy, which is a stage like any other.
  TenExpr cache_read(const TenExpr& source, const std::string& name = {});
  /// Moves this stage's work to a new stage with the same axes, which it returns and then only copies.
  TenExpr cache_write(const std::string& name = {});
  /// Moves the reduction over the other loops to a new stage, which it returns, and in which an axis named like `axis`
  /// is spatial. This stage is left to reduce over `axis`.
  TenExpr rfactor(const Axis& axis, const std::string& name = {});
  /// Stores the element at the tensor's own axes at `position` instead, such as `{j / 16, k, j % 16}`, padding as
  /// needed. The loops stay as they are.
  Stage transform_layout(const std::vector<Expr>& position);

  /// In each iteration of a loop, asks the cache for what the iteration `distance` ahead will read of `source`.
  Stage prefetch(const TenExpr& source, const Axis& axis, std::int64_t distance = 1);
  /// Writes whole, aligned vectors past the cache, which suits a large result that is not read soon. It does so in a
  /// call where the tensor has at least `from_bytes`, and its rows are whole vectors.
  Stage stream(std::int64_t from_bytes = 0);

 private:
  friend class Schedule;
  Stage(detail::Plan& plan, int id) : plan_(&plan), id_(id) {}

  detail::Plan* plan_;
  int id_;
};

/// How to compute a Function. It starts as plain loops, one nest for each tensor.
class Schedule {
 public:
  explicit Schedule(const Function& function);
  /// A copy has its own loops.
  Schedule(const Schedule& other);
  Schedule(Schedule&& other) noexcept;
  Schedule& operator=(Schedule other) noexcept;
  ~Schedule();

  /// The stage of a tensor, or of that name.
  Stage operator[](const TenExpr& tensor);
  Stage operator[](const std::string& name);

  /// Leaves every stage that no primitive names, before this call or after, to the automatic scheduler.
  void auto_rest();

  /// What it computes.
  const Function& function() const;
  const detail::Plan& plan() const { return *plan_; }
  detail::Plan& plan() { return *plan_; }

 private:
  std::unique_ptr<detail::Plan> plan_;
};

/// Whether the functions are equal, and the same primitives were applied to them in the same order.
bool operator==(const Schedule& a, const Schedule& b);

}  // namespace tenloom
