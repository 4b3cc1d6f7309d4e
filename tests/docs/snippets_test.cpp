// The `ten` blocks of the manual. Each must parse and give the reference's answer; one that is only a schedule belongs
// to the last def. A `diff` block after one must show what its last step does to the loops. With TENLOOM_UPDATE_DOCS
// set, those are rewritten.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "runtime/files.hpp"
#include "tests/support/gradients.hpp"
#include "tests/support/harness.hpp"

namespace tenloom::testing {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// All of both texts, with the lines between their common start and end marked as removed and added.
std::string difference(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  const auto same_start = std::ranges::mismatch(before, after).in1 - before.begin();
  const auto same_end =
      std::mismatch(before.rbegin(), before.rend() - same_start, after.rbegin(), after.rend() - same_start).first -
      before.rbegin();
  std::string text;
  const auto add = [&](char mark, auto first, auto last) {
    std::for_each(first, last, [&](const std::string& line) { text += mark + line + '\n'; });
  };
  add(' ', before.begin(), before.begin() + same_start);
  add('-', before.begin() + same_start, before.end() - same_end);
  add('+', after.begin() + same_start, after.end() - same_end);
  add(' ', after.end() - same_end, after.end());
  return text;
}

std::string effect_of_last_step(const std::string& text) {
  const auto loops = [](const Program& shown) { return lines_of(emit_loops(shown, {.target = "avx2"})); };
  const std::size_t block = text.rfind('{') + 1;
  const std::size_t line = text.rfind("\n  ");
  const std::string shorter = text.substr(0, line == std::string::npos ? block : std::max(block, line)) + "}";
  return difference(loops(parse(shorter).back()), loops(parse(text).back()));
}

/// Runs the text with its large sizes cut down, to ones that nothing divides.
void check_results(std::string text) {
  for (std::size_t at = text.find("1024"); at != std::string::npos; at = text.find("1024")) text.replace(at, 4, "131");
  const Module module = parse(text);
  for (const Program& program : module.programs()) {
    const CheckReport report = check(program);
    CHECK_MESSAGE(report.verdict() <= Verdict::checked_at_run_time, to_string(report));
    std::vector<DimensionValue> sizes;
    for (const std::string& name : program.function().dimensions()) sizes.push_back({name, 19 + std::ssize(sizes)});
    const Harness harness = program.schedule() ? Harness(*program.schedule()) : Harness(program.function());
    // Whole numbers give exact results, unless there is a math function. Only small ones can serve as indices.
    const auto is_used = [&](const char* word) { return text.find(word) != std::string::npos; };
    const bool is_exact = std::ranges::none_of(std::array{"tanh", "cross_entropy", "attention", "x[at["}, is_used);
    CHECK((is_exact ? harness.fault_at(sizes) : harness.fault(inputs_for(program.function(), sizes, 1), 2e-5, sizes)) ==
          "");
  }
}

TEST_CASE("the manual's programs run, and its loops are the compiler's") {
  int blocks = 0;
  for (const auto& entry : std::filesystem::directory_iterator(TENLOOM_SOURCE "/docs")) {
    std::string page = read_file(entry.path());
    const std::string original = page;
    std::string definition;
    for (std::size_t at = page.find("```ten\n"); at != std::string::npos; at = page.find("```ten\n", at), ++blocks) {
      const std::size_t end = page.find("```\n", at + 3);
      std::string text = page.substr(at + 7, end - at - 7);
      if (text.starts_with("schedule"))
        text.insert(0, definition);
      else
        definition = text;
      INFO(entry.path().filename().string(), ":\n", text);
      check_results(text);
      at = end + 4;
      if (page.compare(at, 8, "```diff\n") != 0) continue;
      const std::size_t length = page.find("```\n", at + 3) - at - 8;
      const std::string effect = effect_of_last_step(text);
      if (std::getenv("TENLOOM_UPDATE_DOCS"))
        page.replace(at + 8, length, effect);
      else
        CHECK(page.substr(at + 8, length) == effect);
      CHECK(effect.find("\n+") != std::string::npos);
    }
    if (page != original) write_file(entry.path(), {page});
  }
  CHECK(blocks > 25);
}

}  // namespace
}  // namespace tenloom::testing
