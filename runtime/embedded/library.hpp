#pragma once

#include <cmath>

namespace tenloom::embedded {

/// `call_library` calls a function of the C library as the program runs. Given the chance, a compiler would work the
/// result out itself or call another function, and the last bit could differ.
template <class T, class... Rest>
inline T call_library(T (*function)(T, Rest...), T first, Rest... rest) {
  T (*volatile const hidden)(T, Rest...) = function;
  return hidden(first, rest...);
}

}  // namespace tenloom::embedded
