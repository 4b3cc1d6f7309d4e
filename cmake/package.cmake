# The Debian package that `cpack` makes of the installed files.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tenloom authors" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Tenloom compiles tensor expressions through LLVM, or writes them as standalone\nC++. This package holds its libraries, headers, CMake files and command.")
# Depends is what the binaries link. Only the C++ back end and emitted libraries need a compiler.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS cmake)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

include(CPack)
