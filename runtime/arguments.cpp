#include "runtime/arguments.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/format.hpp"
#include "runtime/small_buffer.hpp"

namespace tenloom {
namespace {

/// "f32[n, 256]".
std::string declaration_of(const Parameter& parameter) {
  std::vector<std::string_view> extents(parameter.shape.size());
  std::ranges::transform(parameter.shape, extents.begin(), &Size::text);
  return fmt::format("{}[{}]", name_of(parameter.type), fmt::join(extents, ", "));
}

[[noreturn]] void refuse_count(const Signature& signature, std::span<const Parameter> parameters, std::size_t given,
                               std::string_view noun) {
  std::vector<std::string_view> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  refuse_call(signature, fmt::format("it takes {} ({}), but got {}", count_of(parameters.size(), noun),
                                     fmt::join(names, ", "), given));
}

void check_requirements(const Signature& signature, std::span<const std::int64_t> dimensions) {
  for (const Requirement& requirement : signature.requirements) {
    const auto holds = [&](const Size& size) { return size.evaluate(dimensions).value_or(-1) >= 0; };
    if (std::ranges::any_of(requirement.any_of, holds)) continue;
    const auto overflows = [&](const Size& size) { return !size.evaluate(dimensions); };
    const auto overflowing = std::ranges::find_if(requirement.any_of, overflows);
    const std::string reason = overflowing == requirement.any_of.end()
                                   ? requirement.message
                                   : fmt::format("the size {} overflows 64 bits", overflowing->text);
    refuse_call(signature, reason + when_dimensions(signature, dimensions));
  }
}

/// Nearly every extent is one number or one dimension, and evaluating those in full would dominate a tiny call.
bool equals(const Size& size, std::int64_t value, std::span<const std::int64_t> dimensions) {
  if (size.tokens.size() != 1) return size.evaluate(dimensions) == value;
  const Size::Token& token = size.tokens[0];
  return (token.kind == Size::Kind::constant ? token.value : dimensions[token.value]) == value;
}

std::int64_t checked_extent(const Signature& signature, const Parameter& parameter, std::size_t axis,
                            std::span<const std::int64_t> dimensions) {
  const std::optional<std::int64_t> extent = parameter.shape[axis].evaluate(dimensions);
  if (extent && *extent >= 0) return *extent;
  refuse_call(signature, fmt::format("the extent {} of {} {}{}", parameter.shape[axis].text, parameter.name,
                                     extent ? fmt::format("is negative ({})", *extent) : "overflows 64 bits",
                                     when_dimensions(signature, dimensions)));
}

/// Whether a strided parameter can take an array that is not empty.
bool has_forward_rows(const Array& array) {
  const std::span<const std::int64_t> shape = array.shape();
  const std::span<const std::int64_t> strides = array.strides();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && (axis + 1 == shape.size() ? strides[axis] != 1 : strides[axis] < 0)) return false;
  }
  return true;
}

/// Matches one call's arguments with a signature. Tensors are numbered as in a Clue.
class Binder {
 public:
  Binder(const Signature& signature, const Arguments& arguments, std::span<std::int64_t> dimensions)
      : signature_(signature),
        arguments_(arguments),
        inputs_(signature.inputs.size()),
        tensors_(inputs_ + (arguments.outputs ? signature.outputs.size() : 0)),
        dimensions_(dimensions),
        unknowns_(dimensions.size()),
        origins_(dimensions.size()) {
    std::ranges::fill(origins_.span(), unknown);
  }

  void bind(std::span<const Clue> clues) {
    check_counts();
    for (std::size_t tensor = 0; tensor < tensors_; ++tensor) check_type_and_rank(tensor);
    for (const DimensionValue& given : arguments_.dimensions) take(given);
    // Inputs have the first word, so that a mismatch is blamed on the output.
    follow(clues, inputs_);
    if (unknowns_ > 0) follow(clues, tensors_);
    if (unknowns_ > 0) refuse_unknown();
    for (std::size_t tensor = 0; tensor < inputs_; ++tensor) check_extents(tensor);
    check_requirements(signature_, dimensions_);
    for (std::size_t tensor = inputs_; tensor < tensors_; ++tensor) check_extents(tensor);
    for (std::size_t tensor = 0; tensor < tensors_; ++tensor) {
      if (!array(tensor).is_contiguous()) check_strided(tensor);
    }
  }

 private:
  /// The origins of a dimension's value other than a tensor.
  static constexpr std::size_t unknown = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t options = unknown - 1;

  const Parameter& parameter(std::size_t tensor) const {
    return tensor < inputs_ ? signature_.inputs[tensor] : signature_.outputs[tensor - inputs_];
  }
  const Array& array(std::size_t tensor) const {
    return tensor < inputs_ ? arguments_.inputs[tensor] : (*arguments_.outputs)[tensor - inputs_];
  }

  /// "input a".
  std::string title(std::size_t tensor) const {
    return fmt::format("{} {}", tensor < inputs_ ? "input" : "output", parameter(tensor).name);
  }

  /// "input a is f32[3, 4] where f32[n, 256] is wanted".
  std::string mismatch(std::size_t tensor) const {
    return fmt::format("{} is {} where {} is wanted", title(tensor),
                       describe(array(tensor).dtype(), array(tensor).shape()), declaration_of(parameter(tensor)));
  }

  void check_counts() const {
    if (arguments_.inputs.size() != inputs_) {
      refuse_count(signature_, signature_.inputs, arguments_.inputs.size(), "input");
    }
    if (arguments_.outputs && arguments_.outputs->size() != signature_.outputs.size()) {
      refuse_count(signature_, signature_.outputs, arguments_.outputs->size(), "output");
    }
  }

  void check_type_and_rank(std::size_t tensor) const {
    const Parameter& wanted = parameter(tensor);
    if (array(tensor).dtype() != wanted.type || array(tensor).shape().size() != wanted.shape.size()) {
      refuse_call(signature_, mismatch(tensor));
    }
  }

  void set(std::size_t dimension, std::int64_t value, std::size_t origin) {
    dimensions_[dimension] = value;
    origins_[dimension] = origin;
    --unknowns_;
  }

  void take(const DimensionValue& given) {
    const std::vector<std::string>& names = signature_.dimensions;
    const std::size_t dimension = std::ranges::find(names, given.name) - names.begin();
    if (dimension == names.size()) {
      refuse_call(signature_, fmt::format("it has no dimension named {}", given.name),
                  names.empty() ? "" : fmt::format("its dimensions are {}", fmt::join(names, ", ")));
    }
    if (given.value < 0) {
      refuse_call(signature_, fmt::format("dimension {} cannot be negative, but is {}", given.name, given.value));
    }
    if (origins_[dimension] != unknown) {
      refuse_call(signature_, fmt::format("dimension {} is given twice, as {} and {}", given.name,
                                          dimensions_[dimension], given.value));
    }
    set(dimension, given.value, options);
  }

  /// Learns all that the first `tensors` tensors can tell.
  void follow(std::span<const Clue> clues, std::size_t tensors) {
    const auto is_known = [this](std::size_t dimension) { return origins_[dimension] != unknown; };
    for (std::size_t before = unknown; unknowns_ > 0 && unknowns_ < before;) {
      before = unknowns_;
      for (const Clue& clue : clues) {
        if (clue.tensor >= tensors || unknowns_ == 0) break;
        if (is_known(clue.dimension) || !std::ranges::all_of(clue.others, is_known)) continue;
        const std::int64_t extent = array(clue.tensor).shape()[clue.axis];
        if (clue.alone) {
          set(clue.dimension, extent, clue.tensor);
        } else if (const std::optional<std::int64_t> value = solve(clue, extent)) {
          set(clue.dimension, *value, clue.tensor);
        }
      }
    }
  }

  /// The value that gives the clue this extent. Nothing, if the clue cannot tell, as `m * n` cannot when `m` is 0.
  std::optional<std::int64_t> solve(const Clue& clue, std::int64_t extent) {
    const Size& size = parameter(clue.tensor).shape[clue.axis];
    dimensions_[clue.dimension] = 0;
    const std::optional<std::int64_t> at_zero = size.evaluate(dimensions_);
    dimensions_[clue.dimension] = 1;
    const std::optional<std::int64_t> at_one = size.evaluate(dimensions_);
    if (!at_zero || !at_one || *at_zero == *at_one) return std::nullopt;

    const __int128 slope = static_cast<__int128>(*at_one) - *at_zero;
    const __int128 rise = static_cast<__int128>(extent) - *at_zero;
    const __int128 value = rise / slope;
    if (value * slope == rise && value >= 0 && value <= std::numeric_limits<std::int64_t>::max()) {
      return static_cast<std::int64_t>(value);
    }
    std::string known;
    for (const std::size_t other : clue.others) {
      known +=
          fmt::format("{} {} = {}", known.empty() ? " when" : ",", signature_.dimensions[other], dimensions_[other]);
    }
    refuse_call(signature_, fmt::format("{}, and no {} of 0 or more makes {} equal {}{}", mismatch(clue.tensor),
                                        signature_.dimensions[clue.dimension], size.text, extent, known));
  }

  [[noreturn]] void refuse_unknown() {
    const std::size_t dimension = std::ranges::find(origins_.span(), unknown) - origins_.span().begin();
    const std::string& name = signature_.dimensions[dimension];
    refuse_call(signature_, fmt::format("the arguments' shapes do not fix dimension {}", name),
                fmt::format("give its value in the call's options: {{.dimensions = {{{{\"{}\", ...}}}}}}", name));
  }

  void check_extents(std::size_t tensor) {
    const std::span<const std::int64_t> shape = array(tensor).shape();
    const Parameter& wanted = parameter(tensor);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!equals(wanted.shape[axis], shape[axis], dimensions_)) refuse_extent(tensor, axis);
    }
  }

  [[noreturn]] void refuse_extent(std::size_t tensor, std::size_t axis) {
    const Parameter& wanted = parameter(tensor);
    const Size& size = wanted.shape[axis];
    const std::int64_t expected = checked_extent(signature_, wanted, axis, dimensions_);
    const std::int64_t actual = array(tensor).shape()[axis];
    if (size.tokens.size() == 1 && size.tokens[0].kind == Size::Kind::dimension) {
      const std::size_t origin = origins_[size.tokens[0].value];
      refuse_call(signature_, fmt::format("{} is {} by {} but {} by {}: {}", size.text, expected,
                                          origin == options ? "the call's options" : parameter(origin).name, actual,
                                          wanted.name, mismatch(tensor)));
    }
    refuse_call(signature_,
                fmt::format("{}: axis {} has extent {}, but must have {}{}", mismatch(tensor), axis, actual, expected,
                            size.tokens.size() > 1 ? when_dimensions(signature_, dimensions_) : ""));
  }

  void check_strided(std::size_t tensor) const {
    const Parameter& wanted = parameter(tensor);
    const Array& given = array(tensor);
    if (wanted.strided && has_forward_rows(given)) return;
    std::string help = "pass a contiguous array, such as clone() gives";
    if (has_forward_rows(given)) {
      help += tensor < inputs_ ? fmt::format(", or declare {} strided", wanted.name)
                               : fmt::format(", or let {} overwrite a strided input", wanted.name);
    }
    refuse_call(
        signature_,
        fmt::format("{} is {}, but {}", title(tensor), describe(given.dtype(), given.shape(), given.strides()),
                    wanted.strided ? "its last axis must be contiguous and no stride negative" : "must be contiguous"),
        help);
  }

  const Signature& signature_;
  const Arguments& arguments_;
  std::size_t inputs_;
  std::size_t tensors_;  ///< How many the caller passed.
  std::span<std::int64_t> dimensions_;
  std::size_t unknowns_;
  SmallBuffer<std::size_t> origins_;  ///< For each dimension, the tensor that gave its value.
};

}  // namespace

void bind_arguments(const Signature& signature, std::span<const Clue> clues, const Arguments& arguments,
                    std::span<std::int64_t> dimensions) {
  Binder(signature, arguments, dimensions).bind(clues);
}

std::vector<std::int64_t> infer_dimensions(const Signature& signature, std::span<const Array> inputs,
                                           std::span<const DimensionValue> given) {
  std::vector<std::int64_t> dimensions(signature.dimensions.size());
  bind_arguments(signature, find_clues(signature), {.inputs = inputs, .dimensions = given}, dimensions);
  return dimensions;
}

std::vector<Array> allocate_outputs(const Signature& signature, std::span<const std::int64_t> dimensions) {
  std::vector<Array> outputs;
  outputs.reserve(signature.outputs.size());
  for (const Parameter& output : signature.outputs) {
    std::vector<std::int64_t> shape(output.shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = checked_extent(signature, output, axis, dimensions);
    }
    try {
      outputs.push_back(Array::uninitialized(output.type, std::move(shape)));
    } catch (const Error& error) {
      refuse_call(signature, fmt::format("output {}: {}", output.name, error.message()));
    }
  }
  return outputs;
}

void refuse_call(const Signature& signature, const std::string& reason, const std::string& help) {
  throw Error(fmt::format("cannot call {}: {}", signature.name, reason), help);
}

std::string when_dimensions(const Signature& signature, std::span<const std::int64_t> dimensions) {
  std::string text;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    text += fmt::format("{} {} = {}", i == 0 ? " when" : ",", signature.dimensions[i], dimensions[i]);
  }
  return text;
}

}  // namespace tenloom
