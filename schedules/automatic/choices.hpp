#pragma once

// The automatic scheduler asks before it acts on a cost model, so that the tuner can try another answer. Every answer
// that is offered keeps the promises on accuracy.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <tenloom/edsl/tensor.hpp>

namespace tenloom {

/// Questions are known by their text, which describes a stage by its shape. Identical layers therefore get one answer.
struct Choices {
  std::map<std::string, std::int64_t> taken;                 ///< Where they depart from the cost models'.
  std::map<std::string, std::vector<std::int64_t>> offered;  ///< The answers near those that the scheduler last took.
};

/// Answers the questions about one stage. With no Choices, each answer is the usual one.
class Chooser {
 public:
  Chooser() = default;
  Chooser(Choices* choices, const TenExpr& stage);

  std::int64_t among(std::string_view question, std::int64_t usual, std::vector<std::int64_t> others) const;
  bool whether(std::string_view question, bool usual) const { return among(question, usual ? 1 : 0, {0, 1}) != 0; }
  /// A multiple of `unit`, that is no larger than it takes to cover `extent`.
  std::int64_t size(std::string_view question, std::int64_t usual, std::int64_t unit, double extent) const;

 private:
  Choices* choices_ = nullptr;
  std::string subject_;
};

}  // namespace tenloom
