#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#if defined(__has_feature)
#define TENLOOM_HAS_FEATURE(feature) __has_feature(feature)
#else
#define TENLOOM_HAS_FEATURE(feature) 0
#endif

namespace tenloom::testing {

#if defined(__SANITIZE_THREAD__) || TENLOOM_HAS_FEATURE(thread_sanitizer)
inline constexpr bool has_thread_sanitizer = true;
#else
inline constexpr bool has_thread_sanitizer = false;
#endif

/// Whether a sanitizer has replaced the allocator. Its own neither fails within a limit, nor is safe across a fork.
#if defined(__SANITIZE_ADDRESS__) || TENLOOM_HAS_FEATURE(address_sanitizer)
inline constexpr bool has_checked_heap = true;
#else
inline constexpr bool has_checked_heap = has_thread_sanitizer;
#endif

/// What `body` returns in a forked child, or else how that child threw, crashed or hung.
std::string in_child(const std::function<std::string()>& body);

/// The IDs of this process's threads, but for the caller's.
std::vector<int> other_threads();

/// Waits for `done`, and gives up long after any healthy run would have seen it.
bool eventually(const std::function<bool()>& done);

/// Runs `body` with each number below `count`, on as many threads, which all start together.
void on_threads(int count, const std::function<void(int)>& body);

}  // namespace tenloom::testing
