#include "runtime/toolchain.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <vector>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/files.hpp"
#include "runtime/format.hpp"
#include "runtime/shared_library.hpp"

namespace tenloom {
namespace {

namespace fs = std::filesystem;

/// Starts `command` with no input. Its output goes to a file, since a concurrent fork could hold a pipe open for ever.
pid_t start_compiler(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int code = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) {
    throw Error(fmt::format("cannot run the C++ compiler {}: {}", command[0], describe_errno(code)),
                "install g++ or clang++, or name a compiler in the environment variable CXX");
  }
  return child;
}

/// Waits for `child`, and says how it failed if it did. A program that ignores SIGCHLD is never told.
std::optional<std::string> wait_for_failure(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return std::nullopt;
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("failed with status {}", WEXITSTATUS(status));
  return std::nullopt;
}

/// The start of the compiler's output, where the error that matters is, to end a message.
std::string excerpt_of(const fs::path& log) {
  constexpr std::size_t limit = 8000;
  std::string output = InputFile(log).read(limit);
  if (output.size() == limit) output += "...";
  if (output.ends_with('\n')) output.pop_back();
  return output.empty() ? output : ":\n" + output;
}

struct Recipe {
  std::string_view flag;
  std::string_view extension;
  std::string_view noun;
};

Recipe recipe_for(Artifact artifact) {
  if (artifact == Artifact::assembly) return {"-S", ".s", "assembly"};
  if (artifact == Artifact::object) return {"-c", ".o", "object file"};
  return {"-shared", ".so", "library"};
}

}  // namespace

std::vector<std::string> compiler_words() {
  const char* chosen = std::getenv("CXX");
  std::istringstream text(chosen != nullptr ? chosen : "");
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  if (words.empty()) words.emplace_back("c++");
  return words;
}

fs::path compile_file(const fs::path& source, Artifact artifact) {
  const Recipe recipe = recipe_for(artifact);
  const fs::path file = fs::absolute(source);
  const fs::path log = fs::path(file).replace_extension(".log");
  fs::path result = fs::path(file).replace_extension(recipe.extension);

  const std::vector<std::string> compiler = compiler_words();
  std::vector<std::string> command = compiler;
  // Without exceptions the result needs no C++ library, so a C compiler can link it.
  command.insert(command.end(), {"-std=c++17", "-O2", "-pthread", "-fPIC", "-fno-exceptions", std::string(recipe.flag),
                                 file, "-o", result});
  const std::optional<std::string> failure = wait_for_failure(start_compiler(std::move(command), log));
  if (failure || !fs::exists(result)) {
    throw Error(fmt::format("the C++ compiler {} {}{}", fmt::join(compiler, " "),
                            failure.value_or(fmt::format("made no {}", recipe.noun)), excerpt_of(log)));
  }
  return result;
}

fs::path compile_library(std::string_view source, const fs::path& folder) {
  write_file(folder / "kernel.cpp", {source});
  return compile_file(folder / "kernel.cpp", Artifact::library);
}

Code load_library(const fs::path& library, const std::string& entry_symbol) {
  const SharedLibrary loaded(library);
  void* entry = loaded.find(entry_symbol);
  if (entry == nullptr) throw Error(fmt::format("{} has no function named {}", library.string(), entry_symbol));
  return {reinterpret_cast<embedded::Entry>(entry), loaded.owner()};
}

}  // namespace tenloom
