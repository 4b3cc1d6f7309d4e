#include "runtime/shared_library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/files.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/format.hpp"

namespace tenloom {
namespace {

namespace fs = std::filesystem;

/// Whether an ELF file ends before its table of sections, which comes last. dlopen would die of SIGBUS on it.
bool is_cut_short(const fs::path& path, std::uint64_t bytes) {
  Elf64_Ehdr header{};
  InputFile(path).read_into({reinterpret_cast<char*>(&header), sizeof header});
  const bool is_elf = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64;
  return is_elf && header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > bytes;
}

/// An absolute spelling of `path` that no other file there has had. Given a name that it knows, dlopen returns the old
/// library without a look at the file; so the bits of the inode are spelled out in steps that lead nowhere.
std::string unique_spelling(const fs::path& path, ino_t inode) {
  std::string steps;
  for (; inode != 0; inode /= 2) steps += inode % 2 == 0 ? "/" : "/.";
  return steps + fs::absolute(path).string();
}

void unload(void* handle) {
  const ForkGuard guard;
  dlclose(handle);
}

}  // namespace

SharedLibrary::SharedLibrary(const fs::path& path) {
  const auto failure = [&](std::string_view reason) {
    return Error(fmt::format("cannot load {}: {}", path.string(), reason));
  };
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) throw failure(describe_errno(errno));
  if (!S_ISREG(file.st_mode)) throw failure("it is not a regular file");
  if (is_cut_short(path, file.st_size)) throw failure("the file is cut short");

  const std::string name = unique_spelling(path, file.st_ino);
  const ForkGuard guard;
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string_view reason = dlerror();
    throw failure(reason.starts_with(name + ": ") ? reason.substr(name.size() + 2) : reason);
  }
  handle_ = {handle, unload};
}

void* SharedLibrary::find(const std::string& symbol) const { return dlsym(handle_.get(), symbol.c_str()); }

}  // namespace tenloom
