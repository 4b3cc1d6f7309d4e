#include "edsl/ops/window.hpp"

#include <fmt/format.h>

#include <array>

#include "edsl/ops/pad.hpp"
#include "edsl/ops/sizes.hpp"

namespace tenloom {
namespace {

std::vector<std::string> last_letters(std::string_view letters, int count, std::string_view stem) {
  if (count > std::ssize(letters)) return numbered_names(stem, count);
  std::vector<std::string> names;
  for (const char letter : letters.substr(letters.size() - count)) names.emplace_back(1, letter);
  return names;
}

DimExpr dilated(const DimExpr& extent, std::int64_t dilation) { return extent == 0 ? 0 : (extent - 1) * dilation + 1; }

}  // namespace

DimExpr Slide::span(const DimExpr& window) const { return dilated(window, window_dilation); }

DimExpr Slide::places(const DimExpr& extent, const DimExpr& window) const {
  const DimExpr count = (before + dilated(extent, input_dilation) + after - span(window)) / stride + 1;
  return is_surely_negative(count) ? 0 : count;
}

Expr Slide::index(const Expr& place, const Expr& tap) const {
  return scaled(place, stride) + scaled(tap, window_dilation);
}

void Slide::check(const OperatorCall& call) const {
  call.check_range("stride", stride, 1);
  call.check_range("dilation", window_dilation, 1);
  call.check_range("input dilation", input_dilation, 1);
}

void Slide::check_fit(const OperatorCall& call, const DimExpr& extent, const DimExpr& window, int axis,
                      int rank) const {
  const DimExpr padded = before + dilated(extent, input_dilation) + after;
  if (!is_surely_negative(padded - span(window))) return;
  constexpr std::array units = {"columns", "rows", "planes"};
  call.refuse(fmt::format("the window spans {} {}, but the padded image has only {}", to_string(span(window)),
                          units.at(rank - 1 - axis), to_string(padded)));
}

std::vector<std::string> place_names(int count) { return last_letters("zyx", count, "x"); }
std::vector<std::string> tap_names(int count) { return last_letters("qrs", count, "r"); }

TenExpr reduce_window(const std::string& name, const TenExpr& x, const SlidingWindow& window, const Expr& padding,
                      const WindowRule& rule) {
  const OperatorCall call{name, {x}};
  const int count = window.extents.rank();
  const int first = x.rank() - count;
  if (first < 0 || std::ssize(window.slides) != count)
    call.refuse(fmt::format("a window of {} with {} strides does not suit it", to_string(window.extents),
                            window.slides.size()));
  call.check_extents("the window", window.extents);

  ShapeExpr shape = x.shape();
  std::vector<Padding> border(first);
  std::vector<Axis> taps;
  for (int i = 0; i < count; ++i) {
    const Slide& slide = window.slides[i];
    slide.check(call);
    shape = with_extent(shape, first + i, slide.places(shape[first + i], window.extents[i]));
    border.push_back({slide.before, slide.after, slide.input_dilation - 1});
    taps.push_back(reduce_axis(tap_names(count)[i], window.extents[i]));
  }
  std::vector<std::string> names = last_letters("nc", first, "b");
  std::ranges::copy(place_names(count), std::back_inserter(names));

  const TenExpr padded = padded_if_needed(x, border, padding);
  return compute(name, shape, names, [&](const Indices& point) {
    Indices under = point;
    for (int i = 0; i < count; ++i) under[first + i] = window.slides[i].index(point[first + i], taps[i]);
    return rule(padded(under), taps, point);
  });
}

TenExpr reduce_window(const std::string& name, const TenExpr& x, const SlidingWindow& window, Reducer::Kind kind) {
  using enum Reducer::Kind;
  if (kind == dot || kind == custom) OperatorCall{name, {x}}.refuse("this kind of reduction needs a rule");
  const std::shared_ptr<const Reducer> reducer = make_reducer(kind, x.dtype());
  const auto rule = [&](const Expr& element, const std::vector<Axis>& taps, const Indices&) {
    if (kind == argmin) return tenloom::argmin(element, taps);
    if (kind == argmax) return tenloom::argmax(element, taps);
    return reduce(reducer, {element}, taps)[0];
  };
  return reduce_window(name, x, window, reducer->identities[0], rule);
}

}  // namespace tenloom
