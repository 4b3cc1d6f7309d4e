#pragma once

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "runtime/files.hpp"

namespace tenloom::cli_tests {

using Words = std::vector<std::string>;

struct Outcome {
  int status;  ///< Minus the signal's number, if one ended the command.
  std::string output;
  std::string errors;
};

inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// An empty folder in which to run the built command.
class Workspace {
 public:
  std::filesystem::path operator/(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, const std::string& text) const { write_file(*this / name, {text}); }
  std::string read(const std::string& name) const { return read_file(*this / name); }
  bool has(const std::string& name) const { return std::filesystem::exists(*this / name); }

  /// `prepare` runs in the new process, just before the command does.
  Outcome run(Words words, const std::function<void()>& prepare = [] {}) const {
    words.insert(words.begin(), TENLOOM_COMMAND);
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      if (chdir(folder_.path().c_str()) == 0) {
        dup2(creat(".output", 0600), STDOUT_FILENO);
        dup2(creat(".errors", 0600), STDERR_FILENO);
        alarm(120);
        prepare();
        execv(arguments[0], arguments.data());
      }
      _exit(127);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read(".output"), read(".errors")};
  }

  /// What a command that must succeed prints.
  std::string output_of(const Words& words) const {
    const Outcome outcome = run(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    CHECK(outcome.errors == "");
    return outcome.output;
  }

  /// Checks that the command ends with `status`, and prints only a message that holds `part`.
  void check_refusal(const Words& words, int status, const std::string& part) const {
    const Outcome outcome = run(words);
    INFO("wanted ", part, " in ", outcome.errors);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.errors, part));
    CHECK(outcome.output == "");
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace tenloom::cli_tests
