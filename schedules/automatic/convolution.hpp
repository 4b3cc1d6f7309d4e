#pragma once

// A product seen as a convolution of an image, and the stages that the ways to compute one have in common.

#include <array>
#include <optional>
#include <vector>

#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// A stage that sums over channels and over a window of fixed size, with no gaps, that slides along two axes.
struct Convolution {
  struct Slide {
    Axis position;
    Axis tap;
    std::int64_t stride;
    bool is_flipped;  ///< Whether later taps read earlier elements, as they do in a gradient.

    std::int64_t taps() const { return tap->range.end.constant(); }
    /// How many elements the windows cover.
    Index reach() const { return (position->range.end - 1) * stride + taps(); }
  };

  TenExpr stage;
  Expr reduction;
  Expr image;
  Expr filter;
  std::vector<Axis> batch;  ///< The stage's axes that are not named below. The filter is the same along them.
  std::array<Slide, 2> slides;
  Axis channel;
  Axis feature;

  /// The stage's axes, with the features last.
  std::vector<Axis> axes() const;
  bool has_features_last() const;
  /// Whether the weights are all known when the kernel is built.
  bool has_constant_filter() const;
  /// A stage for a part of the work, named after the whole.
  TenExpr part(const std::string& suffix, const std::vector<Axis>& own, const Expr& body) const;

  /// The weight of the element that is `(r, s)` from the start of a window.
  Expr filter_at(const Expr& k, const Expr& c, const Expr& r, const Expr& s) const;
  /// A stage over (batch, row, column, channel) with all that the windows read, padding too, and 0 beyond.
  TenExpr pad_image(const std::array<Index, 2>& extents) const;
  /// The reduction in terms of that stage.
  Expr sum_over(const TenExpr& padded) const;

  /// A stage over `axes()` with `value` for the reduction. It has the epilogue if the features were last already.
  TenExpr turned(const Expr& value) const;
  /// What stands for the whole, given that one. If this is one more stage, its steps are added.
  TenExpr turned_back(const TenExpr& result, Recipe& recipe) const;
};

std::optional<Convolution> match_convolution(const TenExpr& stage, const Product& product);

/// What stands for a convolution's stage, if its windows are best read from a padded image with its channels last.
std::optional<TenExpr> plan_direct(const Convolution& convolution, Recipe& recipe);

/// What stands for the gradient of a convolution's filter, if `stage` is one. There the taps are axes of the result and
/// the positions are summed over, so with the channels last, each tap is a plain product.
std::optional<TenExpr> plan_filter_gradient(const TenExpr& stage, const Product& product, Recipe& recipe);

}  // namespace tenloom
