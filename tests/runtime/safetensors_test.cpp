#include <tenloom/tenloom.hpp>

#include "runtime/files.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::runtime_tests {
namespace {

using namespace std::string_literals;

std::string file_with(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape + R"(],"data_offsets":[)" + offsets + "]}";
}

TEST_CASE("a safetensors file gives its tensors by name, in C++ and in text") {
  const TemporaryFolder folder;
  write_file(folder.path() / "m.safetensors",
             {file_with("{" + entry("a.w", "F32", "1,2", "1,9") + R"(,"__metadata__":{"format":"pt"},)" +
                            entry("flag", "BOOL", "", "0,1") + "," + entry("half", "BF16", "1", "9,11") + "," +
                            entry("none", "I64", "0,3", "9,9") + "}  ",
                        "\x02\0\0\x80\x3f\0\0\0\xc0\x40\x40"s)});
  const std::map<std::string, Array> tensors = load_safetensors(folder.path() / "m.safetensors");
  CHECK(tensors.size() == 4);
  CHECK(elements<float>(tensors.at("a.w")) == std::vector<float>{1, -2});
  CHECK(elements<bool>(tensors.at("flag")) == std::vector<bool>{true});
  CHECK(elements<BFloat16>(tensors.at("half"))[0] == 3.0F);
  CHECK(extents(tensors.at("none")) == std::vector<std::int64_t>{0, 3});

  const auto load = [&](const std::string& arguments) {
    return parse("def f() -> y { y = constant(" + arguments + ") * 2 }", folder.path() / "f.ten").back().function();
  };
  CHECK(elements<float>(evaluate(load(R"("m.safetensors", "a.w")"), {})[0]) == std::vector<float>{2, -4});
  CHECK_REFUSED(load(R"("m.safetensors", "a.b")"), "has no tensor named a.b");
  CHECK_REFUSED(load(R"("m.safetensors")"), "holds many tensors");
}

TEST_CASE("a bad safetensors file is refused before its tensors are allocated") {
  const TemporaryFolder folder;
  const auto load = [&](const std::string& bytes) {
    write_file(folder.path() / "bad", {bytes});
    return load_safetensors(folder.path() / "bad");
  };
  const auto load_entries = [&](const std::string& entries) { return load(file_with("{" + entries + "}", "1234")); };
  CHECK_REFUSED(load("abc"), "too short");
  CHECK_REFUSED(load(std::string(16, '\xff')), "its header claims");
  CHECK_REFUSED(load(file_with("{}", "").substr(0, 9)), "truncated");
  CHECK_REFUSED(load(file_with("{\"a\":", "")), "malformed");
  CHECK_REFUSED(load(file_with("{\"a\":" + std::string(100000, '['), "")), "not a table of tensors");
  CHECK_REFUSED(load_entries(R"("a":{"dtype":"U8"})"), "malformed");
  CHECK_REFUSED(load_entries(entry("a", "U8", "1000000000000", "0,1000000000000")), "truncated");
  CHECK_REFUSED(load_entries(entry("a", "U8", "1000000000000", "0,4")), "its offsets are [0,4]");
  CHECK_REFUSED(load_entries(entry("a", "U8", "-4", "0,4")), "not a list of sizes");
  CHECK_REFUSED(load_entries(entry("a", "U8", "3", "0,3")), "too long");
  CHECK_REFUSED(load_entries(entry("a", "F8_E4M3", "4", "0,4")),
                "tensor a: its element type \"F8_E4M3\" is not supported");
  CHECK_REFUSED(load_entries(entry("a", "U8", "3", "0,3") + "," + entry("b", "U8", "2", "2,4")), "b starts at byte 2");
  CHECK_REFUSED(load_entries(entry("a", "U8", "2", "0,2") + "," + entry("a", "U8", "2", "2,4")), "lists \"a\" twice");
}

}  // namespace
}  // namespace tenloom::runtime_tests
