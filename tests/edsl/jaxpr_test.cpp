#include <doctest/doctest.h>
#include <fmt/format.h>

#include <tenloom/tenloom.hpp>

#include "runtime/files.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

std::string variable(int count, const std::string& shape = "2", const std::string& type = "f32") {
  return fmt::format(R"({{"name":18446744073709551615,"count":{},"suffix":"","ty":{{"shape":[{}],"dtype":"{}"}}}})",
                     count, shape, type);
}

std::string use(const std::string& declared) { return R"({"var":)" + declared + "}"; }

std::string equation(const std::string& primitive, const std::string& inputs, const std::string& outputs,
                     const std::string& parameters = "") {
  return fmt::format("\n{{\"primitive\":\"{}\",\"params\":{{{}}},\"invars\":[{}],\"outvars\":[{}]}}", primitive,
                     parameters, inputs, outputs);
}

/// A jaxpr from variable 0 to variable 1.
std::string program(const std::string& equations, const std::string& constants = "", const std::string& values = "") {
  return fmt::format(R"({{"jaxpr":{{"invars":[{}],"constvars":[{}],"eqns":[{}],"outvars":[{}]}},"consts":[{}]}})",
                     variable(0), constants, equations, use(variable(1)), values);
}

const std::string x = use(variable(0));
const std::string y = variable(1);

TEST_CASE("a mistake in a jaxpr is shown at its place") {
  const std::string fine = equation("sin", x, y);
  CHECK(parse_jaxpr("\xEF\xBB\xBF" + program(fine), "wave.json").back().function().name() == "wave");
  CHECK_REFUSED(parse_jaxpr(program(fine + ",")), "jaxpr:2:");
  CHECK_REFUSED(parse_jaxpr(program(fine + ",")), "malformed JSON");
  CHECK_REFUSED(parse_jaxpr(""), "malformed JSON");
  CHECK_REFUSED(parse_jaxpr("[]"), "expected an object");
  CHECK_REFUSED(parse_jaxpr(program(fine + "," + fine)),
                "jaxpr:3:1: error: sin: variable 18446744073709551615 (count 1) is bound twice (at /jaxpr/eqns/1)");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", use(variable(7)), y))), "(count 7) is not bound");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", use(variable(0, "3")), y))),
                "is bound as f32[2], but used as f32[3]");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, variable(1, "2", "f64")))),
                "f64[2] is declared, but the value is f32[2]");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, variable(1, R"("b")")))), "f32[b] is declared");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, variable(1, R"("b +")")))), "`b +` is not a size");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, variable(1, "2", "c64")))), "unknown type `c64`");
  CHECK_REFUSED(parse_jaxpr(program(equation("add", x, y))), "add: it takes 2 operands, but has 1");
  CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, y + "," + variable(2)))),
                "it gives 1 outputs, but has 2 outvars");
  CHECK_REFUSED(parse_jaxpr(program(equation("rev", x, y))), "lacks the parameter dimensions");
  CHECK_REFUSED(parse_jaxpr(program(equation("cumsum", x, y, R"("axis":1)"))), "less than 1");
  CHECK_REFUSED(parse_jaxpr(program(fine, variable(2), "[1,2,3]")), "expected a list of 2 items");
  CHECK_REFUSED(parse_jaxpr(program(fine, variable(2, "", "u8"), "256")), "256 does not fit u8");
  CHECK_REFUSED(parse_jaxpr(program(fine.substr(0, fine.size() - 1) + R"(,"effects":["io"]})")), "effects");
}

TEST_CASE("every unsupported primitive is listed at once") {
  const std::string inner = equation("jit", x, variable(2), "\"jaxpr\":" + program(equation("fft", x, y)));
  CHECK_REFUSED(parse_jaxpr(program(equation("sort", x, y) + "," + inner)),
                "jaxpr:2:1: error: unsupported primitives fft, sort");
}

TEST_CASE("the results of a scan are named as outputs") {
  const Function scan = load_jaxpr(TENLOOM_CASES "/jaxpr/base-scan/program.json").back().function();
  for (std::size_t i = 0; i < scan.outputs().size(); ++i) CHECK(scan.outputs()[i].name() == fmt::format("out{}", i));
}

TEST_CASE("deep nesting is refused") {
  std::string nested = program(equation("sin", x, y));
  for (int depth = 1; depth < 64; ++depth) nested = program(equation("jit", x, y, fmt::format("\"jaxpr\":{}", nested)));
  CHECK(parse_jaxpr(nested).back().function().outputs().size() == 1);
  CHECK_REFUSED(parse_jaxpr(program(equation("jit", x, y, "\"jaxpr\":" + nested))), "nest more than 64 deep");
  CHECK_REFUSED(
      parse_jaxpr(program(equation("sin", x, y), variable(2), std::string(100000, '[') + std::string(100000, ']'))),
      "nests more than");
}

TEST_CASE("a short size cannot stand for a vast one") {
  for (const char* step : {"({})^8", "min({}, m)^8", "floordiv({}, 3)^8"}) {
    std::string size = "n";
    for (int depth = 0; depth < 20; ++depth) size = fmt::format(fmt::runtime(step), size);
    CHECK_REFUSED(parse_jaxpr(program(equation("sin", x, variable(1, '"' + size + '"')))), "is not a size");
  }
}

TEST_CASE("a constant stays in the folder of its file") {
  const TemporaryFolder folder;
  const std::filesystem::path inside = folder.path() / "inside";
  std::filesystem::create_directories(inside / "below");
  const Array values = Array::of({2}, std::vector<float>{1, 2});
  for (const auto& file : {folder.path() / "w.npy", inside / "below/w.npy"}) save_npy(file, values);
  std::filesystem::create_symlink(folder.path() / "w.npy", inside / "link.npy");
  const auto load = [&](const std::string& name) {
    return parse_jaxpr(
               program(equation("add", x + "," + use(variable(2)), y), variable(2), R"({"npy":")" + name + "\"}"),
               inside / "f.json")
        .back();
  };
  CHECK(jit(load("below/w.npy"))(values)[0].values<float>()[1] == 4);
  for (const std::string& name : {std::string("../w.npy"), std::string("link.npy"), (folder.path() / "w.npy").string()})
    CHECK_REFUSED(load(name), "is not inside the folder");

  save_jaxpr(folder.path() / "g.json", load("below/w.npy"));
  CHECK(jit(load_jaxpr(folder.path() / "g.json").back())(values)[0].values<float>()[0] == 2);
  save_npy(folder.path() / "below/w.npy", Array(f32, {2}));
  CHECK_REFUSED(save_jaxpr(folder.path() / "h.json", load("below/w.npy")), "already holds another array");
}

}  // namespace
}  // namespace tenloom::testing
