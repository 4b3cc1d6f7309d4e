#pragma once

#include <string>
#include <tenloom/codegen/jit.hpp>
#include <vector>

namespace tenloom {

/// One loop nest of a kernel, with all the stages that are computed inside it.
struct GroupProfile {
  std::vector<std::string> stages;  ///< Their names.
  double milliseconds = 0;          ///< The median of warm calls.
  /// Operations on floats, as the definitions have them. A math function counts as one, and a while loop as one step.
  double operations = 0;
  double bytes = 0;                ///< Of the tensors that it takes from other groups or leaves for them.
  std::vector<std::string> notes;  ///< Why each of its sums of products that is not on the register tile is not.

  /// Those two, in billions a second.
  double gflops() const { return operations / milliseconds / 1e6; }
  double gbps() const { return bytes / milliseconds / 1e6; }
};

/// One step of a build.
struct BuildStep {
  std::string name;
  double milliseconds = 0;
};

/// What `profile` returns.
struct Profile {
  std::vector<GroupProfile> groups;  ///< In the order in which they run.
  /// What the same threads reach in `f32` multiply-adds, and in bytes read and written by a copy that no cache holds.
  double peak_gflops = 0;
  double copy_gbps = 0;
  std::vector<BuildStep> build;  ///< Of a warm build with no cache, in order.
};

/// Times each part of a program on these inputs, through the LLVM back end.
Profile profile(const Program& program, ArraySpan inputs, const Options& options = {},
                const std::vector<DimensionValue>& dimensions = {});

}  // namespace tenloom
