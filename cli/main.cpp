#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "cli/command_line.hpp"

namespace {

constexpr int mistake = 1;
constexpr int wrong_usage = 2;

/// Allocates nothing, and ignores a failure to write, since there is nowhere left to report one.
int report(const char* message, int status) {
  std::fprintf(stderr, "tenloom: error: %s\n", message);
  return status;
}

[[noreturn]] void exit_for_memory() { std::_Exit(report("out of memory", mistake)); }

/// Turns the failures that would end the process with a signal into errors.
void avoid_signals() {
  // A write to a closed pipe, or past the limit on a file's size, then fails like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // LLVM is built without exceptions, so std::bad_alloc cannot safely pass through it.
  std::set_new_handler(exit_for_memory);
  // Where it calls malloc itself, it aborts on failure. Any other abort is a bug, and goes on to dump its core.
  std::signal(SIGABRT, [](int) {
    if (errno == ENOMEM) exit_for_memory();
  });
}

}  // namespace

int main(int count, char** words) {
  using namespace tenloom;
  avoid_signals();
  try {
    std::visit([](const auto& request) { cli::perform(request); }, cli::parse_command_line(count, words));
    return 0;
  } catch (const cli::UsageError& error) {
    return report(error.what(), wrong_usage);
  } catch (const SourceError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return mistake;
  } catch (const std::exception& error) {
    return report(error.what(), mistake);
  }
}
