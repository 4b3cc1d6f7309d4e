#pragma once

// An offset such as i * n + j is beyond isl, but i and j are not. So an offset is taken apart into the indices that it
// provably comes from. Axes that cannot be told apart stay merged into one.

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/proofs/trace.hpp"

namespace tenloom::proofs {

/// Indices along runs of a buffer's axes, by the first axis of each run.
using Coordinates = std::map<int, Index>;

class Places {
 public:
  explicit Places(Trace& trace);

  /// The extent of each run of axes.
  Coordinates extents_of(const loops::Buffer& buffer, const Coordinates& runs) const;

  /// The element that a step touches, with as many axes told apart as can be.
  const Coordinates& own(const Step& step);
  /// The runs that all accesses of a buffer have in common, with a variable for each. It stands for "the element".
  const Coordinates& element(const loops::Buffer& buffer);
  /// `indices`, one for each axis or run, along the runs of `like`, which are no finer. `given` is where they are used.
  Coordinates merged(const loops::Buffer& buffer, const Coordinates& indices, const Coordinates& like,
                     const Set& given);
  /// Where the element that a step touches is `element`.
  Set is_at(const Step& step, const Coordinates& element);
  /// Where `indices` lie inside the buffer, and where they do not.
  Set inside(const loops::Buffer& buffer, const Coordinates& indices);
  Set outside(const loops::Buffer& buffer, const Coordinates& indices);

  /// An index for each axis at a point, and the same as "a[3, 0]".
  std::vector<std::int64_t> evaluate(const loops::Buffer& buffer, const Coordinates& indices,
                                     const Valuation& at) const;
  std::string describe(const loops::Buffer& buffer, const Coordinates& indices, const Valuation& at) const;

 private:
  Coordinates take_apart(const Step& step);
  Index without_remainders(const Index& index, const Set& given);

  Trace& trace_;
  std::unordered_map<loops::Buffer, std::vector<const Step*>> touches_;
  std::unordered_map<const Step*, Coordinates> own_;
  std::unordered_map<loops::Buffer, Coordinates> elements_;
};

Coordinates along_each_axis(const std::vector<Index>& indices);

}  // namespace tenloom::proofs
