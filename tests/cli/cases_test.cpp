// Runs each folder tests/cases/GROUP/NAME through the command. A case holds a program, inputs in0.npy and so on, and
// either the outputs out0.npy and so on, or error.txt, each line of which must be in the message of a refusal. Floats
// must match to within rounding, or to the bit if there is a file named `exact`.

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include <tenloom/runtime/npy.hpp>

#include "tests/cli/workspace.hpp"
#include "tests/support/arrays.hpp"

namespace tenloom::cli_tests {
namespace {

namespace fs = std::filesystem;

struct Way {
  std::string backend;
  int threads;
};

const Way reference = {"reference", 2};
const std::vector<Way> compiled_ways = {{"llvm", 1}, {"llvm", 2}, {"llvm", 5}, {"cpp", 2}};

std::set<fs::path> find_programs() {
  std::set<fs::path> programs;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(TENLOOM_CASES)) {
    if (entry.path().stem() == "program") programs.insert(entry);
  }
  return programs;
}

/// The files `stem`0.npy, `stem`1.npy and so on that lie beside `program`.
std::vector<fs::path> numbered_files(const fs::path& program, const std::string& stem) {
  std::vector<fs::path> files;
  while (true) {
    const fs::path next = program.parent_path() / fmt::format("{}{}.npy", stem, files.size());
    if (!fs::exists(next)) return files;
    files.push_back(next);
  }
}

Words command_for(const fs::path& program, const Way& way) {
  Words words = {"run", program, "--backend", way.backend, "--threads", fmt::to_string(way.threads)};
  for (const fs::path& input : numbered_files(program, "in")) words.push_back(input);
  return words;
}

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

void check_refusals(const fs::path& program, const std::string& wanted) {
  for (const Way& way : compiled_ways) {
    const Outcome outcome = Workspace().run(command_for(program, way));
    INFO(way.backend, ": ", outcome.errors);
    CHECK(outcome.status == 1);
    std::istringstream lines(in_lower_case(wanted));
    for (std::string line; std::getline(lines, line);)
      CHECK_MESSAGE(contains(in_lower_case(outcome.errors), line), line);
  }
}

/// Runs a case one way, checks the outputs against those that it expects, and returns them.
std::vector<Array> checked_outputs(const fs::path& program, const Way& way) {
  INFO(way.backend, ", ", way.threads, " threads");
  const Workspace workspace;
  const std::vector<fs::path> expected = numbered_files(program, "out");
  Words words = command_for(program, way);
  for (const fs::path& file : expected) words.insert(words.end(), {"-o", file.filename()});
  workspace.output_of(words);

  const bool exact = fs::exists(program.parent_path() / "exact");
  std::vector<Array> outputs;
  for (const fs::path& file : expected) {
    const Array& got = outputs.emplace_back(load_npy(workspace / file.filename()));
    const double tolerance = exact ? 0 : got.dtype() == f32 ? 2e-5 : 1e-12;
    CHECK_MESSAGE(testing::first_difference(got, load_npy(file), tolerance) == "", file.filename());
  }
  return outputs;
}

void check_results(const fs::path& program) {
  checked_outputs(program, reference);
  const std::vector<Array> first = checked_outputs(program, compiled_ways[0]);
  for (const Way& way : std::span(compiled_ways).subspan(1)) {
    INFO("the same bits from ", way.backend, ", ", way.threads, " threads");
    const std::vector<Array> outputs = checked_outputs(program, way);
    for (std::size_t i = 0; i < outputs.size(); ++i) CHECK(testing::first_difference(outputs[i], first[i]) == "");
  }
}

TEST_CASE("a jaxpr is written back as equal JSON, which loads") {
  int count = 0;
  for (const fs::path& program : find_programs()) {
    if (program.extension() != ".json" || fs::exists(program.parent_path() / "error.txt")) continue;
    INFO(program.string());
    const Workspace workspace;
    workspace.output_of({"emit", program, "--to", "jaxpr", "-o", "program.json"});
    CHECK(nlohmann::json::parse(workspace.read("program.json")) == nlohmann::json::parse(read_file(program)));
    CHECK(workspace.output_of({"emit", "program.json", "--to", "text"}) ==
          workspace.output_of({"emit", program, "--to", "text"}));
    ++count;
  }
  CHECK(count > 20);
}

TEST_CASE("every case gives its outputs or its refusal") {
  const std::set<fs::path> programs = find_programs();
  REQUIRE(!programs.empty());
  for (const fs::path& program : programs) {
    const std::string name = program.parent_path().lexically_relative(TENLOOM_CASES);
    SUBCASE(name.c_str()) {
      if (const fs::path refusal = program.parent_path() / "error.txt"; fs::exists(refusal))
        check_refusals(program, read_file(refusal));
      else
        check_results(program);
    }
  }
}

}  // namespace
}  // namespace tenloom::cli_tests
