#pragma once

#include <new>

#include <tenloom/codegen/jit.hpp>
#include <tenloom/runtime/error.hpp>

#include "runtime/embedded/float_mode.hpp"
#include "runtime/parallel.hpp"

namespace tenloom::loops {

/// Runs `work` as each public function that compiles must: constants fold in the default float mode, no more threads
/// take part than `options` allows, and a lack of memory is an Error.
template <class Work>
auto as_build(const Options& options, const Work& work) {
  const embedded::DefaultFloatMode mode;
  const WorkerLimit limit(options.threads);
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to compile the program");
  }
}

}  // namespace tenloom::loops
