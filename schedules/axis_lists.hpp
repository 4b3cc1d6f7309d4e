#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "edsl/nodes.hpp"

namespace tenloom {

/// Where `axis` is in `axes`, which must hold it.
inline int position_in(std::span<const Axis> axes, const Axis& axis) {
  return static_cast<int>(std::ranges::find_if(axes, [&](const Axis& own) { return own.same_as(axis); }) -
                          axes.begin());
}

/// Several lists, one after another.
inline std::vector<Axis> chained(std::initializer_list<std::vector<Axis>> lists) {
  std::vector<Axis> all;
  for (const std::vector<Axis>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace tenloom
