#include "runtime/writes.hpp"

#include <fmt/format.h>

#include "runtime/arguments.hpp"
#include "runtime/footprint.hpp"
#include "runtime/format.hpp"
#include "runtime/shape.hpp"
#include "runtime/small_buffer.hpp"

namespace tenloom {
namespace {

/// Buffers are numbered as the entry takes them: inputs, outputs, constants.
class WriteChecker {
 public:
  WriteChecker(const Signature& signature, std::span<const Array* const> arrays)
      : signature_(signature), arrays_(arrays), footprints_(arrays.size()) {
    for (std::size_t buffer = 0; buffer < arrays.size(); ++buffer) footprints_[buffer] = footprint_of(*arrays[buffer]);
  }

  void check_output(std::size_t buffer) {
    const Array& output = *arrays_[buffer];
    if (!output.is_writable()) refuse_call(signature_, name_of_buffer(buffer) + " is a view of const memory");
    if (!has_distinct_elements(output)) {
      refuse_call(signature_, fmt::format("{} is {}, so its rows may overlap one another", name_of_buffer(buffer),
                                          describe(output.dtype(), output.shape(), output.strides())));
    }
    for (std::size_t other = 0; other < arrays_.size(); ++other) {
      if (other != buffer && footprints_[buffer].overlap(footprints_[other]) > 0) check_sharing(buffer, other);
    }
  }

  void check_scratch(const Footprint& scratch) {
    for (std::size_t buffer = 0; buffer < arrays_.size(); ++buffer) {
      if (const std::size_t bytes = scratch.overlap(footprints_[buffer])) {
        refuse_call(signature_,
                    fmt::format("the scratch memory overlaps {} by {} bytes", name_of_buffer(buffer), bytes));
      }
    }
  }

 private:
  std::string name_of_buffer(std::size_t buffer) const {
    const std::size_t inputs = signature_.inputs.size();
    if (buffer < inputs) return fmt::format("input {}", signature_.inputs[buffer].name);
    if (buffer - inputs >= signature_.outputs.size()) return "one of the kernel's constants";
    return fmt::format("output {}", signature_.outputs[buffer - inputs].name);
  }

  /// Throws unless an output can be written although its footprint overlaps that of another buffer.
  void check_sharing(std::size_t buffer, std::size_t other) {
    const Array& output = *arrays_[buffer];
    const Array& neighbour = *arrays_[other];
    const bool overwrites = signature_.outputs[buffer - signature_.inputs.size()].overwrites == static_cast<int>(other);
    const bool is_in_place = overwrites && output.data() == neighbour.data() &&
                             same_strides(output.shape(), output.strides(), neighbour.strides());
    if (is_in_place || lie_in_gaps(output, neighbour)) return;

    const std::string reason =
        output.is_contiguous() && neighbour.is_contiguous()
            ? fmt::format("overlaps {} by {} bytes", name_of_buffer(other),
                          footprints_[buffer].overlap(footprints_[other]))
            : fmt::format("overlaps {}, or their rows interleave irregularly", name_of_buffer(other));
    refuse_call(signature_, fmt::format("{} {}", name_of_buffer(buffer), reason),
                overwrites ? "to update an array in place, pass exactly that array as both" : "");
  }

  const Signature& signature_;
  std::span<const Array* const> arrays_;
  SmallBuffer<Footprint> footprints_;
};

}  // namespace

void check_writes(const Signature& signature, std::span<const Array* const> arrays,
                  std::span<const std::byte> scratch) {
  WriteChecker checker(signature, arrays);
  for (std::size_t output = 0; output < signature.outputs.size(); ++output) {
    checker.check_output(signature.inputs.size() + output);
  }
  if (!scratch.empty()) checker.check_scratch(footprint_of(scratch));
}

}  // namespace tenloom
