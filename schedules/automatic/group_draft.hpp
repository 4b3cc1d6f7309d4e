#pragma once

// A group while its members are being found, and the size of its tiles once they have been.

#include <map>
#include <span>
#include <vector>

#include "schedules/automatic/groups.hpp"

namespace tenloom::fusion {

/// What a size that is known only at the call counts as. Fusion matters when it is large.
inline constexpr double unknown_extent = 1024;
/// So many tiles are enough for the threads.
inline constexpr double fewest_tiles = 8;

/// Which axis of a member goes with one of the anchor's, and how many further indices of it a tile needs.
struct Band {
  int axis;
  std::int64_t halo = 0;
};
using Bands = std::map<int, Band>;  ///< By the anchor's axis.

struct Member {
  TenExpr stage;
  Bands bands;
};

/// Its functions take the positions of axes of the anchor.
struct Draft {
  std::vector<Member> members;  ///< The anchor comes first.
  std::vector<int> tiled;       ///< The anchor's axes that every member has a band for.
  bool has_product = false;
  bool is_attention = false;

  const TenExpr& anchor() const { return members[0].stage; }
  double extent(int axis) const;
  /// The most that any member has.
  std::int64_t halo(int axis) const;
  /// How many tiles there are if each has one index of each of `axes`,
  double count(std::span<const int> axes) const;
  /// and the bytes that the members other than the anchor then take in one.
  double footprint(std::span<const int> axes) const;
};

double bytes_of(const TenExpr& stage);
/// The points of a stage, with those of its reduction.
double points_of(const Compute& compute);

/// The tiles of a group that is complete. Axes along which they would be too small are dropped from `draft.tiled`.
Group size_tiles(Draft& draft, const Target& target, const Chooser& choose);

}  // namespace tenloom::fusion
