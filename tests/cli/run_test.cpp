#include <algorithm>
#include <limits>

#include <tenloom/runtime/npy.hpp>

#include "tests/cli/workspace.hpp"
#include "tests/support/arrays.hpp"

namespace tenloom::cli_tests {
namespace {

/// A workspace with two functions in f.ten, and inputs for the last.
struct Gather : Workspace {
  Gather() {
    write("f.ten", R"(
      def count() -> numbers { numbers[i: rows, j: columns] = i * columns + j }
      def gather(table: f32[n], places: i32[m]) -> found, total {
        found[i: m] = table[places[i]]
        total[] = sum(k: n, table[k])
      })");
    save_npy(*this / "table.npy", Array::of<float>({3}, {0.5, -2, 10}));
    save_npy(*this / "places.npy", Array::of<int>({2}, {2, 0}));
  }

  std::string count(const std::string& rows, const std::string& columns) const {
    return output_of({"run", "--dim", "rows=" + rows, "--dim", "columns=" + columns, "f.ten", "--fn", "count"});
  }
};

TEST_CASE_FIXTURE(Gather, "run prints each output under its name and type") {
  CHECK(output_of({"run", "f.ten", "table.npy", "places.npy", "--strict", "--no-cache", "--target", "generic"}) ==
        "found: f32[2]\n[ 10, 0.5]\n\ntotal: f32[]\n8.5\n");
  CHECK(count("2", "6") == "numbers: i64[2, 6]\n[[ 0,  1,  2,  3,  4,  5],\n [ 6,  7,  8,  9, 10, 11]]\n");
  CHECK(count("0", "6") == "numbers: i64[0, 6]\n[]\n");
  CHECK(contains(count("1", "30"), "23,\n  24"));
}

TEST_CASE_FIXTURE(Gather, "run abbreviates large arrays") {
  CHECK(count("1", "2000") == "numbers: i64[1, 2000]\n[[   0,    1,    2, ..., 1997, 1998, 1999]]\n");
  CHECK(count("2000", "1") ==
        "numbers: i64[2000, 1]\n[[   0],\n [   1],\n [   2],\n ...,\n [1997],\n [1998],\n [1999]]\n");
  write("deep.ten", "def deep(x: u8[6, 6, 6, 6, 6, 6, 6]) -> y { y = x + 1 }");
  CHECK(output_of({"run", "deep.ten", "--random"}).size() < 5000);
}

TEST_CASE_FIXTURE(Workspace, "run prints floats in their shortest form, and small integers as numbers") {
  write("f.ten",
        "def f(x: f32[n]) -> same, positive, whole { same = x * 1; positive = x > 0; whole[i: n] = i8(x[i]) }");
  using Limits = std::numeric_limits<float>;
  save_npy(*this / "x.npy", Array::of<float>({4}, {0.1F, 65.00001F, -Limits::infinity(), -Limits::quiet_NaN()}));
  CHECK(output_of({"run", "f.ten", "x.npy"}) ==
        "same: f32[4]\n[     0.1, 65.00001,     -inf,      nan]\n\n"
        "positive: bool[4]\n[ true,  true, false, false]\n\n"
        "whole: i8[4]\n[   0,   65, -128,    0]\n");
}

TEST_CASE_FIXTURE(Gather, "run takes options and files in any order, and any name for a file") {
  std::filesystem::rename(*this / "f.ten", *this / "größe 1.ten");
  std::filesystem::rename(*this / "table.npy", *this / "表 $x.npy");
  CHECK(output_of({"run", "-o", "é a.npy", "größe 1.ten", "表 $x.npy", "-o", "run", "places.npy"}) == "");
  CHECK(testing::first_difference(load_npy(*this / "é a.npy"), Array::of<float>({2}, {10, 0.5})) == "");
  CHECK(load_npy(*this / "run").values<float>()[0] == 8.5);
}

TEST_CASE_FIXTURE(Gather, "run touches no output unless it succeeds") {
  write("found.npy", "old");
  save_npy(*this / "far.npy", Array::of<int>({2}, {2, 7}));
  check_refusal({"run", "f.ten", "table.npy", "far.npy", "-o", "found.npy", "-o", "total.npy"}, 1, "table");
  Words words = {"run", "f.ten", "table.npy", "places.npy", "-o", "found.npy"};
  check_refusal(words, 1, "2 outputs (found, total), but -o names 1 file");
  words.insert(words.end(), {"-o", ""});
  for (const std::string second : {"absent/total.npy", ".", "f.ten"}) {
    words.back() = second;
    check_refusal(words, 1, "cannot write " + second);
  }
  CHECK(read("found.npy") == "old");
  CHECK(!has("total.npy"));
}

TEST_CASE_FIXTURE(Gather, "a mistake in the inputs is told in the command line's terms") {
  check_refusal({"run", "f.ten", "places.npy", "table.npy"}, 1, "table is read from places.npy");
  check_refusal({"run", "f.ten", "table.npy"}, 1, "--random");
  check_refusal({"run", "f.ten", "table.npy", "absent.npy"}, 1, "absent.npy");
  check_refusal({"run", "f.ten", "table.npy", "places.npy", "--dim", "n=4"}, 1, "n is 4");
  check_refusal({"run", "f.ten", "table.npy", "places.npy", "--dim", "z=4"}, 1, "no dimension named z");
  check_refusal({"run", "f.ten", "--random"}, 1, "--dim n=SIZE --dim m=SIZE");
  check_refusal({"run", "f.ten", "--fn", "count", "--dim", "rows=1"}, 1, "--dim columns=SIZE");
  check_refusal({"run", "f.ten", "--fn", "cuont"}, 1, "count");
}

TEST_CASE_FIXTURE(Workspace, "random inputs take their sizes from --dim, and are the same each time") {
  write("f.ten", "def f(x: f64[2 * n + 1], k: i8[n]) -> y, m { y = x * 1; m = k + 0 }");
  output_of({"run", "f.ten", "--random", "--dim", "n=50", "-o", "y.npy", "-o", "m.npy"});
  output_of({"run", "f.ten", "--random", "--dim", "n=50", "-o", "y2.npy", "-o", "m2.npy", "--backend", "reference"});
  CHECK(read("y.npy") == read("y2.npy"));
  CHECK(read("m.npy") == read("m2.npy"));

  const Array floats = load_npy(*this / "y.npy");
  const Array integers = load_npy(*this / "m.npy");
  CHECK(floats.size() == 101);
  CHECK(std::ranges::min(floats.values<double>()) == doctest::Approx(-1).epsilon(0.1));
  CHECK(std::ranges::max(floats.values<double>()) == doctest::Approx(1).epsilon(0.1));
  CHECK(std::ranges::min(integers.values<std::int8_t>()) == 0);
  CHECK(std::ranges::max(integers.values<std::int8_t>()) == 3);
}

TEST_CASE_FIXTURE(Workspace, "--compare says that the results agree, or names the first stage that differs") {
  const std::string mean = "def mean(x: f32[n]) -> y { total[] = sum(k: n, x[k]); y[] = total[] / f32(n) }\n";
  write("automatic.ten", mean);
  write("serial.ten", mean + "schedule mean {}");
  save_npy(*this / "x.npy", Array::of({100000}, std::vector<float>(100000, 0.1F)));
  CHECK(contains(output_of({"run", "automatic.ten", "x.npy", "--compare"}), "agree"));
  check_refusal({"run", "serial.ten", "x.npy", "--compare", "-o", "y.npy"}, 1, "stage total of mean differs at []");
  CHECK(!has("y.npy"));
  output_of({"run", "automatic.ten", "x.npy", "--compare", "-o", "y.npy"});
  CHECK(has("y.npy"));
}

}  // namespace
}  // namespace tenloom::cli_tests
