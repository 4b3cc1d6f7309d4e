#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenloom/runtime/dtype.hpp>

namespace tenloom {

/// An integer function of a kernel's named dimensions, as a postfix program.
struct Size {
  enum class Kind : std::uint8_t { constant, dimension, add, multiply, divide, modulo, min, max };
  struct Token {
    Kind kind;
    std::int64_t value = 0;  ///< The constant, or the position in Signature::dimensions.
  };

  std::vector<Token> tokens;
  std::string text;  ///< For messages: "n + 2".

  /// Division and modulo floor, and give 0 for a zero divisor. Nothing, if a step overflows.
  std::optional<std::int64_t> evaluate(std::span<const std::int64_t> dimensions) const;
};

struct Parameter {
  std::string name;
  DType type;
  std::vector<Size> shape;
  /// Whether each axis but the last has a stride of the caller's choosing, in elements and not negative. The entry
  /// takes those after the dimensions: the inputs' in order, then the outputs'.
  bool strided = false;
  /// For an output, the input that may be the very same array.
  std::optional<int> overwrites;
};

/// A condition on the named dimensions, tested before a call does anything. It holds if any one size is at least 0.
struct Requirement {
  std::vector<Size> any_of;
  std::string message;  ///< What goes wrong otherwise. The caller adds the dimensions' values.
};

/// What a compiled function takes, gives and needs.
struct Signature {
  std::string name;
  std::vector<std::string> dimensions;  ///< In order of first appearance.
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Requirement> requirements;
  std::vector<std::string> faults;  ///< A message for each read that is checked as it runs. The caller adds the index.
  Size shared_scratch;              ///< A call needs this many bytes,
  Size worker_scratch;              ///< and this many more for each worker.
};

}  // namespace tenloom
