#include <tenloom/runtime/npy.hpp>

#include <sys/stat.h>

#include <cstring>
#include <numeric>
#include <thread>

#include <fmt/format.h>

#include "runtime/files.hpp"
#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

using namespace std::string_literals;

std::string dictionary(std::string_view type, std::string_view shape, std::string_view fortran_order = "False") {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran_order, shape);
}

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

Array load(const std::string& bytes) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.npy", {bytes});
  return load_npy(folder.path() / "a.npy");
}

Array load_from_pipe(const std::string& bytes) {
  const TemporaryFolder folder;
  const std::filesystem::path pipe = folder.path() / "a.npy";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const std::jthread writer([&] { write_file(pipe, {bytes}); });
  return load_npy(pipe);
}

/// What follows the file's name in the error for these bytes.
std::string fault_in(const std::string& bytes, Array (*loader)(const std::string&) = load) {
  const std::string message = refusal([&] { loader(bytes); });
  const std::size_t name = message.find("/a.npy: ");
  REQUIRE_MESSAGE(name != std::string::npos, message);
  return message.substr(name + std::strlen("/a.npy: "));
}

TEST_CASE("arrays of every type and odd shape survive a round trip") {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "a.npy";
  const std::vector<std::vector<std::int64_t>> shapes = {{},        {0},       {5},
                                                         {2, 0, 3}, {2, 3, 4}, std::vector<std::int64_t>(max_rank, 1)};
  for (const DType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    for (const std::vector<std::int64_t>& shape : shapes) {
      const Array saved(type, shape);
      auto* bytes = static_cast<unsigned char*>(saved.mutable_data());
      for (int i = 0; i < saved.bytes(); ++i) bytes[i] = type == boolean ? i % 2 : i;
      save_npy(file, saved);
      CHECK((std::filesystem::file_size(file) - saved.bytes()) % 64 == 0);
      const Array loaded = load_npy(file);
      CHECK(loaded.dtype() == type);
      REQUIRE(extents(loaded) == shape);
      CHECK(std::memcmp(loaded.data(), saved.data(), saved.bytes()) == 0);
    }
  }
}

TEST_CASE("a saved file has the bytes that NumPy writes") {
  const TemporaryFolder folder;
  save_npy(folder.path() / "a.npy", Array::of<std::int16_t>({2}, {1, 258}));
  const std::string header = fmt::format("{:117}\n", "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }");
  CHECK(read_file(folder.path() / "a.npy") == npy(header, "\1\0\2\1"s));
}

TEST_CASE("every format version and byte order is read") {
  for (const int version : {1, 2, 3}) {
    CHECK(load(npy(dictionary("<i2", "(1,)"), "\1\2", version)).values<std::int16_t>()[0] == 0x201);
    CHECK(load(npy(dictionary(">i2", "(1,)"), "\1\2", version)).values<std::int16_t>()[0] == 0x102);
  }
  CHECK(load(npy(dictionary(">f8", "()"), "\x3F\xF8\0\0\0\0\0\0"s)).values<double>()[0] == 1.5);
  CHECK(elements<bool>(load(npy(dictionary("|b1", "(3,)"), "\0\1\x80"s))) == std::vector{false, true, true});
}

TEST_CASE("a header may be spelled in other ways") {
  const Array array = load(npy(R"({"shape":(1L, 2L),"descr":"u1","fortran_order":False})", "ab"));
  CHECK(extents(array) == std::vector<std::int64_t>{1, 2});
}

TEST_CASE("Fortran order is read as row-major") {
  std::string data(12, '\0');
  std::iota(data.begin(), data.end(), 0);
  CHECK(elements<std::uint8_t>(load(npy(dictionary("|u1", "(2, 3, 2)", "True"), data))) ==
        std::vector<std::uint8_t>{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11});
  CHECK(elements<std::int16_t>(load(npy(dictionary(">i2", "(2, 2)", "True"), "\0\1\0\2\0\3\0\4"s))) ==
        std::vector<std::int16_t>{1, 3, 2, 4});
  CHECK(load(npy(dictionary("<f4", "(3, 0)", "True"), "")).size() == 0);
  CHECK(load(npy(dictionary("|u1", "()", "True"), "\7")).values<std::uint8_t>()[0] == 7);
}

TEST_CASE("an array can come through a pipe") {
  const std::string header = dictionary("|u1", "(2,)");
  CHECK(elements<std::uint8_t>(load_from_pipe(npy(header, "\1\2"))) == std::vector<std::uint8_t>{1, 2});
  CHECK(fault_in(npy(header, "abc"), load_from_pipe) ==
        "it is too long: u8[2] takes 2 bytes, but more follow the header");
  CHECK(fault_in(npy(dictionary("|u1", "(1000000000000000,)"), "a"), load_from_pipe).starts_with("it is truncated"));
}

TEST_CASE("a file of the wrong length is refused") {
  const std::string whole = npy(dictionary("<f4", "(2,)"), "12345678");
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK_THROWS_AS(load(whole.substr(0, size)), Error);
  CHECK(fault_in(whole + "9") == "it is too long: f32[2] takes 8 bytes, but 9 follow the header");
  CHECK(fault_in(npy(dictionary("<f4", "(1000000000000000,)"), "1234")) ==
        "it is truncated: f32[1000000000000000] takes 4000000000000000 bytes, but 4 follow the header");
  CHECK(fault_in("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s) == "its header claims 4294967295 bytes, and the limit is 1048576");
}

TEST_CASE("a malformed file is refused") {
  CHECK(fault_in("") == "it is empty");
  CHECK(fault_in("PK\3\4....") == "it is a zip archive, such as a .npz file");
  CHECK(fault_in("1, 2, 3\n").starts_with("it does not start with"));
  CHECK(fault_in(npy("{}", "", 4)) == "its format version is 4.0, not 1.0, 2.0 or 3.0");
  CHECK(fault_in(npy("{'descr': '<f4'}", "")) == "its header lacks 'fortran_order' and 'shape'");
  CHECK(fault_in(npy("{'descr': '<f4', 'descr'", "")) == "its header has the unknown or repeated key 'descr'");
  CHECK(fault_in(npy("{'descr': [('x', '<f4')]", "")) == "its elements are records, which are not supported");
  CHECK(fault_in(npy("{'shape': (1,", "")) == "its header ends where an extent that fits 64 bits is expected");
  CHECK(fault_in(npy("{'fortran_order': 0}", "")) == "its header has \"0}\" where True or False is expected");
  CHECK(fault_in(npy(dictionary("<c8", "()"), "")) == "its element type '<c8' is not supported");
  CHECK(fault_in(npy(dictionary("", "()"), "")) == "its element type '' is not supported");
  CHECK(fault_in(npy(dictionary("<f4", "(-1,)"), "")) == "f32[-1] has the negative extent -1");
  CHECK(fault_in(npy(dictionary("<f4", "(4294967296, 4294967296)"), "")).ends_with("overflows 64 bits"));
}

}  // namespace
}  // namespace tenloom::runtime_tests
