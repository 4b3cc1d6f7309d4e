#pragma once

// One call of a standalone function, from the checks of its arguments to its status.

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "runtime/embedded/abi.hpp"
#include "runtime/embedded/context.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom::embedded {

/// `ListView` refers to consecutive values, and owns nothing.
template <class T>
class ListView {
 public:
  ListView() = default;
  ListView(const T* first, std::size_t count) : first_(first), count_(count) {}
  ListView(std::initializer_list<T> values) : ListView(values.begin(), values.size()) {}
  template <std::size_t Count>
  ListView(const T (&values)[Count]) : ListView(values, Count) {}

  const T* begin() const { return first_; }
  const T* end() const { return first_ + count_; }
  std::size_t size() const { return count_; }
  const T& operator[](std::size_t position) const { return first_[position]; }

 private:
  const T* first_;
  std::size_t count_;
};

/// `NamedSize` is a dimension or a stride.
struct NamedSize {
  const char* name;
  std::int64_t value;
};

/// `Request` is a call that has yet to prove its arguments. It keeps its first failure, so that checks can follow one
/// another with a single test at the end.
class Request : public Call {
 public:
  /// `sizes` must outlive it.
  Request(const tenloom_context* given, const char* function, ListView<NamedSize> sizes)
      : context(given != nullptr ? *given : tenloom_context{}), function_(function), sizes_(sizes) {
    if (has_room_for_text()) context.error[0] = '\0';
    if (context.threads < 0) fail(TENLOOM_BAD_SIZE, "cannot run on %d threads", context.threads);
    for (const NamedSize& size : sizes) {
      if (size.value < 0) fail(TENLOOM_BAD_SIZE, "%s is negative", size.name);
    }
  }

  /// Returns the status, which is `code` unless something failed before.
  [[gnu::cold, gnu::format(printf, 3, 4)]] int fail(int code, const char* format, ...) {
    if (status != TENLOOM_SUCCESS) return status;
    status = code;
    if (!has_room_for_text()) return status;
    std::snprintf(context.error, context.error_size, "%s: ", function_);
    std::va_list values;
    va_start(values, format);
    std::vsnprintf(text_end(), room_left(), format, values);
    va_end(values);
    for (const NamedSize& size : sizes_) {
      std::snprintf(text_end(), room_left(), "%s %s = %lld", &size == sizes_.begin() ? " when" : ",", size.name,
                    static_cast<long long>(size.value));
    }
    return status;
  }

  void require(bool holds, int code, const char* otherwise) {
    if (!holds) fail(code, "%s", otherwise);
  }

  /// Runs `compute` unless something has failed, and returns the status. `checked_reads` has a message for each site.
  template <class Compute>
  int run(Compute compute, ListView<const char*> checked_reads = {}) {
    if (status != TENLOOM_SUCCESS) return status;
    const DefaultFloatMode mode;
    compute();
    const auto site = static_cast<std::size_t>(fault_site.load());
    if (site >= checked_reads.size()) return status;
    return fail(TENLOOM_OUT_OF_BOUNDS, "%s %lld", checked_reads[site], static_cast<long long>(fault_index));
  }

  const tenloom_context context;
  int status = TENLOOM_SUCCESS;

 private:
  bool has_room_for_text() const { return context.error != nullptr && context.error_size > 0; }
  char* text_end() const { return context.error + std::strlen(context.error); }
  std::size_t room_left() const { return context.error_size - std::strlen(context.error); }

  const char* function_;
  ListView<NamedSize> sizes_;
};

/// `refuse_cpu` ends a request that none of `targets` can serve.
inline int refuse_cpu(Request& request, const char* targets) {
  return request.fail(TENLOOM_UNSUPPORTED_CPU, "this CPU runs none of its targets (%s)", targets);
}

}  // namespace tenloom::embedded
