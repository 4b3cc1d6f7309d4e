#pragma once

#include <tenloom/runtime/error.hpp>

#include "cli/requests.hpp"

namespace tenloom::cli {

/// A command line that is wrong whatever its files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Takes the arguments of `main`, and throws a UsageError unless they make sense.
Request parse_command_line(int count, const char* const* words);

}  // namespace tenloom::cli
