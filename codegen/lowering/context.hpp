#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/builder.hpp"
#include "codegen/lowering/storage.hpp"
#include "schedules/plan.hpp"

namespace tenloom::loops {

/// What the parts of lowering share.
struct Context {
  const Plan& plan;
  const Target& target;
  std::vector<Definition> definitions;  ///< By stage id.
  std::vector<int> ranks;               ///< Each stage's position in the plan's order.
  Builder builder;

  /// Where each tensor that has been produced so far lives.
  std::unordered_map<const TensorNode*, Home> homes;
  /// For a stage that is attached further in, the part that the open loops allow it, where others have relied on that.
  std::unordered_map<int, Box> limits;
  std::vector<std::string> faults;

  const Home& home_of(const TenExpr& tensor) const { return homes.at(tensor.node().get()); }
};

}  // namespace tenloom::loops
