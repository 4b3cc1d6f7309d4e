#include "runtime/embedded/cpus.hpp"

#include <map>

#include <doctest/doctest.h>

#include "runtime/files.hpp"

namespace tenloom::embedded {
namespace {

/// What becomes of 16 CPUs, given a process's groups and some files under the mounts "v2" and "v1".
std::int64_t limit(std::string_view membership, const std::map<std::string, std::string>& files) {
  const TemporaryFolder folder;
  const std::filesystem::path& root = folder.path();
  write_file(root / "cgroup", {membership});
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    write_file(root / name, {text});
  }
  return cgroup_limit(16, (root / "cgroup").c_str(), (root / "v2").c_str(), (root / "v1").c_str());
}

TEST_CASE("the tightest version 2 quota counts, rounded up") {
  CHECK(limit("0::/\n", {{"v2/cpu.max", "max 100000\n"}}) == 16);
  CHECK(limit("0::/\n", {{"v2/cpu.max", "250000 100000\n"}}) == 3);
  CHECK(limit("0::/\n", {{"v2/cpu.max", "1000 100000\n"}}) == 1);
  CHECK(limit("0::/\n", {{"v2/cpu.max", "6400000 100000\n"}}) == 16);
  CHECK(limit("0::/a/b\n", {{"v2/a/b/cpu.max", "800000 100000\n"}, {"v2/a/cpu.max", "400000 100000\n"}}) == 4);
}

TEST_CASE("a version 1 quota counts, also where a container mounts its own group as the root") {
  const std::string membership = "5:cpuset:/other\n4:cpu,cpuacct:/box\n0::/\n";
  CHECK(limit(membership, {{"v1/box/cpu.cfs_quota_us", "200000\n"}, {"v1/box/cpu.cfs_period_us", "100000\n"}}) == 2);
  CHECK(limit(membership, {{"v1/cpu.cfs_quota_us", "200000\n"}, {"v1/cpu.cfs_period_us", "100000\n"}}) == 2);
  CHECK(limit(membership, {{"v1/cpu.cfs_quota_us", "-1\n"}, {"v1/cpu.cfs_period_us", "100000\n"}}) == 16);
  CHECK(limit(membership, {{"v1/other/cpu.cfs_quota_us", "1\n"}, {"v1/other/cpu.cfs_period_us", "1\n"}}) == 16);
}

TEST_CASE("the default number of workers is within the affinity mask") {
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  CHECK(default_workers() >= 1);
  CHECK(default_workers() <= CPU_COUNT(&allowed));
}

}  // namespace
}  // namespace tenloom::embedded
