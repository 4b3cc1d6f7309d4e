#include "bench/schedules.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <regex>
#include <string>

#include <fmt/core.h>

namespace tenloom::bench {

Program load_schedule(std::string_view name, const std::vector<DimensionValue>& fixed) {
  const auto path = std::filesystem::path(TENLOOM_BENCH_SCHEDULES) / fmt::format("{}.ten", name);
  std::ifstream file(path);
  if (!file) throw Error(fmt::format("cannot read {}", path.string()));
  std::string text(std::istreambuf_iterator<char>(file), {});
  for (const auto& [dimension, value] : fixed)
    text = std::regex_replace(text, std::regex(fmt::format(R"(\b{}\b)", dimension)), std::to_string(value));
  return parse(text, path).back();
}

}  // namespace tenloom::bench
