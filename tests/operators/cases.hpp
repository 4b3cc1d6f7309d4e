#pragma once

// The programs that generate.py writes to tests/cases/operators, with their inputs and the outputs of NumPy or PyTorch.
//
// Each line of a file starts with a word. `case NAME` begins a case, and `fixed` and `symbolic` give its texts. `in`
// and `out` give an array: its type, its extents, a colon, and its elements.

#include <filesystem>
#include <string>
#include <vector>

#include <tenloom/runtime/array.hpp>

namespace tenloom::testing {

struct OperatorCase {
  std::string family;  ///< The name of its file: "movement", "linear", "convolutions", "networks" or "reductions".
  std::string name;
  std::string fixed;     ///< The text of one def, whose extents are numbers.
  std::string symbolic;  ///< The same with named dimensions, all of which the inputs fix.
  /// The floats of one input are at least 0.005 from 0 and from one another, so small steps cross no kink of theirs.
  std::vector<Array> inputs;
  std::vector<Array> outputs;
};

/// The cases of every file in `folder`, in a fixed order.
std::vector<OperatorCase> load_operator_cases(const std::filesystem::path& folder);

}  // namespace tenloom::testing
