// A file is a header, a table of contents in CBOR, and the bytes of the constants that the compiler made. The header
// has a digest of the table, and the table one of the constants, so nothing is used before it has been checked.

#include "codegen/cache/entry.hpp"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "runtime/files.hpp"
#include "runtime/signature_text.hpp"

namespace tenloom::loops {
namespace {

using Json = nlohmann::json;

struct Header {
  Digest key;
  Digest table;
  std::int64_t table_bytes;
};

/// For each constant of `binary`: its position among the program's own, or nothing if the compiler made it.
std::vector<std::optional<std::size_t>> origins_of(const CacheKey& key, const Binary& binary) {
  std::unordered_map<const void*, std::size_t> positions;
  for (std::size_t i = 0; i < key.constants.size(); ++i) positions.emplace(key.constants[i].data(), i);
  std::vector<std::optional<std::size_t>> origins;
  for (const Array& constant : binary.constants) {
    const auto found = positions.find(constant.data());
    const bool is_own = found != positions.end() && key.constants[found->second].bytes() == constant.bytes();
    origins.push_back(is_own ? std::optional(found->second) : std::nullopt);
  }
  return origins;
}

}  // namespace

std::int64_t entry_bytes(const CacheKey& key, const Binary& binary) {
  std::int64_t bytes = 0;
  for (const std::string& file : binary.files) bytes += std::ssize(file);
  const auto origins = origins_of(key, binary);
  for (std::size_t i = 0; i < origins.size(); ++i) bytes += origins[i] ? 0 : binary.constants[i].bytes();
  return bytes;
}

void write_entry(const std::filesystem::path& path, const CacheKey& key, const Binary& binary) {
  Json table = {{"signature", encode_signature(binary.signature)}, {"constants", Json::array()}};
  for (const std::string& file : binary.files) table["files"].push_back(Json::binary({file.begin(), file.end()}));
  std::vector<Array> made;
  const auto origins = origins_of(key, binary);
  for (std::size_t i = 0; i < origins.size(); ++i) {
    const Array& constant = binary.constants[i];
    if (!origins[i]) made.push_back(constant);
    table["constants"].push_back(origins[i] ? Json(*origins[i])
                                            : Json{{"type", constant.dtype()}, {"shape", constant.shape()}});
  }
  table["digest"] = digest_of(made);

  std::string encoded;
  Json::to_cbor(table, encoded);
  const Header header{key.digest, digest_of(encoded), std::ssize(encoded)};
  std::vector<std::string_view> pieces = {{reinterpret_cast<const char*>(&header), sizeof header}, encoded};
  for (const Array& constant : made) pieces.push_back(bytes_of(constant));
  PendingFile(path, pieces).commit();
}

std::optional<Binary> read_entry(const std::filesystem::path& path, const CacheKey& key) {
  InputFile file(path);
  const auto fill = [&](void* data, std::size_t bytes) {
    return file.read_into({static_cast<char*>(data), bytes}) == bytes;
  };
  Header header{};
  if (!fill(&header, sizeof header) || header.key != key.digest) return std::nullopt;
  const std::string encoded = file.read(header.table_bytes);
  if (digest_of(encoded) != header.table) return std::nullopt;

  const Json table = Json::from_cbor(encoded);
  Binary binary{.signature = decode_signature(table["signature"].get<std::string>())};
  for (const Json& bytes : table["files"])
    binary.files.emplace_back(bytes.get_binary().begin(), bytes.get_binary().end());
  std::vector<Array> made;
  for (const Json& constant : table["constants"]) {
    if (constant.is_number()) {
      binary.constants.push_back(key.constants.at(constant.get<std::size_t>()));
      continue;
    }
    const Array& values = made.emplace_back(
        Array::uninitialized(constant["type"].get<DType>(), constant["shape"].get<std::vector<std::int64_t>>()));
    if (!fill(values.mutable_data(), values.bytes())) return std::nullopt;
    binary.constants.push_back(values);
  }
  if (digest_of(made) != table["digest"].get<Digest>()) return std::nullopt;
  return binary;
}

}  // namespace tenloom::loops
