#pragma once

#include <cfenv>
#include <cstdint>

namespace tenloom::embedded {

/// `DefaultFloatMode` makes this thread round to nearest and keep subnormals for as long as it lives, so that no result
/// depends on the caller's mode or on which thread computed it.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (saved_ != standard) write(standard);
  }
  ~DefaultFloatMode() {
    if (saved_ != standard) write(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  // The memory clobbers keep a kernel's loads and stores, and so its arithmetic, between the two changes of mode.
#if defined(__x86_64__)
  using Mode = std::uint32_t;
  static constexpr Mode standard = 0x1F80;
  static Mode read() {
    Mode mode = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode & ~Mode{0x3F};  // The low bits record past exceptions, and control nothing.
  }
  static void write(Mode mode) { __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;
  static constexpr Mode standard = 0;
  static Mode read() {
    Mode mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(Mode mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Mode = int;
  static constexpr Mode standard = FE_TONEAREST;
  static Mode read() { return std::fegetround(); }
  static void write(Mode mode) { std::fesetround(mode); }
#endif

  Mode saved_ = read();
};

}  // namespace tenloom::embedded
