#pragma once

// The kinds of option that take one number or several.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace tenloom {

// NOLINTBEGIN(*-explicit-*)

/// Some axes of a tensor: `1`, or `{0, -1}`. With no list, which is not the empty list, the operator chooses.
struct AxisList {
  AxisList() = default;
  AxisList(int axis) : axes(std::vector{axis}) {}
  AxisList(std::initializer_list<int> list) : axes(list) {}
  AxisList(std::vector<int> list) : axes(std::move(list)) {}

  std::optional<std::vector<int>> axes;
};

/// An option for the axes along which a window slides: one number for all, or one for each.
struct PerAxis {
  PerAxis() = default;
  PerAxis(std::int64_t for_all) : values{for_all} {}
  PerAxis(std::initializer_list<std::int64_t> list) : values(list) {}
  PerAxis(std::vector<std::int64_t> list) : values(std::move(list)) {}

  std::int64_t operator[](std::size_t axis) const { return values.at(values.size() == 1 ? 0 : axis); }

  std::vector<std::int64_t> values;
};

// NOLINTEND(*-explicit-*)

}  // namespace tenloom
