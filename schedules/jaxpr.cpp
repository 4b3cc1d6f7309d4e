#include <fmt/format.h>

#include <algorithm>
#include <tenloom/runtime/npy.hpp>
#include <tenloom/schedules/module.hpp>

#include "edsl/jaxpr/values.hpp"
#include "edsl/text/syntax.hpp"
#include "runtime/embedded/float_mode.hpp"
#include "runtime/files.hpp"

namespace tenloom {
namespace {

namespace fs = std::filesystem;

Module parse_json(std::string_view json, const fs::path& path, const std::map<std::string, Array>& arrays,
                  std::vector<fs::path> files) {
  const embedded::DefaultFloatMode mode;
  const std::shared_ptr<const text::Source> source = text::make_source(path.string(), json);
  const auto document = std::make_shared<detail::JaxprDocument>();
  document->top = jaxpr::read_jaxpr(source);
  for (const auto& [name, array] : arrays) document->arrays.emplace(name, array.clone());
  Function function = translate(*document, source);
  files.insert(files.end(), document->files.begin(), document->files.end());
  return {{Program(std::move(function), document)}, std::move(files)};
}

const jaxpr::Document& document_of(const Program& program) {
  if (program.jaxpr()) return *program.jaxpr();
  throw Error(fmt::format("{} was not read from a jaxpr, so it cannot be written as one", program.function().name()),
              "write it as text");
}

bool is_same(const Array& a, const Array& b) {
  const auto bytes_of = [](const Array& array) {
    return std::string_view(static_cast<const char*>(array.data()), array.bytes());
  };
  return a.dtype() == b.dtype() && std::ranges::equal(a.shape(), b.shape()) && bytes_of(a) == bytes_of(b);
}

}  // namespace

Module parse_jaxpr(std::string_view json, const fs::path& path, const std::map<std::string, Array>& arrays) {
  return parse_json(json, path, arrays, {});
}

Module load_jaxpr(const fs::path& path) {
  return parse_json(InputFile(path).read(text::largest_text + 1), path, {}, {path});
}

std::string to_jaxpr(const Program& program) { return write_jaxpr(document_of(program).top); }

void save_jaxpr(const fs::path& path, const Program& program) {
  // The JSON fixes the names of the files, so one that is there already may be another program's.
  std::vector<std::pair<fs::path, Array>> missing;
  for (const auto& [name, array] : document_of(program).arrays) {
    const fs::path file = jaxpr::path_inside(path.parent_path(), name);
    if (!fs::exists(file))
      missing.emplace_back(file, array);
    else if (!is_same(load_npy(file), array))
      throw Error(fmt::format("{} already holds another array", file.string()),
                  "write the program to a folder of its own");
  }
  for (const auto& [file, array] : missing) {
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    save_npy(file, array);
  }
  write_file(path, {to_jaxpr(program)});
}

Module load_module(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension == ".json" ? load_jaxpr(path) : load_text(path);
}

}  // namespace tenloom
