#pragma once

namespace tenloom {

/// Makes `fork` wait for as long as it lives. It goes round whatever takes a lock that a child could need, such as
/// LLVM's, the loader's or that of a static's initialiser: the child would inherit the lock without its holder.
///
/// Guards may nest on one thread. A thread that has one must not wait for another thread, or call a user's code.
class ForkGuard {
 public:
  ForkGuard();
  ~ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
};

}  // namespace tenloom
