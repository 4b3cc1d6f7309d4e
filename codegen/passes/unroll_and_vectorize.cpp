#include <fmt/format.h>

#include <bit>
#include <utility>

#include <tenloom/runtime/error.hpp>

#include "codegen/passes/passes.hpp"
#include "codegen/passes/vector/body.hpp"
#include "codegen/rewriter.hpp"

namespace tenloom::loops {
namespace {

/// As in the check of a schedule, which cannot know the extents of a stage that is attached.
constexpr double most_copies = 16384;

/// Writes out a loop in steps of `lanes` iterations. The steps that may not be needed are under tests. `copies` is how
/// many times the loops round it write it out.
void write_out(Rewriter& rewriter, const For& loop, const Target& target, double& copies) {
  Builder& builder = rewriter.builder();
  const Range range = rewriter(loop.range);
  const Index extent = builder.facts().simplify(lift_extremes(range.extent()));
  const std::optional<std::int64_t> most = builder.facts().greatest(extent);
  if (!most || *most > std::max(widest_vector, longest_unroll)) {
    const For serial{loop.var, loop.range, LoopKind::serial, 1, loop.reduces, loop.body};
    return rewriter.copy(serial, range);
  }
  const double own = std::max(1.0, static_cast<double>(*most) / (loop.kind == LoopKind::vector ? 8 : 1));
  const double outer = std::exchange(copies, copies * own);
  if (copies > most_copies) {
    throw Error(
        fmt::format("cannot write out loop {}: with the loops round it, that makes more than {} copies of the body",
                    loop.var.name(), most_copies),
        "unroll fewer or shorter loops");
  }
  for (std::int64_t done = 0; done < *most; done += loop.lanes) {
    const auto lanes = static_cast<int>(std::min<std::int64_t>(loop.lanes, std::bit_ceil<std::uint64_t>(*most - done)));
    builder.branch(std::array{extent - 1 - done}, [&] {
      if (lanes > 1) return emit_vector_body(rewriter, loop, {range.begin + done, extent - done, lanes}, target);
      rewriter.bind(loop.var, range.begin + done);
      rewriter.copy(loop.body);
    });
  }
  copies = outer;
}

}  // namespace

Body unroll_and_vectorize(const Body& body, const Facts& facts, const Target& target) {
  double copies = 1;
  return Rewriter::run(body, facts, [&](Rewriter& rewriter, const Statement& statement) {
    const auto* loop = std::get_if<For>(&statement);
    if (!loop || (loop->kind != LoopKind::unrolled && loop->kind != LoopKind::vector)) return false;
    write_out(rewriter, *loop, target, copies);
    return true;
  });
}

}  // namespace tenloom::loops
