#pragma once

// A schedule as the text has it. What the steps mean is the business of schedules/.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tenloom/edsl/function.hpp>

#include "edsl/nodes.hpp"
#include "edsl/text/source.hpp"

namespace tenloom::text {

struct Name {
  std::string text;
  Place place;

  bool operator==(const Name& other) const { return text == other.text; }
};

/// `[k, j] -> [j / 16, k, j % 16]`
struct IndexMap {
  std::vector<Axis> axes;
  std::vector<Expr> results;
};

/// `stage.primitive(arguments) -> results`
struct Step {
  struct Argument {
    std::variant<Name, std::int64_t, IndexMap> value;
    Place place;
  };

  Name stage;  ///< Empty for a primitive of the whole schedule.
  Name primitive;
  std::vector<Argument> arguments;
  std::vector<Name> results;
};

/// A function, and its schedule if it has one.
struct Entry {
  Function function;
  std::optional<std::vector<Step>> steps;
};

}  // namespace tenloom::text
