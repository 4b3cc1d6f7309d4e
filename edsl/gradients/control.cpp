// A region's gradient is another region, which computes the first again from the same parameters and then pulls back
// through it. A scan keeps only the carries of each step for that.

#include "edsl/control.hpp"

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "edsl/gradients/adjoints.hpp"
#include "edsl/ops/floats.hpp"

namespace tenloom::gradients {
namespace {

using Seeds = std::vector<std::pair<TenExpr, Adjoint>>;

void append(Tensors& tensors, std::span<const TenExpr> more) {
  tensors.insert(tensors.end(), more.begin(), more.end());
}

/// The active tensors that the regions take from outside.
Tensors find_captured(const Control& control, const Adjoints& adjoints) {
  Tensors captured;
  std::unordered_set<TenExpr> seen;
  for (const Region& region : control.regions) {
    for (const TenExpr& tensor : captured_by(region)) {
      if (adjoints.is_active(tensor) && seen.insert(tensor).second) captured.push_back(tensor);
    }
  }
  return captured;
}

class ScanPullBack {
 public:
  ScanPullBack(const TenExpr& tensor, Adjoints& adjoints)
      : forward_(*tensor->as<Control>()),
        own_(components_of(tensor)),
        adjoints_(adjoints),
        captured_(find_captured(forward_, adjoints)) {
    for (std::size_t i = 0; i < forward_.operands.size(); ++i) {
      if (i < forward_.carries && is_float(own_[i].dtype())) carried_.push_back(i);
      if (i >= forward_.carries && adjoints.is_active(forward_.operands[i])) walked_.push_back(i);
    }
    for (std::size_t i = forward_.carries; i < own_.size(); ++i) {
      if (adjoints.total(own_[i])) stacked_.push_back(i);
    }
  }

  void run() {
    Tensors carries;
    for (const std::size_t i : carried_) carries.push_back(adjoints_.total_or_zeros(own_[i]));
    for (const TenExpr& tensor : captured_)
      carries.push_back(filled(adjoint_name(tensor), counting_type(tensor.dtype()), tensor.shape(), 0));
    Tensors sequences;
    append(sequences, std::span(own_).last(forward_.carries));
    append(sequences, std::span(forward_.operands).subspan(forward_.carries));
    for (const std::size_t i : stacked_) sequences.push_back(adjoints_.total_or_zeros(own_[i]));

    Control backward = start_scan(carries, sequences, {!forward_.reverse, DimExpr(forward_.length)});
    Region& body = add_region(backward);
    body.results =
        step(std::span(body.parameters).first(carries.size()), std::span(body.parameters).subspan(carries.size()));
    drop_unused_sequences(backward);
    const Tensors results = finish(std::move(backward));
    auto next = results.begin();
    for (const std::size_t i : carried_) adjoints_.add(forward_.operands[i], {*next++, true});
    for (const TenExpr& tensor : captured_) {
      const TenExpr& total = *next++;
      adjoints_.add(tensor, {is_half(tensor.dtype()) ? cast(tensor.dtype(), total) : total, true});
    }
    for (const std::size_t i : walked_) adjoints_.add(forward_.operands[i], {*next++, true});
  }

 private:
  Tensors step(std::span<const TenExpr> carries, std::span<const TenExpr> items) const {
    const std::span arguments = items.first(forward_.operands.size());
    Tensors made = instantiate(forward_.regions[0], arguments);
    append(made, arguments.first(forward_.carries));
    Seeds seeds;
    for (std::size_t i = 0; i < carried_.size(); ++i) seeds.emplace_back(made[carried_[i]], Adjoint{carries[i], true});
    for (std::size_t i = 0; i < stacked_.size(); ++i)
      seeds.emplace_back(made[stacked_[i]], Adjoint{items[arguments.size() + i], true});
    Tensors inputs;
    for (const std::size_t i : carried_) inputs.push_back(arguments[i]);
    append(inputs, captured_);
    for (const std::size_t i : walked_) inputs.push_back(arguments[i]);
    Tensors results = pull_back(seeds, inputs, Reach::up_to_inputs);
    for (std::size_t i = carried_.size(); i < carries.size(); ++i)
      results[i] = added(results[i].name(), {carries[i], widened(results[i])});
    return results;
  }

  const Control& forward_;
  Tensors own_;
  Adjoints& adjoints_;
  Tensors captured_;
  std::vector<std::size_t> carried_;  ///< The positions of the carries that are floats,
  std::vector<std::size_t> walked_;   ///< of the operands that are active sequences,
  std::vector<std::size_t> stacked_;  ///< and of the scan's stacked tensors that have adjoints.
};

void pull_back_choice(const TenExpr& tensor, Adjoints& adjoints) {
  const Control& forward = *tensor->as<Control>();
  const std::span passed = passed_operands(forward);
  const Tensors captured = find_captured(forward, adjoints);
  Tensors operands(passed.begin(), passed.end());
  std::vector<int> used;
  for (const TenExpr& result : components_of(tensor)) {
    if (!adjoints.total(result)) continue;
    used.push_back(result.component());
    operands.push_back(adjoints.total_or_zeros(result));
  }
  const auto active_among = [&](std::span<const TenExpr> arguments) {
    Tensors inputs = captured;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      if (adjoints.is_active(passed[i])) inputs.push_back(arguments[i]);
    }
    return inputs;
  };

  Control backward = start_choice(forward.operands[0], operands);
  for (const Region& branch : forward.regions) {
    Region& region = add_region(backward);
    const Tensors made = instantiate(branch, std::span(region.parameters).first(passed.size()));
    Seeds seeds;
    for (const int position : used)
      seeds.emplace_back(made[position], Adjoint{region.parameters[passed.size() + seeds.size()], true});
    region.results = pull_back(seeds, active_among(region.parameters), Reach::up_to_inputs);
  }
  const Tensors inputs = active_among(passed);
  const Tensors results = finish(std::move(backward));
  for (std::size_t i = 0; i < inputs.size(); ++i) adjoints.add(inputs[i], {results[i], true});
}

}  // namespace

void pull_back_control(const TenExpr& tensor, Adjoints& adjoints) {
  switch (tensor->as<Control>()->kind) {
    case Control::Kind::scan: return ScanPullBack(tensor, adjoints).run();
    case Control::Kind::choice: return pull_back_choice(tensor, adjoints);
    case Control::Kind::repeat:
      throw Error(fmt::format("cannot differentiate through the while_loop that gives {}", describe(tensor)),
                  "use a scan, whose number of steps is known, or stop_gradient");
  }
}

}  // namespace tenloom::gradients
