// What the calls of the tile and of the packer have in common.

#include "codegen/lowering/routines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "schedules/refusals.hpp"

namespace tenloom::loops {

Access flatten_inside(const Access& access, std::span<const NestLoop> loops, Facts& facts) {
  const Index offset = offset_of(access);
  const Facts::Scope scope(facts);
  for (const NestLoop& loop : loops) {
    if (mentions(offset, loop.var)) facts.assume(loop.var, loop.range);
  }
  return {access.buffer, {facts.simplify(offset)}};
}

Access at_start(Access access, std::span<const NestLoop> loops) {
  for (const NestLoop& loop : loops) access.indices[0] = substitute(access.indices[0], loop.var, loop.range.begin);
  return access;
}

void require_rectangle(const StagePlan& stage, const Nest& nest, int depth) {
  const auto inner = std::span(nest.loops).subspan(depth);
  for (const NestLoop& loop : inner) {
    const auto is_bounded_by_it = [&](const NestLoop& other) {
      return mentions(other.range.begin, loop.var) || mentions(other.range.end, loop.var);
    };
    const auto tests_it = [&](const Guard& guard) { return mentions(guard.condition, loop.var); };
    if (std::ranges::none_of(inner, is_bounded_by_it) && std::ranges::none_of(nest.guards, tests_it)) continue;
    refuse_tensorize(
        stage,
        fmt::format("the loops inside it do not form a rectangle, since their bounds depend on {}", loop.axis.name()),
        fmt::format("move {} outside {}", loop.axis.name(), stage.tensorized->name()));
  }
}

}  // namespace tenloom::loops
