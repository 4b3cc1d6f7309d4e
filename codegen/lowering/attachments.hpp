#pragma once

#include <map>
#include <optional>

#include "codegen/lowering/context.hpp"

namespace tenloom::loops {

/// Emits what a schedule has hung on the loops of one stage: other stages, their rolling buffers, and prefetches.
class Attachments {
 public:
  /// `nest` runs over `region` of stage `owner`.
  Attachments(Context& context, int owner, const Nest& nest, const Box& region)
      : context_(context), owner_(owner), nest_(nest), region_(region) {}

  /// To be called just before the loop at `depth` is opened.
  void before_loop(int depth);
  /// Emits what belongs inside the first `depth` loops, and then runs `rest`.
  void inside(int depth, const Builder::Emit& rest);

 private:
  /// A buffer that is kept from one iteration to the next.
  struct Rolling {
    Home home;
    Box fresh;  ///< What an iteration must compute, since the one before did not.
  };

  std::optional<Rolling> plan_rolling(int id, const Box& window, const NestLoop& loop) const;
  int row_bytes(int id) const;
  void produce(int id, const Box& region);
  void produce_followers(int depth);
  void prefetch(const Prefetch& request, int depth);
  int depth_of(const Axis& axis) const { return nest_.depths[*context_.plan.stages[owner_].position_of(axis)]; }

  Context& context_;
  int owner_;
  const Nest& nest_;
  const Box& region_;
  std::map<int, Rolling> rolling_;
  /// By depth, the regions that rolling buffers were planned with. Their producers must be given just the same.
  std::map<int, std::map<int, Box>> regions_;
};

}  // namespace tenloom::loops
