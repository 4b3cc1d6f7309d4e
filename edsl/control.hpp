#pragma once

// The steps in which a control node is made: start it, add each region and fill in its results, and finish it.

#include <span>
#include <string>
#include <tenloom/edsl/control.hpp>

#include "edsl/nodes.hpp"

namespace tenloom {

/// How many loops and branches may be inside one another.
inline constexpr int deepest_region = 32;

Control start_scan(const Tensors& carries, const Tensors& sequences, const ScanOptions& options);
Control start_while_loop(const Tensors& carries);
Control start_choice(const TenExpr& selector, const Tensors& operands);

/// The operands that a region has parameters for.
std::span<const TenExpr> passed_operands(const Control& control);

/// Adds a region with new parameters. Those past the end of `names` are named after their operands.
Region& add_region(Control& control, std::span<const std::string> names = {});

/// Drops the sequences of a scan whose items its body does not use.
void drop_unused_sequences(Control& control);

/// Whether a tensor that the results of `region` depend on is computed in it, or is one of its parameters.
inline bool is_inside(const TenExpr& tensor, const Region& region) { return tensor->region() >= region.id; }

/// The tensors from outside `region` that its stages use or that it gives, each once.
Tensors captured_by(const Region& region);

/// The results of `region`, computed by new stages from `arguments` in place of its parameters. Those may
/// include stages.
Tensors instantiate(const Region& region, std::span<const TenExpr> arguments);

/// All the tensors of the node. Throws unless the results of its regions fit.
Tensors finish(Control control);

/// "scan", "while_loop" or "choose".
const char* name_of(Control::Kind kind);

/// How many of the last tensors of a node are the stacked old carries of a scan.
inline std::size_t count_old_carries(const TensorNode& node) {
  const auto* control = node.as<Control>();
  return control && control->kind == Control::Kind::scan ? control->carries : 0;
}

}  // namespace tenloom
