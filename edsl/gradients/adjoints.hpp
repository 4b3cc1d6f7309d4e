#pragma once

// Reverse mode. A tensor's adjoint is the gradient by it; each node, last first, turns its own adjoints into parts of
// those of its producers.

#include <optional>
#include <span>
#include <tenloom/edsl/control.hpp>
#include <unordered_map>
#include <unordered_set>

#include "edsl/nodes.hpp"

namespace tenloom::gradients {

struct Adjoint {
  TenExpr tensor;
  /// Whether some elements are 0 because the original's are not used. Those must stay 0 when times an infinity or NaN.
  bool has_holes = false;
};

class Adjoints {
 public:
  /// Whether `tensor` changes with those that the gradient is by.
  bool is_active(const TenExpr& tensor) const { return active_.contains(tensor); }
  void activate(const TenExpr& tensor);
  /// Activates the tensors of a node if any of its producers is active, and says whether one is.
  bool follow(const TenExpr& tensor);

  /// Adds to the adjoint of `tensor`, if that is active.
  void add(const TenExpr& tensor, Adjoint part);
  /// The sum of the parts, if there are any.
  std::optional<Adjoint> total(const TenExpr& tensor);
  TenExpr total_or_zeros(const TenExpr& tensor);

 private:
  std::unordered_set<TenExpr> active_;
  std::unordered_map<TenExpr, std::vector<Adjoint>> parts_;
};

/// Whether an input also gets what reaches it by way of other inputs.
enum class Reach : std::uint8_t { through_inputs, up_to_inputs };

/// The adjoints of `inputs`, given those of some tensors that are computed from them.
Tensors pull_back(std::span<const std::pair<TenExpr, Adjoint>> seeds, std::span<const TenExpr> inputs, Reach reach);

/// Takes the step for each of `nodes` that has an adjoint, last first.
void pull_back_nodes(std::span<const TenExpr> nodes, Adjoints& adjoints);

/// The step for each kind of node, given its first tensor.
void pull_back_stage(const TenExpr& stage, Adjoints& adjoints);
void pull_back_scatter(const TenExpr& tensor, Adjoints& adjoints);
void pull_back_control(const TenExpr& tensor, Adjoints& adjoints);

/// The sum of tensors of one type and shape. One that is a scatter into zeros is scattered into the rest.
TenExpr added(const std::string& name, const Tensors& parts);

TenExpr filled(const std::string& name, DType type, const ShapeExpr& shape, const Expr& value);

inline std::string adjoint_name(const TenExpr& tensor) { return "d_" + tensor.name(); }

}  // namespace tenloom::gradients
