#include "schedules/automatic/convolution.hpp"

#include <algorithm>
#include <cmath>

#include "edsl/graph.hpp"
#include "schedules/automatic/contraction.hpp"
#include "schedules/automatic/plain_loops.hpp"
#include "schedules/patterns.hpp"
#include "schedules/rewrite.hpp"
#include "schedules/sameness.hpp"

namespace tenloom {
namespace {

constexpr std::int64_t longest_stride = 4;
/// With no more channels than this, packing the windows costs more than copying the image.
constexpr double few_channels = 7;

/// The tap for a distance from the start of a window, and the other way round.
Expr tap_at(const Convolution::Slide& slide, const Expr& distance) {
  return slide.is_flipped ? slide.taps() - 1 - distance : distance;
}

/// The axis that `image` has only as a multiple, in a sum or a difference with `tap`.
std::optional<Convolution::Slide> find_slide(const Expr& image, const Axis& tap, std::span<const Axis> axes) {
  if (!tap->range.end.is_constant()) return std::nullopt;
  for (const Axis& position : axes) {
    const auto has_both = [&](const Expr& part) {
      return part->index && part->index->scale_of(position->var) > 0 && std::abs(part->index->scale_of(tap->var)) == 1;
    };
    const std::vector<Expr> parts = post_order({&image, 1});
    const auto found = std::ranges::find_if(parts, has_both);
    if (found == parts.end()) continue;
    const Index& index = *(*found)->index;
    Convolution::Slide slide{position, tap, index.scale_of(position->var), index.scale_of(tap->var) < 0};
    const Expr distance = position * slide.stride + tap_at(slide, tap);
    if (slide.stride <= std::min(slide.taps(), longest_stride) &&
        is_same_value(image, substitute(image, {{position, DimExpr(0)}, {tap, tap_at(slide, distance)}})))
      return slide;
  }
  return std::nullopt;
}

/// `expr` at the only value of each axis that has just one.
Expr without_single_axes(const Expr& expr) {
  AxisValues values;
  for (const Axis& axis : expr->free_axes) {
    if (axis->range.extent() == 1) values.emplace_back(axis, DimExpr(axis->range.begin));
  }
  return substitute(expr, values);
}

}  // namespace

std::vector<Axis> Convolution::axes() const {
  std::vector<Axis> all = batch;
  all.insert(all.end(), {slides[0].position, slides[1].position, feature});
  return all;
}

bool Convolution::has_features_last() const {
  return std::ranges::equal(stage->as<Compute>()->axes, axes(), &Axis::same_as);
}

bool Convolution::has_constant_filter() const {
  const auto is_constant = [](const Expr& read) { return read->as<node::Read>()->tensor->as<Array>() != nullptr; };
  const auto is_open = [](const Expr& part) {
    return part->as<node::SizeValue>() && !part->as<node::SizeValue>()->size.is_constant();
  };
  return feature.extent().as_constant() && channel.extent().as_constant() &&
         std::ranges::all_of(reads_in({&filter, 1}), is_constant) &&
         std::ranges::none_of(post_order({&filter, 1}), is_open);
}

TenExpr Convolution::part(const std::string& suffix, const std::vector<Axis>& own, const Expr& body) const {
  return derive_stage(*stage->as<Compute>(), stage.name() + suffix, own, {body});
}

Expr Convolution::filter_at(const Expr& k, const Expr& c, const Expr& r, const Expr& s) const {
  return substitute(
      filter,
      {{feature, k}, {channel, c}, {slides[0].tap, tap_at(slides[0], r)}, {slides[1].tap, tap_at(slides[1], s)}});
}

TenExpr Convolution::pad_image(const std::array<Index, 2>& extents) const {
  std::vector<Axis> own = batch;
  AxisValues values;
  Expr inside = true;
  for (const int i : {0, 1}) {
    const Slide& slide = slides[i];
    const Axis& axis = own.emplace_back(make_axis(slide.position.name(), {0, extents[i]}, false));
    values.insert(values.end(), {{slide.position, DimExpr(0)}, {slide.tap, tap_at(slide, axis)}});
    if (extents[i] != slide.reach()) inside = inside && axis < DimExpr(slide.reach());
  }
  values.emplace_back(channel, own.emplace_back(spatial_twin(channel).first));
  const Expr element = substitute(image, values);
  return part("_image", own, inside->as<node::Constant>() ? element : select(inside, element, 0));
}

Expr Convolution::sum_over(const TenExpr& padded) const {
  std::vector<Expr> place(batch.begin(), batch.end());
  std::vector<Axis> depth;
  for (const Slide& slide : slides)
    place.push_back(slide.position * slide.stride + depth.emplace_back(reduce_axis(slide.tap.name(), slide.taps())));
  place.emplace_back(depth.emplace_back(reduce_axis(channel.name(), channel.extent())));
  return sum(multiply_factors(padded(place), filter_at(feature, depth[2], depth[0], depth[1])), depth);
}

TenExpr Convolution::turned(const Expr& value) const {
  if (!has_features_last()) return part("_turned", axes(), value);
  return part("", axes(), replace_reduction(stage->as<Compute>()->bodies, reduction, {&value, 1})[0]);
}

TenExpr Convolution::turned_back(const TenExpr& result, Recipe& recipe) const {
  if (has_features_last()) return result;
  const std::vector<Axis> own = axes();
  const Expr value = result(std::vector<Expr>(own.begin(), own.end()));
  TenExpr whole = with_total(stage, reduction, value);
  plan_plain_loops(whole, recipe);
  return whole;
}

std::optional<Convolution> match_convolution(const TenExpr& stage, const Product& product) {
  const Compute& compute = *stage->as<Compute>();
  const int side = product.sides[0].sliding_window() ? 0 : 1;
  if (!product.sides[side].sliding_window() || has_checks(compute) || outer_reductions(compute.bodies).size() > 1)
    return std::nullopt;
  const Expr image = without_single_axes(product.sides[side].factor);
  const Expr filter = without_single_axes(product.sides[1 - side].factor);

  std::vector<Convolution::Slide> slides;
  std::vector<Axis> channels;
  for (const Axis& axis : product.depth) {
    if (axis->range.extent() == 1) continue;
    if (axis->range.begin != 0) return std::nullopt;
    if (const std::optional<Convolution::Slide> slide = find_slide(image, axis, compute.axes))
      slides.push_back(*slide);
    else
      channels.push_back(axis);
  }
  if (channels.empty()) channels.push_back(reduce_axis("c", 1));
  std::vector<Axis> features;
  std::vector<Axis> batch;
  for (const Axis& axis : compute.axes) {
    const auto slides_along = [&](const Convolution::Slide& slide) { return slide.position.same_as(axis); };
    if (contains(filter->free_axes, axis))
      features.push_back(axis);
    else if (std::ranges::none_of(slides, slides_along))
      batch.push_back(axis);
  }
  if (slides.size() != 2 || slides[0].position.same_as(slides[1].position) || channels.size() != 1 ||
      features.size() != 1 || contains(image->free_axes, features[0])) {
    return std::nullopt;
  }
  return Convolution{stage, product.reduction, image, filter, batch, {slides[0], slides[1]}, channels[0], features[0]};
}

std::optional<TenExpr> plan_direct(const Convolution& convolution, Recipe& recipe) {
  const Target& target = recipe.target;
  const auto& [down, across] = convolution.slides;
  const DType type = convolution.reduction.dtype();
  const double channels = estimate(convolution.channel->range.end, HUGE_VAL);
  const double features = estimate(convolution.feature->range.end, HUGE_VAL);
  const double row_of_taps = channels * static_cast<double>(across.taps());
  const double filter_bytes = row_of_taps * static_cast<double>(down.taps()) * features * size_of(type);
  // Each of the packer's loads of a whole line's worth straddles two lines.
  const bool packs_slowly = target.vector_bytes >= 64;
  const bool suits = convolution.has_features_last()
                         ? row_of_taps >= 8 && features >= target.lanes(type)
                         : row_of_taps >= 16 && features >= (packs_slowly ? 1 : 2) * target.tile_columns(type);
  if (!convolution.stage.shape().size().as_constant()) return std::nullopt;
  // With one line of the result as its rows the tile reads the image in place, but each line passes over all the
  // filter.
  const bool lines_suit = estimate(across.position->range.end) >= 2 * target.tile_rows &&
                          filter_bytes <= static_cast<double>(target.l2_bytes) / 2;
  const double results = estimate(convolution.stage.shape().size().index());
  const double copied = results + results / features * channels * static_cast<double>(down.stride * across.stride);
  const bool is_cheap_to_copy =
      convolution.has_features_last() || copied * size_of(type) <= 2 * static_cast<double>(target.l2_bytes);
  const bool turning_pays = packs_slowly && !convolution.has_features_last() && channels >= target.lanes(type) &&
                            convolution.has_constant_filter();
  if (!recipe.choose.whether("padded image", suits &&
                                                 (channels <= few_channels || (packs_slowly && is_cheap_to_copy)) &&
                                                 (lines_suit || turning_pays)))
    return std::nullopt;
  const bool by_lines = recipe.choose.whether("line by line", lines_suit);

  const TenExpr padded = convolution.pad_image({down.reach(), across.reach()});
  const TenExpr turned = convolution.turned(convolution.sum_over(padded));
  const std::optional<Product> product = match_product(*turned->as<Compute>());
  if (!product) return std::nullopt;
  plan_plain_loops(padded, recipe);
  return convolution.turned_back(plan_contraction(turned, by_lines ? product->line_by_line() : *product, recipe),
                                 recipe);
}

std::optional<TenExpr> plan_filter_gradient(const TenExpr& stage, const Product& product, Recipe& recipe) {
  const Compute& compute = *stage->as<Compute>();
  const int side = product.sides[0].sliding_window() ? 0 : 1;
  const Product::Side& other = product.sides[1 - side];
  if (!product.sides[side].sliding_window() || has_checks(compute) || outer_reductions(compute.bodies).size() > 1 ||
      compute.axes.size() != 4 || product.sides[side].run.size() != 3 || other.run.size() != 1 || other.group > 0)
    return std::nullopt;
  Expr image = product.sides[side].factor;
  std::vector<Convolution::Slide> slides;
  std::vector<Axis> channels;
  for (const Axis& axis : product.sides[side].run) {
    const std::optional<Convolution::Slide> slide = find_slide(image, axis, product.depth);
    slide && slide->position->range.begin == 0 ? slides.push_back(*slide) : channels.push_back(axis);
  }
  if (slides.size() != 2 || slides[0].position.same_as(slides[1].position) ||
      estimate(channels[0]->range.extent()) < recipe.target.lanes(product.reduction.dtype()) ||
      !recipe.choose.whether("a product for each tap", true))
    return std::nullopt;

  std::vector<Axis> batch;
  std::vector<Axis> depth;
  std::vector<Expr> place;
  for (const Axis& axis : product.depth) {
    if (axis.same_as(slides[0].position) || axis.same_as(slides[1].position)) continue;
    const auto [twin, value] = spatial_twin(axis);
    image = substitute(image, {{axis, value}});
    batch.push_back(twin);
    place.push_back(depth.emplace_back(axis) - DimExpr(axis->range.begin));
  }
  for (const Convolution::Slide& slide : slides)
    place.push_back(depth.emplace_back(slide.position) * slide.stride + tap_at(slide, slide.tap));
  place.emplace_back(channels[0]);
  const Convolution swapped{stage, product.reduction,      image,       other.factor,
                            batch, {slides[0], slides[1]}, channels[0], other.run[0]};
  const TenExpr padded = swapped.pad_image({slides[0].reach(), slides[1].reach()});
  const std::vector<Axis> axes = {slides[0].tap, slides[1].tap, channels[0], other.run[0]};
  const TenExpr taps = swapped.part("_taps", axes, sum(multiply_factors(padded(place), other.factor), depth));
  const std::optional<Product> each = match_product(*taps->as<Compute>());
  if (!each) return std::nullopt;

  plan_plain_loops(padded, recipe);
  const Expr value = plan_contraction(taps, each->line_by_line(), recipe)(std::vector<Expr>(axes.begin(), axes.end()));
  TenExpr whole = with_total(stage, product.reduction, value);
  plan_plain_loops(whole, recipe);
  return whole;
}

}  // namespace tenloom
