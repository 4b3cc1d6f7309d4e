#include "edsl/ops/general_convolution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "edsl/ops/contraction.hpp"
#include "edsl/ops/pad.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

/// `items`, each moved to its position in `positions`.
template <class Item>
std::vector<Item> arranged(const std::vector<Item>& items, const std::vector<int>& positions) {
  std::vector<Item> result = items;
  for (std::size_t i = 0; i < items.size(); ++i) result[positions[i]] = items[i];
  return result;
}

/// The operands of a convolution. Their shapes, like every list below, are in the order of the layout's lists.
struct Convolver {
  Convolver(const TenExpr& given_images, const TenExpr& given_weights, const GeneralConvolution& given)
      : images(given_images),
        weights(given_weights),
        how(given),
        image_shape(pick(images.shape(), how.layout.images)),
        weight_shape(pick(weights.shape(), how.layout.weights)) {}

  int rank() const { return static_cast<int>(how.slides.size()); }

  /// The stage `name`, shaped as the result.
  TenExpr result(const std::string& name, const std::function<Expr(const Indices&)>& element) const {
    std::vector<DimExpr> extents = {image_shape[0], weight_shape[0]};
    for (int i = 0; i < rank(); ++i) extents.push_back(how.slides[i].places(image_shape[i + 2], weight_shape[i + 2]));
    std::vector<std::string> names = place_names(rank());
    names.insert(names.begin(), {"n", "o"});
    return compute(name, arranged(extents, how.layout.result), arranged(names, how.layout.result),
                   [&](const Indices& point) { return element(pick(point, how.layout.result)); });
  }

  TenExpr images;
  TenExpr weights;
  GeneralConvolution how;
  ShapeExpr image_shape;
  ShapeExpr weight_shape;
};

/// With no input dilation.
TenExpr convolve_directly(const std::string& name, const Convolver& convolver) {
  const GeneralConvolution& how = convolver.how;
  std::vector<Padding> border(2);
  for (const Slide& slide : how.slides) border.push_back({slide.before, slide.after});
  const TenExpr padded = padded_if_needed(convolver.images, arranged(border, how.layout.images), 0);

  // The sum runs over the weights in the order in which they are stored.
  std::vector<std::string> names = tap_names(convolver.rank());
  names.insert(names.begin(), {"o", "c"});
  names = arranged(names, how.layout.weights);
  std::vector<Axis> depth;
  Indices in_weights(names.size(), 0);
  for (const int axis : other_axes({how.layout.weights.data(), 1}, convolver.weights.rank()))
    in_weights[axis] = depth.emplace_back(reduce_axis(names[axis], convolver.weights.shape()[axis]));
  const Indices taps = pick(in_weights, how.layout.weights);

  return convolver.result(name, [&](const Indices& point) {
    Indices in_images = {point[0], taps[1]};
    if (how.groups != 1) {
      const Expr group = divided(point[1], *exact_quotient(convolver.weight_shape[0], how.groups));
      in_images[1] = scaled(group, convolver.weight_shape[1]) + taps[1];
    }
    for (int i = 0; i < convolver.rank(); ++i) in_images.push_back(how.slides[i].index(point[i + 2], taps[i + 2]));
    return sum_of_products(padded(arranged(in_images, how.layout.images)),
                           convolver.weights(with_index(in_weights, how.layout.weights[0], point[1])), depth,
                           *how.type);
  });
}

/// The `x` from 0 up to `modulus` for which `value * x % modulus` is 1 % `modulus`. The two must be coprime.
std::int64_t modular_inverse(std::int64_t value, std::int64_t modulus) {
  value %= modulus;
  return value <= 1 ? value : (1 + modulus * (value - modular_inverse(modulus, value))) / value;
}

/// One sliding axis of a convolution with input dilation, in terms of one without.
///
/// Say that a window ends at `end` of the dilated input, and count its taps backwards from there. In units of `common`,
/// tap `t` then lies at `end - t * step`, and the input's elements at the multiples of `count`. With `end` written as
/// `position * count + phase * step`, the taps that meet an element are `phase + u * count`, and they meet the elements
/// `position - u * step`.
class Phases {
 public:
  Phases(const Slide& slide, const DimExpr& extent, const DimExpr& window)
      : common_(std::gcd(slide.window_dilation, slide.input_dilation)),
        count_(slide.input_dilation / common_),
        step_(slide.window_dilation / common_),
        original_(slide),
        plain_(slide),
        window_(window),
        first_end_(slide.span(window) - 1 - slide.before) {
    if (slide.input_dilation == 1) return;
    const DimExpr last_end = first_end_ + (slide.places(extent, window) - 1) * slide.stride;
    // With a step this may be one lower than it need be, but the prover cannot see that the division is exact.
    first_position_ = (first_end_ / common_ - (step_ == 1 ? 0 : (count_ - 1) * step_)) / count_;
    DimExpr last_position = last_end / common_ / count_;
    // With no places at all, a stride could put the last before the first.
    if (slide.stride > 1) last_position = simplified(max(last_position, first_position_));
    plain_ = {.before = (taps() - 1) * step_ - first_position_,
              .after = last_position + 1 - extent,
              .window_dilation = step_};
  }

  std::int64_t count() const { return count_; }
  DimExpr taps() const { return (window_ + (count_ - 1)) / count_; }
  const Slide& plain_slide() const { return plain_; }

  /// Which of the given weights is `tap` of `phase`. Where that is none, it makes `exists` false.
  Expr source_of(const Expr& phase, const Expr& tap, Expr& exists) const {
    if (count_ == 1) return tap;
    const DimExpr missing = taps() * count_ - window_;
    Expr source = shifted(tap * count_ - phase, count_ - 1 - missing);
    if (missing != 0) exists = exists && source >= 0;
    return source;
  }

  /// The phase and the position of the window at `place`. If it meets no element, this makes `exists` false.
  std::pair<Expr, Expr> locate(const Expr& place, Expr& exists) const {
    if (original_.input_dilation == 1) return {DimExpr(0), place};
    const Expr exact_end = shifted(scaled(place, original_.stride), first_end_);
    if (common_ != 1) exists = exists && exact_end % common_ == 0;
    const Expr end = divided(exact_end, common_);
    if (count_ == 1) return {DimExpr(0), shifted(end, 0 - first_position_)};
    const Expr phase = scaled(end, modular_inverse(step_, count_)) % count_;
    return {phase, shifted((step_ == 1 ? end : end - phase * step_) / count_, 0 - first_position_)};
  }

 private:
  std::int64_t common_;
  std::int64_t count_;
  std::int64_t step_;
  Slide original_;
  Slide plain_;
  DimExpr window_;
  DimExpr first_end_;
  DimExpr first_position_ = 0;
};

Expr zero_unless(const Expr& exists, const Expr& value) {
  return exists->as<node::Constant>() ? value : select(exists, value, 0);
}

/// The weights, with an output channel for each of their own and each combination of phases.
TenExpr weights_by_phase(const std::string& name, const Convolver& convolver, const std::vector<Phases>& axes) {
  const std::vector<int>& order = convolver.how.layout.weights;
  std::vector<DimExpr> channels = {convolver.weight_shape[0]};
  for (const Phases& axis : axes) channels.emplace_back(axis.count());
  std::vector<DimExpr> extents = {ShapeExpr(channels).size(), convolver.weight_shape[1]};
  for (const Phases& axis : axes) extents.push_back(axis.taps());
  return compute(name, arranged(extents, order), {}, [&](const Indices& stored) {
    const Indices point = pick(stored, order);
    const Indices channel_and_phases = point_at(point[0], channels);
    Indices source = {channel_and_phases[0], point[1]};
    Expr exists = true;
    for (std::size_t i = 0; i < axes.size(); ++i)
      source.push_back(axes[i].source_of(channel_and_phases[i + 1], point[i + 2], exists));
    return zero_unless(exists, convolver.weights(arranged(source, order)));
  });
}

TenExpr convolve_by_phases(const OperatorCall& call, const Convolver& convolver) {
  std::vector<Phases> axes;
  GeneralConvolution plain = convolver.how;
  for (int i = 0; i < convolver.rank(); ++i) {
    axes.emplace_back(plain.slides[i], convolver.image_shape[i + 2], convolver.weight_shape[i + 2]);
    plain.slides[i] = axes.back().plain_slide();
  }
  const TenExpr weights = weights_by_phase(call.stage("weights"), convolver, axes);
  const TenExpr phases = convolve_directly(call.stage("phases"), Convolver(convolver.images, weights, plain));
  return convolver.result(call.name, [&](Indices point) {
    Expr exists = true;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const auto [phase, position] = axes[i].locate(point[i + 2], exists);
      if (axes[i].count() != 1) point[1] = point[1] * axes[i].count() + phase;
      point[i + 2] = position;
    }
    return zero_unless(exists, phases(arranged(point, plain.layout.result)));
  });
}

GeneralConvolution checked(const OperatorCall& call, GeneralConvolution how) {
  const int rank = static_cast<int>(how.slides.size()) + 2;
  if (call.operands[0].rank() != rank || call.operands[1].rank() != rank)
    call.refuse(fmt::format("both must have rank {}", rank));
  for (std::vector<int>* order : {&how.layout.images, &how.layout.weights, &how.layout.result}) {
    if (std::ssize(*order) != rank)
      call.refuse(fmt::format("the layout [{}] must list every axis", fmt::join(*order, ", ")));
    *order = call.axes(*order, rank);
  }
  for (const Slide& slide : how.slides) slide.check(call);
  if (!how.type) how.type = product_type(call);
  return how;
}

void check_channels(const OperatorCall& call, const Convolver& convolver) {
  const DimExpr& groups = convolver.how.groups;
  if (is_surely_negative(groups - 1))
    call.refuse(fmt::format("groups must be at least 1, but is {}", to_string(groups)));
  if (const DimExpr taken = convolver.weight_shape[1] * groups; convolver.image_shape[1] != taken) {
    call.refuse(
        fmt::format("the images have {} channels, but the weights take {}{}", to_string(convolver.image_shape[1]),
                    to_string(taken), groups == 1 ? "" : fmt::format(" in {} groups", to_string(groups))),
        fmt::format("axis {} of the weights runs over the input channels of one group",
                    convolver.how.layout.weights[1]));
  }
  if (!exact_quotient(convolver.weight_shape[0], groups)) {
    call.refuse(fmt::format("{} output channels do not divide into {} groups", to_string(convolver.weight_shape[0]),
                            to_string(groups)));
  }
}

}  // namespace

TenExpr general_convolution(const std::string& name, const TenExpr& images, const TenExpr& weights,
                            const GeneralConvolution& convolution) {
  const OperatorCall call{name, {images, weights}};
  const Convolver convolver(images, weights, checked(call, convolution));
  check_channels(call, convolver);
  const bool is_dilated =
      std::ranges::any_of(convolution.slides, [](const Slide& slide) { return slide.input_dilation > 1; });
  return is_dilated ? convolve_by_phases(call, convolver) : convolve_directly(name, convolver);
}

}  // namespace tenloom
