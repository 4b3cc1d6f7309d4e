#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/array.hpp>

namespace tenloom {

/// The value of a named dimension.
struct DimensionValue {
  std::string name;
  std::int64_t value;
};

/// Of one call of a Kernel.
struct CallOptions {
  /// How many threads may run the call, the caller's included. 0 leaves it to the kernel, which unless it was built
  /// with a count takes every CPU that the process may use.
  int threads = 0;
  /// Values for dimensions that no argument fixes. One that an argument does fix must agree with it.
  std::vector<DimensionValue> dimensions = {};
  /// Memory for intermediate values, of any alignment, in place of the kernel's own: see Kernel::scratch_bytes.
  std::span<std::byte> scratch = {};
};

/// A parameter that takes arrays in braces, or in a vector, an array or a span. Like a span, it owns nothing.
class ArraySpan : public std::span<const Array> {
 public:
  ArraySpan(std::initializer_list<Array> arrays) : span(arrays.begin(), arrays.size()) {}
  template <std::convertible_to<std::span<const Array>> Arrays>
  ArraySpan(const Arrays& arrays) : span(arrays) {}
};

/// A compiled function. Copies share the code. It may be called from many threads at once, from inside a parallel
/// region, and after `fork`.
///
/// A call checks its arguments and infers the named dimensions from their extents; if it throws at that point, it has
/// written nothing. It also throws if an index that came from data was out of bounds, and then the outputs are
/// unspecified.
///
/// Arguments must be contiguous, except that a strided parameter takes any array whose last axis is contiguous and
/// whose strides are not negative.
class Kernel {
 public:
  explicit Kernel(detail::Compiled compiled);

  /// Returns the outputs in new arrays, and so never writes to an input.
  std::vector<Array> run(ArraySpan inputs, const CallOptions& options = {}) const;

  /// `run`, with the inputs as arguments.
  template <std::same_as<Array>... Arrays>
  std::vector<Array> operator()(const Arrays&... inputs) const {
    return run({inputs...});
  }

  /// Writes to `outputs`, none of which may overlap another argument, except that one which overwrites an input may be
  /// exactly that input. Allocates nothing once warm.
  void into(ArraySpan inputs, ArraySpan outputs, const CallOptions& options = {}) const;

  /// The size that CallOptions::scratch needs for such a call.
  std::int64_t scratch_bytes(ArraySpan inputs, const CallOptions& options = {}) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace tenloom
