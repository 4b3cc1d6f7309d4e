#include <fmt/format.h>

#include <algorithm>

#include "codegen/lowering/routines.hpp"
#include "schedules/patterns.hpp"
#include "schedules/refusals.hpp"

namespace tenloom::loops {

void call_packer(Context& context, int id, const Nest& nest, int depth, std::shared_ptr<const Intent> intent) {
  const StagePlan& stage = context.plan.stages[id];
  const Definition& definition = context.definitions[id];
  const auto loops = std::span(nest.loops).subspan(depth);
  const auto require = [&](bool holds, const char* reason) {
    if (holds) return;
    refuse_tensorize(stage, reason,
                     "tensorize takes a sum of products, or loops over the channels, kernel rows, kernel columns and "
                     "output positions "
                     "of a copy of windows, stored in that order");
  };
  require_rectangle(stage, nest, depth);

  const NestLoop& positions = loops.back();
  const auto position = std::ranges::find_if(
      definition.axes, [&](const Axis& axis) { return stride_of(nest.point(axis->var), positions.var) == 1; });
  require(position != definition.axes.end(), "its innermost loop does not run along an axis");
  const std::optional<PatchCopy> copy = match_patch_copy(definition.axes, definition.bodies[0], *position);
  require(copy.has_value(), "the stage is not a copy of an image's windows, padded with zeros");
  const TenExpr& image = copy->read->as<node::Read>()->tensor;
  const std::optional<int> producer = context.plan.id_of(image);
  require(!producer || std::holds_alternative<Root>(context.plan.stages[*producer].placement),
          "the image is not computed whole");

  // The loops that are left once those over the window are taken out.
  std::vector<const NestLoop*> others;
  for (const NestLoop& loop : loops.first(loops.size() - 1)) others.push_back(&loop);
  Facts& facts = context.builder.facts();
  const auto take_loop = [&](const std::optional<Axis>& tap) -> const NestLoop* {
    if (!tap) return nullptr;
    const auto found =
        std::ranges::find(others, nest.point((*tap)->var), [](const NestLoop* loop) { return Index(loop->var); });
    require(found != others.end(), "it does not hold the whole window");
    const NestLoop* loop = *found;
    others.erase(found);
    return loop;
  };
  const NestLoop* kernel_rows = take_loop(copy->rows.tap);
  const NestLoop* kernel_columns = take_loop(copy->columns.tap);
  std::erase_if(others, [](const NestLoop* loop) { return loop->range.extent() == 1; });
  require(others.size() <= 1, "it has more than one loop over channels");
  const NestLoop* channels = others.empty() ? nullptr : others[0];
  const auto extent_of = [](const NestLoop* loop) { return loop ? loop->range.extent() : 1; };

  const Access out =
      flatten_inside(context.home_of(definition.tensor).at(0, nest.point(definition.axes)), loops, facts);
  const auto stride = [&](const Access& access, const Var& var) {
    const std::optional<Index> found = stride_of(access.indices[0], var);
    require(found.has_value(), "a loop does not step evenly through memory");
    return *found;
  };
  require(positions.most == 1 || stride(out, positions.var) == 1, "output positions are not stored side by side");
  std::optional<Index> out_stride;
  Index rows_inside = 1;
  for (const NestLoop* loop : {kernel_columns, kernel_rows, channels}) {
    if (!loop || loop->most == 1) continue;
    if (!out_stride) out_stride = stride(out, loop->var);
    require(stride(out, loop->var) == *out_stride * rows_inside, "its loops are not stored in order");
    rows_inside = rows_inside * extent_of(loop);
  }

  const Var y("y");
  const Var x("x");
  std::vector<Index> indices;
  for (const Expr& index : copy->read->operands) indices.push_back(nest.point(*index->index));
  indices[copy->rows.dimension] = y;
  indices[copy->columns.dimension] = x;
  const Access pixel = flatten_inside(context.home_of(image).at(image.component(), indices), loops, facts);
  Access corner = at_start(pixel, loops);
  corner.indices[0] = substitute(substitute(corner.indices[0], y, 0), x, 0);
  const Index first = substitute(nest.point((*position)->var), positions.var, 0);
  require(std::ranges::none_of(loops, [&](const NestLoop& loop) { return mentions(first, loop.var); }),
          "it has more than one loop over positions");

  context.builder.call({Routine::pack_patches,
                        image.dtype(),
                        {at_start(out, loops),
                         out_stride.value_or(0),
                         corner,
                         channels ? stride(pixel, channels->var) : 0,
                         stride(pixel, y),
                         stride(pixel, x),
                         extent_of(channels),
                         image.shape()[copy->rows.dimension].index(),
                         image.shape()[copy->columns.dimension].index(),
                         extent_of(kernel_rows),
                         extent_of(kernel_columns),
                         copy->rows.stride,
                         copy->columns.stride,
                         copy->rows.dilation,
                         copy->columns.dilation,
                         copy->rows.padding,
                         copy->columns.padding,
                         copy->output_width,
                         first,
                         extent_of(&positions)},
                        std::move(intent)});
}

}  // namespace tenloom::loops
