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
