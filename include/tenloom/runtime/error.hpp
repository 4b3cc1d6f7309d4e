#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tenloom {

/// A mistake in a program, a schedule, a file or a call.
class Error : public std::runtime_error {
 public:
  /// `message` says what is wrong, with the actual names and values; `help`, if any, says what to do about it.
  explicit Error(const std::string& message, const std::string& help = {})
      : std::runtime_error(help.empty() ? message : message + "\n  help: " + help), message_size_(message.size()) {}

  /// The two parts of `what()`.
  std::string message() const { return {what(), message_size_}; }
  std::string help() const {
    const std::string rest = what() + message_size_;
    return rest.empty() ? rest : rest.substr(sizeof("\n  help: ") - 1);
  }

 private:
  std::size_t message_size_;
};

/// A mistake that has a place in a text. Its message starts with `file:line:column: error:` and shows the line.
class SourceError : public Error {
 public:
  using Error::Error;
};

}  // namespace tenloom
