#pragma once

#include <fmt/format.h>

#include <string>
#include <unordered_map>

namespace tenloom {

/// Hands out names that differ from one another.
class UniqueNames {
 public:
  bool contains(const std::string& name) const { return uses_.contains(name); }

  /// `wanted` if it is free, or else the first free one of `wanted_2`, `wanted_3` and so on.
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!uses_.try_emplace(name, 1).second) name = fmt::format("{}_{}", wanted, ++uses_[wanted]);
    return name;
  }

 private:
  std::unordered_map<std::string, int> uses_;
};

}  // namespace tenloom
