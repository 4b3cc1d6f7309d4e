#pragma once

#include <optional>
#include <string>

#include "schedules/automatic/blocking.hpp"
#include "schedules/automatic/product.hpp"
#include "schedules/automatic/recipe.hpp"

namespace tenloom {

/// Which reduction axis is cut so that it and those inside it make one call of the tile, and into what steps.
struct DepthCut {
  std::size_t axis;
  std::int64_t step;
  double size;
};

/// One factor of a product as a stage of its own, over the batch, the depth and the position along its run. The stage
/// becomes part of the function only if something reads it.
class PackedFactor {
 public:
  PackedFactor(const TenExpr& stage, const Product& product, int side, const Recipe& recipe);

  /// What the cost model needs to know.
  const Factor& traits() const { return traits_; }
  Expr at(const ProductPoint& point) const;

  /// A loop of the product's stage in which one task works on one block of the depth.
  struct Place {
    TenExpr stage;
    Axis loop;
    std::size_t blocked_axes;  ///< How many of the first axes of the depth it takes only a part of.
    DepthCut cut;
  };
  /// Lays the stage out for the tile, and schedules its loops.
  void schedule(Schedule& schedule, const FactorBlocking& blocking, bool is_columns, const Place& task,
                const Recipe& recipe) const;

 private:
  Source classify(const Product& product, bool is_plain) const;
  void inline_producers(Schedule& schedule, const Recipe& recipe) const;

  int side_;
  std::vector<std::size_t> batch_;  ///< The indices of the batch that the factor depends on.
  std::optional<TenExpr> tensor_;
  std::optional<TenExpr> narrow_;  ///< For a constant that is widened: the same in its own type.
  Factor traits_;
  bool is_regular_;  ///< Whether all that it reads is stored in row-major order.
};

}  // namespace tenloom
