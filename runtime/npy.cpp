#include <tenloom/runtime/npy.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/files.hpp"
#include "runtime/format.hpp"
#include "runtime/npy_header.hpp"
#include "runtime/shape.hpp"

namespace tenloom {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Real headers take a few hundred bytes at most.
constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

std::span<char> bytes_of(const Array& array) {
  return {static_cast<char*>(array.mutable_data()), static_cast<std::size_t>(array.bytes())};
}

std::string read_part(InputFile& file, std::size_t size, std::string_view part) {
  std::string bytes = file.read(size);
  if (bytes.size() < size) {
    throw Error(fmt::format("it is truncated: its {} takes {} bytes, but it has {}", part, size, bytes.size()));
  }
  return bytes;
}

/// Reads what follows the magic string: two bytes of version, the header's length in little-endian, and the header.
NpyHeader read_header(InputFile& file) {
  const std::string version = read_part(file, 2, "format version");
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw Error(fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::string digits = read_part(file, major == 1 ? 2 : 4, "header length");
  std::size_t length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) length |= std::size_t{static_cast<unsigned char>(digits[i])} << 8 * i;
  if (length > max_header_bytes) {
    throw Error(fmt::format("its header claims {} bytes, and the limit is {}", length, max_header_bytes));
  }
  return parse_npy_header(read_part(file, length, "header"));
}

/// Reads the elements as they lie in the file. The header's shape is believed only once the bytes are known to exist.
Array read_elements(InputFile& file, const NpyHeader& header) {
  const std::int64_t wanted = checked_bytes(header.type, header.shape);
  const auto require = [&](std::int64_t found) {
    if (found == wanted) return;
    throw Error(fmt::format("it is {}: {} takes {} bytes, but {} follow the header",
                            found < wanted ? "truncated" : "too long", describe(header.type, header.shape), wanted,
                            found < wanted || file.remaining() ? fmt::to_string(found) : "more"));
  };
  if (const std::optional<std::int64_t> remaining = file.remaining()) {
    require(*remaining);
    Array array = Array::uninitialized(header.type, header.shape);
    require(static_cast<std::int64_t>(file.read_into(bytes_of(array))));
    return array;
  }
  const std::string bytes = file.read(static_cast<std::size_t>(wanted) + 1);
  require(std::ssize(bytes));
  Array array = Array::uninitialized(header.type, header.shape);
  std::ranges::copy(bytes, bytes_of(array).begin());
  return array;
}

template <std::size_t element_bytes>
void swap_bytes(std::span<char> bytes) {
  for (auto element = bytes.begin(); element != bytes.end(); element += element_bytes) {
    std::reverse(element, element + element_bytes);
  }
}

/// The row-major copy of an array whose memory is column-major.
Array to_row_major(const Array& array) {
  const std::span<const std::int64_t> shape = array.shape();
  std::vector<std::int64_t> strides = row_major_strides(array.dtype(), std::vector(shape.rbegin(), shape.rend()));
  std::ranges::reverse(strides);
  return Array::strided_view(array.dtype(), {shape.begin(), shape.end()}, std::move(strides), array.data()).clone();
}

Array read_array(InputFile& file) {
  const NpyHeader header = read_header(file);
  Array array = read_elements(file, header);
  // NumPy takes any byte but 0 as true; C++ and generated code know only 1.
  if (header.type == boolean) {
    for (char& byte : bytes_of(array)) byte = byte != 0 ? 1 : 0;
  }
  if (header.swapped) visit_dtype(header.type, [&](auto zero) { swap_bytes<sizeof zero>(bytes_of(array)); });
  return header.fortran_order ? to_row_major(array) : array;
}

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string start = file.read(magic.size());
  try {
    if (start.empty()) throw Error("it is empty");
    if (start.starts_with("PK"))
      throw Error("it is a zip archive, such as a .npz file", "unzip it, and load one array");
    if (start != magic) throw Error("it does not start with \\x93NUMPY, as a .npy file does");
    return read_array(file);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load {}: {}", path.string(), error.message()), error.help());
  }
}

void save_npy(const std::filesystem::path& path, const Array& array) {
  // The format pads the header with spaces and a line break, so that the elements start at a multiple of 64.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_bytes = magic.size() + 4;
  std::string header = print_npy_header(array.dtype(), array.shape());
  header.append(alignment - 1 - (preamble_bytes + header.size()) % alignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(header.size() % 256),
                                          static_cast<char>(header.size() / 256)};
  const Array contiguous = array.contiguous();
  const std::string_view elements(static_cast<const char*>(contiguous.data()), contiguous.bytes());
  write_file(path, {magic, version_and_length, header, elements});
}

}  // namespace tenloom
