#include <tenloom/runtime/npy.hpp>

#include "tests/cli/workspace.hpp"
#include "tests/support/arrays.hpp"

namespace tenloom::cli_tests {
namespace {

/// A workspace with two functions in f.ten, one scheduled by hand.
struct TwoFunctions : Workspace {
  TwoFunctions() {
    write("f.ten", R"(
      def doubled(x: f32[n]) -> y { y[i: n] = x[i] * 2 }
      schedule doubled { y.split(i, 7) -> chunk, within }
      def projected(x: f32[8, 32]) -> y { w = constant("w #1.npy"); y = matmul(x, w) })");
    save_npy(*this / "w #1.npy", testing::random_values(f32, {32, 64}, 1));
  }
};

TEST_CASE_FIXTURE(TwoFunctions, "emit writes every function unless --fn picks some") {
  for (const char* form : {"cpp", "header", "llvm", "asm", "text"}) {
    INFO(std::string(form));
    const std::string all = output_of({"emit", "f.ten", "--to", form});
    CHECK((contains(all, "doubled") && contains(all, "projected")));
    CHECK(output_of({"emit", "--fn", "doubled", "f.ten", "--to", form, "-o", "one"}) == "");
    CHECK((contains(read("one"), "doubled") && !contains(read("one"), "projected")));
  }
}

TEST_CASE_FIXTURE(TwoFunctions, "emit writes object files and shared libraries") {
  for (const char* form : {"object", "shared"}) {
    output_of({"emit", "f.ten", "--to", form, "--fn", "doubled", "-o", form});
    CHECK(read(form).starts_with("\177ELF"));
  }
}

TEST_CASE_FIXTURE(TwoFunctions, "emit shows the last function unless --fn names another") {
  for (const char* form : {"schedule", "dot"}) {
    INFO(std::string(form));
    const std::string last = output_of({"emit", "f.ten", "--to", form});
    CHECK((contains(last, "projected") && !contains(last, "doubled")));
    output_of({"emit", "f.ten", "--to", form, "--fn", "doubled", "-o", "named"});
    CHECK(contains(read("named"), "doubled"));
  }
  const std::string loops = output_of({"emit", "f.ten", "--to", "loops"});
  CHECK(loops == output_of({"emit", "f.ten", "--to", "loops", "--fn", "projected"}));
  CHECK(loops != output_of({"emit", "f.ten", "--to", "loops", "--fn", "doubled"}));
}

TEST_CASE_FIXTURE(TwoFunctions, "an emitted schedule is the given one, or else one that runs to the same bits") {
  CHECK(contains(output_of({"emit", "f.ten", "--to", "schedule", "--fn", "doubled"}), "chunk, within"));
  output_of({"emit", "f.ten", "--to", "schedule", "-o", "scheduled.ten"});
  CHECK(contains(read("scheduled.ten"), "schedule projected"));
  CHECK(output_of({"run", "scheduled.ten", "--random"}) == output_of({"run", "f.ten", "--random"}));
}

TEST_CASE_FIXTURE(TwoFunctions, "emit never overwrites what it reads") {
  const std::string before = read("f.ten");
  std::filesystem::create_symlink("f.ten", *this / "link.ten");
  for (const char* path : {"f.ten", "./f.ten", "link.ten", "w #1.npy"})
    check_refusal({"emit", "f.ten", "--to", "text", "-o", path}, 1, "the program is read from it");
  check_refusal({"emit", "f.ten", "--to", "dot", "-o", "f.dot", "--depfile", "f.ten"}, 1,
                "the program is read from it");
  CHECK(read("f.ten") == before);
}

TEST_CASE_FIXTURE(TwoFunctions, "a dependency file lists the text and its constants") {
  output_of({"emit", "f.ten", "--to", "header", "--fn", "doubled", "-o", "$f.h", "--depfile", "f.d"});
  CHECK(read("f.d") == "$$f.h: f.ten w\\ \\#1.npy\n");
}

}  // namespace
}  // namespace tenloom::cli_tests
