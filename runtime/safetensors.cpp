// The format: eight bytes that give a length in little-endian, a JSON object of that length, and the tensors' bytes.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>
#include <tenloom/runtime/error.hpp>
#include <tenloom/runtime/safetensors.hpp>

#include "runtime/files.hpp"
#include "runtime/format.hpp"
#include "runtime/shape.hpp"

namespace tenloom {
namespace {

using Json = nlohmann::json;

/// As the format's own reader has it.
constexpr std::uint64_t longest_json = 100'000'000;

struct Entry {
  std::string name;
  DType type;
  std::vector<std::int64_t> shape;
  std::int64_t begin;
  std::int64_t end;
};

Json read_json_header(InputFile& file) {
  const std::string digits = file.read(8);
  if (digits.size() < 8) throw Error("it is too short to have a header");
  if (digits == "version ") throw Error("it is a Git LFS pointer", "fetch the file itself, with git lfs pull");
  std::uint64_t length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i)
    length |= std::uint64_t{static_cast<unsigned char>(digits[i])} << 8 * i;
  if (length > longest_json)
    throw Error(fmt::format("its header claims {} bytes, and the limit is {}", length, longest_json));
  const std::string text = file.read(length);
  if (text.size() < length)
    throw Error(fmt::format("it is truncated: its header takes {} bytes, but it has {}", length, text.size()));

  std::set<std::string> names;
  std::size_t items = 0;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& part) {
    items = depth < 3 ? 0 : items + 1;
    if (depth > 3 || items > max_rank || (depth == 0 && event == Json::parse_event_t::array_start))
      throw Error("its header is not a table of tensors");
    if (depth == 1 && event == Json::parse_event_t::key && !names.insert(part.get<std::string>()).second)
      throw Error(fmt::format("its header lists {} twice", part.dump()));
    return true;
  };
  return Json::parse(text, check);
}

std::vector<std::int64_t> sizes_in(const Json& list) {
  const auto is_size = [](const Json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() <= INT64_MAX;
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_size))
    throw Error(fmt::format("{} is not a list of sizes", list.dump().substr(0, 60)));
  return list.get<std::vector<std::int64_t>>();
}

Entry read_entry(const std::string& name, const Json& fields) {
  std::string code = fields.at("dtype");
  std::ranges::transform(code, code.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::optional<DType> type = dtype_named(code);
  if (!type) throw Error(fmt::format("its element type {} is not supported", fields["dtype"].dump().substr(0, 24)));
  const std::vector<std::int64_t> shape = sizes_in(fields.at("shape"));
  const std::vector<std::int64_t> offsets = sizes_in(fields.at("data_offsets"));
  if (const std::int64_t bytes = checked_bytes(*type, shape); offsets.size() != 2 || offsets[1] - offsets[0] != bytes)
    throw Error(fmt::format("{} takes {} bytes, but its offsets are {}", describe(*type, shape), bytes,
                            fields["data_offsets"].dump()));
  return {name, *type, shape, offsets[0], offsets[1]};
}

/// The tensors in the order in which they are stored.
std::vector<Entry> read_entries(const Json& header, std::int64_t bytes) {
  if (!header.is_object()) throw Error("its header is not a table of tensors");
  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    try {
      if (name != "__metadata__") entries.push_back(read_entry(name, fields));
    } catch (const Error& error) {
      throw Error(fmt::format("tensor {}: {}", name, error.message()));
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  std::int64_t covered = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != covered)
      throw Error(fmt::format("tensor {} starts at byte {}, but the ones before it end at {}", entry.name, entry.begin,
                              covered));
    covered = entry.end;
  }
  if (covered != bytes) {
    throw Error(fmt::format("it is {}: its tensors take {} bytes, but {} follow the header",
                            bytes < covered ? "truncated" : "too long", covered, bytes));
  }
  return entries;
}

std::map<std::string, Array> read_tensors(InputFile& file) {
  if (!file.remaining()) throw Error("it is not a regular file");
  const Json header = read_json_header(file);
  std::map<std::string, Array> tensors;
  for (const Entry& entry : read_entries(header, *file.remaining())) {
    const Array array = Array::uninitialized(entry.type, entry.shape);
    const std::span bytes(static_cast<char*>(array.mutable_data()), array.bytes());
    if (file.read_into(bytes) < bytes.size()) throw Error("it shrank while it was being read");
    if (entry.type == boolean) std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, 1);
    tensors.emplace(entry.name, array);
  }
  return tensors;
}

}  // namespace

std::map<std::string, Array> load_safetensors(const std::filesystem::path& path) {
  InputFile file(path);
  try {
    return read_tensors(file);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load {}: {}", path.string(), error.message()), error.help());
  } catch (const Json::exception& error) {
    throw Error(fmt::format("cannot load {}: its header is malformed: {:.200}", path.string(), error.what()));
  }
}

}  // namespace tenloom
