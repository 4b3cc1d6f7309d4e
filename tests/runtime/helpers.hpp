#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/error.hpp>

namespace tenloom::runtime_tests {

/// The message of the Error that `action` throws, without its help.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.message();
  }
  return "nothing was thrown";
}

template <class T>
std::vector<T> elements(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

inline std::vector<std::int64_t> extents(const Array& array) { return {array.shape().begin(), array.shape().end()}; }

/// An array of `i32` that holds 0, 1, 2 and so on.
inline Array counting(std::vector<std::int64_t> shape) {
  Array array(i32, std::move(shape));
  std::iota(array.mutable_values<int>().begin(), array.mutable_values<int>().end(), 0);
  return array;
}

/// Runs `body` in a forked child, which then exits as a program does, destructors and all. Says whether the body
/// returned true, and the child neither crashed nor hung.
template <class Body>
bool succeeds_in_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(60);
    std::exit(body() ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace tenloom::runtime_tests
