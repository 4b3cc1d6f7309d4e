#include "codegen/proofs/places.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/proofs/polynomials.hpp"

namespace tenloom::proofs {

using loops::Buffer;

Coordinates along_each_axis(const std::vector<Index>& indices) {
  Coordinates coordinates = {{0, 0}};
  for (int axis = 0; axis < std::ssize(indices); ++axis) coordinates[axis] = indices[axis];
  return coordinates;
}

Places::Places(Trace& trace) : trace_(trace) {
  for (const Step* step : trace.touches()) touches_[step->touch->buffer].push_back(step);
}

Coordinates Places::extents_of(const Buffer& buffer, const Coordinates& runs) const {
  Coordinates extents;
  const std::vector<Index> whole = trace_.extents_of(buffer);
  for (int axis = 0, first = 0; axis < std::ssize(whole); ++axis) {
    if (runs.contains(axis)) extents[first = axis] = 1;
    extents[first] = extents[first] * whole[axis];
  }
  return extents;
}

Coordinates Places::take_apart(const Step& step) {
  const Touch& touch = *step.touch;
  const std::vector<Index> extents = trace_.extents_of(touch.buffer);
  if (touch.indices.size() == extents.size()) return along_each_axis(touch.indices);
  Coordinates coordinates;
  Index rest = touch.indices[0];
  if (!touch.buffer->strides.empty()) {
    for (int axis = 0; axis + 1 < std::ssize(extents); ++axis) {
      auto [index, remainder] = divide(rest, touch.buffer->strides[axis]);
      coordinates[axis] = std::move(index);
      rest = std::move(remainder);
    }
    coordinates[static_cast<int>(extents.size()) - 1] = rest;
    return coordinates;
  }
  Index extent = 1;
  for (int axis = static_cast<int>(extents.size()) - 1; axis > 0; --axis) {
    extent = extent * extents[axis];
    const auto [quotient, remainder] = divide(rest, extent);
    for (const int carry : {0, -1, 1}) {
      const Index index = remainder - extent * carry;
      if (!trace_.theory().proves(step.domain(), min(index, extent - 1 - index))) continue;
      coordinates[axis] = index;
      rest = quotient + carry;
      extent = 1;
      break;
    }
  }
  coordinates[0] = rest;
  return coordinates;
}

const Coordinates& Places::own(const Step& step) {
  const auto known = own_.find(&step);
  return known != own_.end() ? known->second : own_.emplace(&step, take_apart(step)).first->second;
}

const Coordinates& Places::element(const Buffer& buffer) {
  if (const auto known = elements_.find(buffer); known != elements_.end()) return known->second;
  Coordinates element;
  for (int axis = 0; axis < std::ssize(trace_.extents_of(buffer)); ++axis) element[axis] = Var("element");
  for (const Step* step : touches_[buffer]) {
    // This is many questions, whose answers are kept.
    if (!own_.contains(step)) trace_.solver().start_question();
    std::erase_if(element, [&, &runs = own(*step)](const auto& run) { return !runs.contains(run.first); });
  }
  return elements_.emplace(buffer, std::move(element)).first->second;
}

/// Joins `a / d * d + a % d` into `a`.
Index Places::without_remainders(const Index& index, const Set& given) {
  for (const auto& [atom, scale] : index.terms()) {
    if (atom.kind() != Atom::Kind::mod) continue;
    const Division division{atom.operands()[0], atom.operands()[1]};
    const Index whole = division.quotient() * division.divisor + atom;
    if (std::ranges::none_of(index.terms(), [&](const auto& term) { return mentions(term.atom, division.quotient()); }))
      continue;
    if (trace_.theory().proves(given, division.divisor - 1)) return Index(index).add(division.dividend - whole, scale);
  }
  return index;
}

Coordinates Places::merged(const Buffer& buffer, const Coordinates& indices, const Coordinates& like,
                           const Set& given) {
  const Coordinates extents = extents_of(buffer, indices);
  Coordinates result;
  for (int first = 0; const auto& [axis, index] : indices) {
    if (like.contains(axis))
      result[first = axis] = index;
    else
      result[first] = without_remainders(result[first] * extents.at(axis) + index, given);
  }
  return result;
}

Set Places::is_at(const Step& step, const Coordinates& element) {
  Set set = trace_.solver().everything();
  for (const auto& [axis, index] : merged(step.touch->buffer, own(step), element, step.domain()))
    set = set & trace_.solver().equal(index, element.at(axis));
  return set;
}

Set Places::inside(const Buffer& buffer, const Coordinates& indices) {
  Set set = trace_.solver().everything();
  for (const auto& [axis, extent] : extents_of(buffer, indices))
    set = set & trace_.solver().within(indices.at(axis), {0, extent});
  return set;
}

Set Places::outside(const Buffer& buffer, const Coordinates& indices) {
  Set set = trace_.solver().nothing();
  for (const auto& [axis, extent] : extents_of(buffer, indices))
    set = set | trace_.solver().holds(max(-indices.at(axis) - 1, indices.at(axis) - extent));
  return set;
}

std::vector<std::int64_t> Places::evaluate(const Buffer& buffer, const Coordinates& indices,
                                           const Valuation& at) const {
  const std::vector<Index> extents = trace_.extents_of(buffer);
  std::vector<std::int64_t> element(extents.size());
  int end = static_cast<int>(extents.size());
  for (auto run = indices.rbegin(); run != indices.rend(); end = run++->first) {
    Index rest = at(run->second);
    for (int axis = end - 1; axis > run->first; --axis) {
      element[axis] = (rest % at(extents[axis])).constant();
      rest = rest / at(extents[axis]);
    }
    element[run->first] = rest.constant();
  }
  element.resize(buffer->extents.size());
  return element;
}

std::string Places::describe(const Buffer& buffer, const Coordinates& indices, const Valuation& at) const {
  return fmt::format("{}[{}]", buffer->name, fmt::join(evaluate(buffer, indices, at), ", "));
}

}  // namespace tenloom::proofs
