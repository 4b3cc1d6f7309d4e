#include "runtime/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t count_files(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

TEST_CASE("a replaced file keeps its permissions and its links") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "file";
  const fs::path link = folder.path() / "link";
  fs::create_symlink("file", link);
  write_file(link, {"made through a dangling link"});
  const fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(file, permissions);

  const std::string large(200'000, 'x');
  write_file(link, {"new", "", large});
  CHECK(read_file(file) == "new" + large);
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(file).permissions() == permissions);
  CHECK(count_files(folder) == 2);
}

TEST_CASE("a failed write leaves the old file and nothing else") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "file";
  write_file(file, {"old"});
  CHECK(succeeds_in_child([&] {
    const rlimit four_bytes{4, 4};
    setrlimit(RLIMIT_FSIZE, &four_bytes);
    std::signal(SIGXFSZ, SIG_IGN);
    return refusal([&] { write_file(file, {"far too long"}); }).ends_with("File too large");
  }));
  CHECK(read_file(file) == "old");
  CHECK(count_files(folder) == 1);
}

TEST_CASE("a pipe is written to, not replaced") {
  const TemporaryFolder folder;
  const fs::path pipe = folder.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const std::jthread writer([&] { write_file(pipe, {"through"}); });
  CHECK(read_file(pipe) == "through");
  CHECK(fs::is_fifo(pipe));
}

TEST_CASE("a descriptor that was redirected to a file is appended to") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "log";
  write_file(file, {"first "});
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND);
  write_file(fmt::format("/dev/fd/{}", descriptor), {"second"});
  close(descriptor);
  CHECK(read_file(file) == "first second");
}

TEST_CASE("file errors give the name and the reason") {
  const TemporaryFolder folder;
  const std::string name = folder.path();
  CHECK(refusal([&] { read_file(name + "/none"); }) == "cannot read " + name + "/none: No such file or directory");
  CHECK(refusal([&] { read_file(name); }) == "cannot read " + name + ": Is a directory");
  CHECK(refusal([&] { write_file(name, {}); }) == "cannot write " + name + ": Is a directory");
  CHECK(refusal([&] { write_file(name + "/a/b", {}); }) == "cannot write " + name + "/a/b: No such file or directory");
  fs::create_symlink("loop", name + "/loop");
  CHECK(refusal([&] { write_file(name + "/loop", {}); }).ends_with("Too many levels of symbolic links"));
}

}  // namespace
}  // namespace tenloom::runtime_tests
