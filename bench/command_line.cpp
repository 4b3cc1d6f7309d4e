#include "bench/command_line.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "bench/convolution.hpp"
#include "bench/machine.hpp"
#include "bench/matmul.hpp"
#include "bench/rows.hpp"

namespace tenloom::bench {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
    parts.push_back(text.substr(0, end));
  parts.push_back(text);
  return parts;
}

/// `word` is the argument that the number belongs to.
int parse_positive(std::string_view text, std::string_view word) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < 1)
    throw Error(fmt::format("{} needs a positive whole number, not '{}'", word, text));
  return value;
}

std::vector<int> parse_sizes(std::string_view text, char separator, std::string_view word) {
  std::vector<int> sizes;
  for (const std::string_view part : split(text, separator)) sizes.push_back(parse_positive(part, word));
  return sizes;
}

Row parse_matmul(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, ':');
  const std::vector<int> sizes = parse_sizes(parts[1], 'x', word);
  if (sizes.size() != 3) throw Error(fmt::format("{} needs 3 sizes, not {}", word, sizes.size()));
  Matmul product{.m = sizes[0], .k = sizes[1], .n = sizes[2]};
  for (const std::string_view variant : std::span(parts).subspan(2)) {
    if (variant == "f64")
      product.type = f64;
    else if (variant == "symbolic")
      product.symbolic = true;
    else
      throw Error(fmt::format("{} may end in f64 or symbolic, not '{}'", word, variant));
  }
  return matmul_row(product);
}

Row parse_convolution(std::string_view word) {
  std::vector<int> sizes = parse_sizes(word.substr(word.find(':') + 1), ',', word);
  if (sizes.size() < 5 || sizes.size() > 7)
    throw Error(fmt::format("{} needs 5 to 7 sizes, not {}", word, sizes.size()));
  sizes.resize(7, 1);
  return convolution_row({sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6]});
}

std::vector<Row> rows_for(std::string_view word) {
  if (word.starts_with("matmul:")) return {parse_matmul(word)};
  if (word.starts_with("conv:")) return {parse_convolution(word)};
  std::vector<Row> rows = standard_rows();
  const bool is_family = std::ranges::find(rows, word, &Row::family) != rows.end();
  std::erase_if(
      rows, [&](const Row& row) { return is_family ? row.family != word : row.name.find(word) == std::string::npos; });
  if (rows.empty()) throw Error(fmt::format("no row matches '{}'", word));
  return rows;
}

/// A row that several words match runs once, so that it counts once in a mean.
void add_new_rows(std::vector<Row>& rows, const std::vector<Row>& more) {
  for (const Row& row : more)
    if (std::ranges::find(rows, row.name, &Row::name) == rows.end()) rows.push_back(row);
}

}  // namespace

Request parse_command_line(std::span<char* const> arguments) {
  Request request{.options = {.threads = usable_cpus()}};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    const auto take_number = [&] { return parse_positive(++i < arguments.size() ? arguments[i] : "", word); };
    if (word == "--threads")
      request.options.threads = take_number();
    else if (word == "--rounds")
      request.options.rounds = take_number();
    else if (word == "--no-cpp")
      request.options.cpp = false;
    else if (word == "--help" || word == "-h")
      request.help = true;
    else if (word.starts_with("--"))
      throw Error(fmt::format("there is no option {}", word));
    else
      add_new_rows(request.rows, rows_for(word));
  }
  if (request.rows.empty()) request.rows = standard_rows();
  return request;
}

}  // namespace tenloom::bench
