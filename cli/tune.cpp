#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include <tenloom/tenloom.hpp>

#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "cli/requests.hpp"

namespace tenloom::cli {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;

/// The first Ctrl-C only ends the search. A second ends the process.
void catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { is_interrupted = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

/// Tells standard error of each gain. On a terminal, it also keeps a line below those up to date.
class Reporter {
 public:
  void show(const TuneProgress& progress) {
    for (; shown_changes_ < progress.changes.size(); ++shown_changes_)
      write(fmt::format("{:6.1f} s  {:.4g} ms  {}\n", progress.seconds, progress.best_ms,
                        progress.changes[shown_changes_]));
    if (progress.seconds < next_status_) return;
    next_status_ = progress.seconds + (is_terminal_ ? 0.1 : 10);
    write(fmt::format("{:6.1f} s  {}{}", progress.seconds, status(progress), is_terminal_ ? "" : "\n"));
  }

  void finish(const TuneProgress& progress) {
    show(progress);
    write(fmt::format("{} after {:.1f} s: {}\n", is_interrupted != 0 ? "interrupted" : "done", progress.seconds,
                      status(progress)));
  }

 private:
  static std::string status(const TuneProgress& progress) {
    const std::string discarded =
        progress.discarded == 0 ? "" : fmt::format(" ({} gave other results)", progress.discarded);
    const std::string best = progress.changes.empty() ? "none faster" : fmt::format("now {:.4g} ms", progress.best_ms);
    return fmt::format("{} trials{}; {:.4g} ms at first, {}", progress.trials, discarded, progress.first_ms, best);
  }

  /// Progress that cannot be written is no reason to lose the result.
  void write(const std::string& text) const { std::fputs(((is_terminal_ ? "\r\033[K" : "") + text).c_str(), stderr); }

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::size_t shown_changes_ = 0;
  double next_status_ = 0;
};

}  // namespace

void perform(const TuneRequest& request) {
  Invocation invocation = request.invocation;
  invocation.random = invocation.inputs.empty();
  const Module module = load_module(invocation.file);
  const Program& program = invocation.program_in(module);
  if (request.output) check_destination(*request.output, module);
  const std::vector<Array> inputs = gather_inputs(invocation, program.function());

  catch_interrupt();
  Reporter reporter;
  const auto watch = [&](const TuneProgress& progress) {
    reporter.show(progress);
    return is_interrupted == 0;
  };
  const Tuned tuned = tune(program, inputs, {request.budget, invocation.options, invocation.dimensions, watch});
  reporter.finish(tuned.progress);
  request.output ? save_text(*request.output, tuned.schedule) : print(to_text(tuned.schedule));
}

}  // namespace tenloom::cli
