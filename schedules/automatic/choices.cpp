#include "schedules/automatic/choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "schedules/patterns.hpp"

namespace tenloom {

Chooser::Chooser(Choices* choices, const TenExpr& stage) : choices_(choices) {
  if (choices == nullptr) return;
  const auto listed = [](std::span<const Axis> axes) {
    std::vector<std::string> extents;
    for (const Axis& axis : axes) extents.push_back(to_string(axis->range.extent()));
    return fmt::format("[{}]", fmt::join(extents, ", "));
  };
  const Compute& compute = *stage->as<Compute>();
  subject_ = fmt::format("{}{}", name_of(stage.dtype()), listed(compute.axes));
  if (const std::optional<Expr> reduction = main_reduction(compute.bodies))
    subject_ += " over " + listed((*reduction)->as<node::Reduce>()->axes);
}

std::int64_t Chooser::among(std::string_view question, std::int64_t usual, std::vector<std::int64_t> others) const {
  if (choices_ == nullptr) return usual;
  const std::string key = fmt::format("{}: {}", subject_, question);
  const auto taken = choices_->taken.find(key);
  const bool departs = taken != choices_->taken.end() && std::ranges::count(others, taken->second) > 0;
  const std::int64_t answer = departs ? taken->second : usual;
  others.push_back(usual);
  std::ranges::sort(others);
  others.erase(std::unique(others.begin(), others.end()), others.end());
  std::erase(others, answer);
  if (!others.empty()) choices_->offered[key] = std::move(others);
  return answer;
}

std::int64_t Chooser::size(std::string_view question, std::int64_t usual, std::int64_t unit, double extent) const {
  if (choices_ == nullptr) return usual;
  const double units = std::max(std::ceil(extent / static_cast<double>(unit)), 1.0);
  const auto fitted = [&](double size) {
    return unit * static_cast<std::int64_t>(std::clamp(std::ceil(size / static_cast<double>(unit)), 1.0, units));
  };
  const auto taken = choices_->taken.find(fmt::format("{}: {}", subject_, question));
  if (taken != choices_->taken.end()) usual = fitted(static_cast<double>(taken->second));
  // Each neighbour cuts the extent evenly.
  std::vector<std::int64_t> others;
  for (const double factor : {0.25, 0.5, 0.75, 1.5, 2.0, 4.0})
    others.push_back(fitted(extent / std::max(std::round(extent / (factor * static_cast<double>(usual))), 1.0)));
  return among(question, usual, std::move(others));
}

}  // namespace tenloom
