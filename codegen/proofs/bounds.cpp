// Every access lies inside its buffer.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "codegen/proofs/inquiry.hpp"

namespace tenloom::proofs {
namespace {

/// Leaves out each access that runs whenever two others do, at an offset between theirs. Unrolling makes many such.
std::vector<const Step*> outermost_touches(const Trace& trace) {
  std::vector<const Step*> touches;
  std::map<std::tuple<const Step*, loops::Buffer, Index, int>, std::pair<const Step*, const Step*>> ends;
  const auto key = [](const Step* step) {
    const Touch& touch = *step->touch;
    return std::tuple{step->parent, touch.buffer, touch.indices[0] - touch.indices[0].constant(), touch.lanes};
  };
  const auto is_plain = [](const Touch& touch) {
    return !touch.is_masked && touch.indices.size() == 1 && touch.buffer->strides.empty();
  };
  const auto offset = [](const Step* step) { return step->touch->indices[0].constant(); };
  for (const Step* step : trace.touches()) {
    if (!is_plain(*step->touch)) continue;
    auto& [lowest, highest] = ends.try_emplace(key(step), step, step).first->second;
    lowest = std::ranges::min(lowest, step, {}, offset);
    highest = std::ranges::max(highest, step, {}, offset);
  }
  for (const Step* step : trace.touches()) {
    if (step->touch->buffer->storage == loops::Storage::variable) continue;
    if (!is_plain(*step->touch) || step == ends.at(key(step)).first || step == ends.at(key(step)).second)
      touches.push_back(step);
  }
  return touches;
}

}  // namespace

void inquire_bounds(Inquiry& inquiry) {
  Places& places = inquiry.places();
  for (const Step* step : outermost_touches(inquiry.trace())) {
    const Touch& touch = *step->touch;
    inquiry.rule_out(*step, touch.buffer, [&] {
      const std::vector<Index> extents = inquiry.trace().extents_of(touch.buffer);
      Coordinates element = along_each_axis(touch.indices);
      Set where = step->domain() & places.outside(touch.buffer, element);
      const bool is_offset = element.size() < extents.size();
      if (is_offset && (!touch.buffer->strides.empty() || (!where.is_exact() && !where.is_empty()))) {
        element = places.own(*step);
        where = step->domain() & places.outside(touch.buffer, element);
      }
      return Violation{where, touch.buffer, element, [=](const std::string& name, const Valuation& at) {
                         std::vector<std::int64_t> shape;
                         for (const Index& extent : extents) shape.push_back(at(extent));
                         return fmt::format("{} {}, outside the shape [{}]", touch.writes ? "writes" : "reads", name,
                                            fmt::join(shape, ", "));
                       }};
    });
  }
}

}  // namespace tenloom::proofs
