#pragma once

#include <algorithm>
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
  Builder& builder;
  bool states_intents = false;

  /// Where each tensor that has been produced so far lives.
  std::unordered_map<const TensorNode*, Home> homes;
  /// For a stage that is attached further in, the part that the open loops allow it, where others have relied on that.
  std::unordered_map<int, Box> limits;
  std::vector<std::string> faults;
  /// For a stage whose definition stands for one piece of it at a time, the value of the whole.
  std::unordered_map<int, Expr> whole_values;
  std::vector<std::shared_ptr<const Intent>> packed;

  /// For each region, and for none, the nodes with loops of their own in the order in which they run.
  std::unordered_map<RegionId, std::vector<int>> agenda;
  std::unordered_map<TenExpr, int> uses;
  /// The tensor in whose memory another lives: a scatter that changes it, or a concatenation that it is a box of.
  struct Heir {
    TenExpr tensor;
    std::vector<Index> corner;
  };
  std::unordered_map<TenExpr, Heir> heirs;
  /// Where tensors are wanted and have yet to be put, and where they have been given room.
  std::unordered_map<TenExpr, std::vector<View>> destinations;
  std::unordered_map<TenExpr, View> places;

  const Home& home_of(const TenExpr& tensor) const { return homes.at(tensor.node().get()); }
  /// For a tensor that is stored whole, in row-major order.
  const View& view_of(const TenExpr& tensor) const { return home_of(tensor).views[tensor.component()]; }

  /// The position of a message among the faults, to which it is added if it is new.
  int fault_site(const std::string& message) {
    const auto site = std::ranges::find(faults, message) - faults.begin();
    if (site == std::ssize(faults)) faults.push_back(message);
    return static_cast<int>(site);
  }
};

}  // namespace tenloom::loops
