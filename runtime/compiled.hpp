#pragma once

#include <memory>
#include <vector>

#include <tenloom/detail/nodes.hpp>
#include <tenloom/runtime/array.hpp>

#include "runtime/embedded/abi.hpp"
#include "runtime/signature.hpp"

namespace tenloom {

using detail::Compiled;

/// Machine code in this process.
struct Code {
  embedded::Entry entry = nullptr;
  std::shared_ptr<const void> owner;  ///< Keeps `entry` loaded.
};

/// What a Kernel is made from.
struct detail::Compiled {
  Signature signature;
  std::vector<Array> constants;
  Code code;
  int threads = 0;  ///< For calls that do not say; 0 is every CPU that the process may use.
};

}  // namespace tenloom
