#include "codegen/proofs/packed_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

#include "edsl/graph.hpp"

namespace tenloom::proofs {
namespace {

/// The element of a constant that an access reaches at each point.
class Elements {
 public:
  Elements(const loops::Access& access, std::span<const Var> axes)
      : width_(size_of(access.buffer->element)),
        count_(access.buffer->data->size()),
        bytes_(static_cast<const char*>(access.buffer->data->data())),
        offset_(to_size(offset_of(access), axes)) {}

  /// Its bytes; none, if it lies outside the array.
  std::string_view at(std::span<const std::int64_t> point) const {
    const std::int64_t offset = offset_.evaluate(point).value_or(-1);
    return offset < 0 || offset >= count_ ? std::string_view() : std::string_view(bytes_ + offset * width_, width_);
  }

 private:
  std::int64_t width_;
  std::int64_t count_;
  const char* bytes_;
  Size offset_;
};

}  // namespace

Answer compare_packed(const loops::Intent& intent) {
  std::vector<Var> axes;
  std::vector<std::int64_t> extents;
  for (const auto& [var, range] : intent.region) {
    axes.push_back(var);
    extents.push_back(range.end.constant());
  }
  const loops::Access& read = intent.reads.begin()->second;
  const Elements packed(intent.destination, axes);
  const Elements source(read, axes);
  std::vector<std::int64_t> point(axes.size());
  for (bool has_more = std::ranges::count(extents, 0) == 0; has_more;) {
    if (const std::string_view got = packed.at(point); got.empty() || got != source.at(point)) {
      const std::string note = fmt::format("{}[{}] is packed from {} against its definition",
                                           intent.destination.buffer->name, fmt::join(point, ", "), read.buffer->name);
      return {Property::movement, Verdict::counterexample, {note}, {}, point};
    }
    has_more = false;
    for (auto axis = std::ssize(point) - 1; axis >= 0 && !has_more; --axis) {
      has_more = ++point[axis] < extents[axis];
      if (!has_more) point[axis] = 0;
    }
  }
  return {Property::movement};
}

}  // namespace tenloom::proofs
