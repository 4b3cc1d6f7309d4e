#pragma once

#include <optional>
#include <random>
#include <set>
#include <string>
#include <unordered_set>

#include <tenloom/schedules/schedule.hpp>

#include "runtime/target.hpp"
#include "schedules/automatic/choices.hpp"

namespace tenloom {

/// A walk among the schedules that the automatic scheduler can make. It starts from the usual one, and proposes first
/// those that differ from the best so far in one answer, and then those that differ in several.
class Search {
 public:
  struct Candidate {
    Schedule schedule;
    Choices choices;
    std::string change;  ///< From the best at the time, in words.
  };

  Search(Function function, const Target& target, bool is_strict);

  const Schedule& best() const { return best_.schedule; }
  /// Whether proposals have long brought nothing new.
  bool is_exhausted() const;
  /// Nothing, if the answers that it tried gave no schedule, or one that has been proposed.
  std::optional<Candidate> propose();
  void accept(Candidate candidate);

 private:
  using Move = std::pair<std::string, std::int64_t>;

  Candidate make(Choices choices, std::string change) const;
  bool is_new(const Schedule& schedule);

  Function function_;
  const Target& target_;
  bool is_strict_;
  Candidate best_;
  std::vector<Move> moves_;  ///< From the best, in the order in which to try them.
  std::size_t next_move_ = 0;
  std::set<Move> tried_;
  std::unordered_set<std::size_t> seen_;
  int fruitless_ = 0;
  std::mt19937 random_;
};

}  // namespace tenloom
