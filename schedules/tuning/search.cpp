#include "schedules/tuning/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenloom/runtime/error.hpp>

#include "schedules/automatic/automatic.hpp"
#include "schedules/text.hpp"

namespace tenloom {

Search::Search(Function function, const Target& target, bool is_strict)
    : function_(std::move(function)), target_(target), is_strict_(is_strict), best_(make({}, "")) {
  is_new(best_.schedule);
  accept(best_);
}

Search::Candidate Search::make(Choices choices, std::string change) const {
  Schedule schedule = schedule_automatically(function_, target_, is_strict_, &choices);
  return {std::move(schedule), std::move(choices), std::move(change)};
}

bool Search::is_new(const Schedule& schedule) {
  return seen_.insert(std::hash<std::string>{}(outline_text(schedule))).second;
}

bool Search::is_exhausted() const {
  constexpr int patience = 300;
  return moves_.empty() || (next_move_ == moves_.size() && fruitless_ >= patience);
}

std::optional<Search::Candidate> Search::propose() {
  std::vector<Move> moves;
  if (next_move_ < moves_.size())
    tried_.insert(moves.emplace_back(moves_[next_move_++]));
  else
    std::ranges::sample(moves_, std::back_inserter(moves), 2 + random_() % 3, random_);  // NOLINT(*-narrowing-*)
  Choices choices{best_.choices.taken};
  std::vector<std::string> words;
  for (const auto& [question, answer] : moves) {
    choices.taken[question] = answer;
    words.push_back(fmt::format("{} = {}", question, answer));
  }
  ++fruitless_;
  try {
    Candidate candidate = make(std::move(choices), fmt::to_string(fmt::join(words, "; ")));
    if (!is_new(candidate.schedule)) return std::nullopt;
    fruitless_ = 0;
    return candidate;
  } catch (const Error&) {
    return std::nullopt;  // A primitive has refused these answers together.
  }
}

void Search::accept(Candidate candidate) {
  best_ = std::move(candidate);
  moves_.clear();
  for (const auto& [question, answers] : best_.choices.offered) {
    for (const std::int64_t answer : answers) moves_.emplace_back(question, answer);
  }
  std::ranges::shuffle(moves_, random_);
  // What failed from an earlier schedule is likely to fail again.
  std::ranges::stable_partition(moves_, [&](const Move& move) { return !tried_.contains(move); });
  next_move_ = 0;
}

}  // namespace tenloom
