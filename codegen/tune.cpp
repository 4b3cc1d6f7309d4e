// Machines drift by more than most gains, so no time is compared with an earlier one. Two kernels take turns, and what
// counts is who wins each turn.

#include <tenloom/codegen/tune.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <tenloom/runtime/error.hpp>

#include "codegen/as_build.hpp"
#include "codegen/compile.hpp"
#include "codegen/difference.hpp"
#include "edsl/graph.hpp"
#include "schedules/tuning/search.hpp"

namespace tenloom {
namespace {

using Clock = std::chrono::steady_clock;

/// A turn is a batch of calls at least this long, in seconds.
constexpr double shortest_turn = 1e-3;
/// A challenger must win all but `most_losses` of so many turns. One that is no faster does so once in 2,000 times.
constexpr int turns = 25;
constexpr int most_losses = 4;
/// And its median turn must be this much shorter.
constexpr double least_gain = 0.01;
/// After two turns that are this much longer there is no need for more.
constexpr double hopeless = 1.15;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class Tuner {
 public:
  Tuner(const Program& program, ArraySpan inputs, const TuneOptions& options)
      : options_(options),
        inputs_(inputs),
        call_{.dimensions = options.dimensions},
        search_(program.function(), loops::runnable_target(options.compiler), options.compiler.strict),
        best_(program.schedule().value_or(search_.best())),
        first_(build(best_)),
        champion_(first_),
        expected_(first_.run(inputs, call_)),
        outputs_(first_.run(inputs, call_)) {
    const auto precisions = find_precisions(program.function().graph());
    for (const TenExpr& output : program.function().outputs())
      precisions_.push_back(precisions.at(output.node().get()));
    while (time_call(first_) * static_cast<double>(batch_) < shortest_turn) batch_ *= 2;
    note_first(time_call(first_));
    if (program.schedule() && may_go_on()) challenge(search_.best(), "the automatic schedule");
  }

  Tuned run() && {
    while (!search_.is_exhausted() && may_go_on()) {
      std::optional<Search::Candidate> candidate = search_.propose();
      if (candidate && challenge(candidate->schedule, candidate->change)) search_.accept(std::move(*candidate));
    }
    progress_.seconds = seconds_since(start_);
    return {std::move(best_), std::move(progress_)};
  }

 private:
  bool may_go_on() {
    progress_.seconds = seconds_since(start_);
    has_ended_ = has_ended_ || progress_.seconds >= options_.budget || (options_.watch && !options_.watch(progress_));
    return !has_ended_;
  }

  /// Candidates would only crowd the cache.
  Kernel build(const Schedule& schedule) const {
    Options options = options_.compiler;
    options.cache = false;
    return jit(schedule, options);
  }

  /// The first call only brings back to the CPU's caches what the other kernel's turn drove out.
  double time_call(const Kernel& kernel) const {
    kernel.into(inputs_, outputs_, call_);
    const Clock::time_point start = Clock::now();
    for (std::int64_t i = 0; i < batch_; ++i) kernel.into(inputs_, outputs_, call_);
    return seconds_since(start) / static_cast<double>(batch_);
  }

  bool is_right(const Kernel& kernel) const {
    // What the last kernel left there must not pass for a result.
    for (const Array& output : outputs_) std::fill_n(static_cast<char*>(output.mutable_data()), output.bytes(), 1);
    kernel.into(inputs_, outputs_, call_);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!describe_difference(outputs_[i], expected_[i], precisions_[i]).empty()) return false;
    }
    return true;
  }

  /// The time that is reported is the median of the first kernel's latest turns.
  void note_first(double seconds) {
    if (first_times_.size() == 4L * turns) first_times_.erase(first_times_.begin());
    first_times_.push_back(seconds);
    progress_.first_ms = 1e3 * median(first_times_);
    progress_.best_ms = progress_.first_ms * best_ratio_;
  }

  /// The challenger's time as a share of the holder's, if it wins.
  std::optional<double> duel(const Kernel& challenger, const Kernel& holder) {
    std::vector<double> ratios;
    for (int turn = 0; turn < turns; ++turn) {
      if (!may_go_on()) return std::nullopt;
      const bool starts = turn % 2 == 0;
      const double earlier = time_call(starts ? challenger : holder);
      const double later = time_call(starts ? holder : challenger);
      ratios.push_back(starts ? earlier / later : later / earlier);
      if (&holder == &first_ || progress_.changes.empty()) note_first(starts ? later : earlier);
      if (std::ranges::count_if(ratios, [](double ratio) { return ratio >= 1; }) > most_losses ||
          (turn > 0 && std::ranges::min(ratios) > hopeless))
        return std::nullopt;
    }
    return median(ratios) <= 1 - least_gain ? std::optional(median(ratios)) : std::nullopt;
  }

  bool challenge(const Schedule& schedule, const std::string& change) {
    std::optional<Kernel> kernel;
    try {
      kernel = build(schedule);
      ++progress_.trials;
      if (!is_right(*kernel)) {
        ++progress_.discarded;
        return false;
      }
    } catch (const Error&) {
      return false;  // Lowering has refused it, or it takes more memory than there is.
    }
    // A second duel, with the first schedule, keeps luck from adding up over many trials.
    const std::optional<double> ratio = duel(*kernel, champion_) ? duel(*kernel, first_) : std::nullopt;
    if (!ratio) return false;
    best_ = schedule;
    champion_ = *kernel;
    best_ratio_ = *ratio;
    progress_.best_ms = progress_.first_ms * best_ratio_;
    progress_.changes.push_back(change);
    return true;
  }

  Clock::time_point start_ = Clock::now();
  const TuneOptions& options_;
  ArraySpan inputs_;
  CallOptions call_;
  Search search_;
  Schedule best_;
  Kernel first_;
  Kernel champion_;
  std::vector<Array> expected_;
  std::vector<Array> outputs_;
  std::vector<DType> precisions_;
  std::int64_t batch_ = 1;
  std::vector<double> first_times_;
  double best_ratio_ = 1;
  TuneProgress progress_;
  bool has_ended_ = false;
};

}  // namespace

Tuned tune(const Program& program, ArraySpan inputs, const TuneOptions& options) {
  if (!(options.budget >= 0)) throw Error(fmt::format("cannot tune for {} seconds", options.budget));
  return loops::as_build(options.compiler, [&] { return Tuner(program, inputs, options).run(); });
}

}  // namespace tenloom
