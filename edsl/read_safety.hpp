#pragma once

#include <span>
#include <string>

#include "edsl/nodes.hpp"

namespace tenloom {

/// Decides for each read in `bodies` how it stays in bounds: by proof, by a condition on the sizes that is exactly
/// what the read needs, or by a check as it runs. Throws for a read that is surely out of bounds.
ReadSafety analyse_reads(const std::string& stage, std::span<const Axis> axes, std::span<const Expr> bodies);

/// What a failed check says, before the offending index.
std::string describe_stray_read(const std::string& stage, const TenExpr& tensor, int axis);

/// The same for an index of the scatter `tensor`.
std::string describe_stray_write(const std::string& name, const TenExpr& tensor, int axis);

}  // namespace tenloom
