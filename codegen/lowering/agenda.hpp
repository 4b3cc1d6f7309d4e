#pragma once

// The order in which nodes run, and what memory that lets them share.

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// Fills in the context's agenda, uses and heirs. An output that overwrites an input, and that nothing reads, waits
/// until the end, when the input is least likely to be needed.
void make_agenda(Context& context);

/// Whether `output` can be written straight over `input`: no later node reads the input, and the output's own stage
/// reads each element only to compute that same element.
bool can_write_over(const Context& context, const TenExpr& output, const TenExpr& input);

/// Whether the scatter `result` can change its base, a parameter of `region`, where it lies: nothing else reads the
/// base from then on.
bool can_scatter_in_place(const Context& context, const Region& region, const TenExpr& result, const TenExpr& base);

}  // namespace tenloom::loops
