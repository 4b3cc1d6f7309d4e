#include "edsl/text/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace tenloom::text {
namespace {

/// How much of a long line is shown on each side of the caret, in bytes.
constexpr std::size_t window = 60;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

/// `line` with a space for each control character, so that the caret lines up and a terminal obeys none of them.
std::string printable(std::string_view line) {
  std::string shown(line);
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return shown;
}

/// The fewest insertions, deletions, changes and swaps of neighbours that make `b` of `a`, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = cost[i][j] = i + j;
      if (i > 0 && j > 0)
        best = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) best = std::min(best, cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::shared_ptr<const Source> make_source(std::string path, std::string_view text) {
  if (text.size() > largest_text) {
    throw Error(fmt::format("{} is larger than the limit of {} bytes", path, largest_text),
                "keep large constants in .npy files");
  }
  if (text.substr(0, 4).find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{} is not UTF-8 text: it may be UTF-16, or not text at all", path), "save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Source source{std::move(path), std::string(text)};
  for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (text.substr(at, 2) != "\r\n") source.text[at] = '\n';
  }
  return std::make_shared<const Source>(std::move(source));
}

void Place::fail(const std::string& message, const std::string& help) const {
  if (!source) throw Error(message, help);
  const std::string_view text = source->text;
  std::string_view before = text.substr(0, offset);
  const auto line = 1 + std::ranges::count(before, '\n');
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  const auto column = 1 + std::ranges::count_if(before, starts_character);
  std::string_view after = text.substr(offset);
  after = after.substr(0, after.find_first_of("\r\n"));

  std::size_t from = before.size() > window ? before.size() - window : 0;
  std::size_t to = std::min(after.size(), window);
  while (from < before.size() && !starts_character(before[from])) ++from;
  while (to > 0 && to < after.size() && !starts_character(after[to])) --to;
  const std::string left = (from > 0 ? "..." : "") + printable(before.substr(from));
  const std::string right = printable(after.substr(0, to)) + (to < after.size() ? "..." : "");
  throw SourceError(fmt::format("{}:{}:{}: error: {}\n  {}{}\n  {:{}}^", source->path, line, column, message, left,
                                right, "", std::ranges::count_if(left, starts_character)),
                    help);
}

std::string suggest(std::string_view name, std::span<const std::string> names, const std::string& fallback) {
  constexpr std::size_t longest = 64;
  const std::string* best = nullptr;
  std::size_t nearest = (name.size() + 1) / 3 + 1;
  for (const std::string& candidate : names) {
    if (name.size() > longest || candidate.size() > longest || candidate == name) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < nearest) {
      best = &candidate;
      nearest = distance;
    }
  }
  return best ? fmt::format("did you mean `{}`?", *best) : fallback;
}

}  // namespace tenloom::text
