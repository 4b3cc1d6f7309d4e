#include "cli/format_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace tenloom::cli {
namespace {

constexpr std::int64_t most_elements = 1000;
constexpr std::int64_t edge_elements = 3;
constexpr std::size_t line_width = 100;

/// Stands among the positions of an axis for those that are left out.
constexpr std::int64_t gap = -1;

/// For each axis, the positions to show.
std::vector<std::vector<std::int64_t>> choose_positions(const Array& array) {
  std::vector<std::vector<std::int64_t>> chosen(array.rank());
  std::int64_t shown = 1;
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    const std::int64_t extent = array.shape()[axis];
    const std::int64_t count = array.size() > most_elements ? std::min(extent, 2 * edge_elements) : extent;
    std::vector<std::int64_t>& positions = chosen[axis];
    // With many axes, even their edges are too much.
    if (shown * count > most_elements) {
      positions = {0, gap};
      continue;
    }
    shown *= count;
    positions.resize(count);
    std::iota(positions.begin(), positions.end(), 0);
    if (count == extent) continue;
    std::iota(positions.begin() + edge_elements, positions.end(), extent - edge_elements);
    positions.insert(positions.begin() + edge_elements, gap);
  }
  return chosen;
}

class ArrayPrinter {
 public:
  explicit ArrayPrinter(const Array& array) : array_(array), positions_(choose_positions(array)) { measure(0, 0); }

  /// The part of the array from `axis` inwards that is the `block`th such part in row-major order.
  std::string format(int axis, std::int64_t block) const {
    if (axis == array_.rank()) return fmt::format("{:>{}}", element(block), width_);
    std::string text = "[";
    for (std::size_t item = 0; item < positions_[axis].size(); ++item) {
      const std::int64_t position = positions_[axis][item];
      if (item > 0) text += separator(axis, item);
      text += position == gap ? "..." : format(axis + 1, block * array_.shape()[axis] + position);
    }
    return text + "]";
  }

 private:
  std::string element(std::int64_t offset) const {
    return visit_dtype(array_.dtype(), [&]<class T>(T) {
      const std::conditional_t<HalfFloat<T>, float, T> value = array_.values<T>()[offset];
      // The sign of a NaN means nothing, and can differ between back ends.
      return std::isnan(value) ? "nan" : fmt::to_string(value);
    });
  }

  void measure(int axis, std::int64_t block) {
    if (axis == array_.rank()) {
      width_ = std::max(width_, element(block).size());
      return;
    }
    for (const std::int64_t position : positions_[axis]) {
      if (position != gap) measure(axis + 1, block * array_.shape()[axis] + position);
    }
  }

  /// What goes before an item: a long row wraps, and an empty line parts matrices.
  std::string separator(int axis, std::size_t item) const {
    const int inner_axes = array_.rank() - 1 - axis;
    const std::size_t indent = axis + 1;
    if (inner_axes == 0 && item % ((line_width - indent) / (width_ + 2)) != 0) return ", ";
    return (inner_axes > 1 ? ",\n\n" : ",\n") + std::string(indent, ' ');
  }

  const Array& array_;
  std::vector<std::vector<std::int64_t>> positions_;
  std::size_t width_ = 0;  ///< Of the widest element that is shown.
};

}  // namespace

std::string format_array(const Array& array) { return array.size() == 0 ? "[]" : ArrayPrinter(array).format(0, 0); }

}  // namespace tenloom::cli
