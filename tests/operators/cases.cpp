#include "tests/operators/cases.hpp"

#include <charconv>
#include <set>
#include <sstream>

#include <tenloom/runtime/error.hpp>

#include "runtime/files.hpp"

namespace tenloom::testing {
namespace {

template <class T>
T number_in(const std::string& word) {
  std::conditional_t<std::is_same_v<T, bool>, int, std::conditional_t<HalfFloat<T>, float, T>> value = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), value).ptr != word.data() + word.size())
    throw Error("expected a number, but found " + word);
  return static_cast<T>(value);
}

Array array_in(const std::string& text) {
  std::istringstream words(text);
  std::string word;
  words >> word;
  const DType type = dtype_named(word).value();
  std::vector<std::int64_t> shape;
  while (words >> word && word != ":") shape.push_back(number_in<std::int64_t>(word));
  return visit_dtype(type, [&]<class T>(T) {
    std::vector<T> values;
    while (words >> word) values.push_back(number_in<T>(word));
    return Array::of(shape, values);
  });
}

}  // namespace

std::vector<OperatorCase> load_operator_cases(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".txt") files.insert(entry);
  }
  std::vector<OperatorCase> cases;
  for (const std::filesystem::path& file : files) {
    std::istringstream lines(read_file(file));
    for (std::string word, rest; lines >> word >> std::ws && std::getline(lines, rest);) {
      if (word == "case") cases.push_back({file.stem(), rest});
      if (word == "fixed") cases.back().fixed = rest;
      if (word == "symbolic") cases.back().symbolic = rest;
      if (word == "in") cases.back().inputs.push_back(array_in(rest));
      if (word == "out") cases.back().outputs.push_back(array_in(rest));
    }
  }
  return cases;
}

}  // namespace tenloom::testing
