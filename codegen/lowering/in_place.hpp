#pragma once

// What it takes for an output to share its memory with an input, as if all reads came first.

#include <vector>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// The stages that have loops of their own at the root, in order; except that an output which overwrites an input, and
/// which nothing reads, waits until the end, when the input is least likely to be needed.
std::vector<int> order_root_stages(const Context& context);

/// Whether `output` can be written straight over `input`: no later stage of `order` reads the input, and the output's
/// own stage reads each element only to compute that same element.
bool can_write_over(const Context& context, const std::vector<int>& order, const TenExpr& output, const TenExpr& input);

/// The statements that copy one buffer of that type and shape to another.
Body copy_buffer(const Buffer& from, const Buffer& to, const TenExpr& like, const Target& target, const Facts& facts);

}  // namespace tenloom::loops
