# What `cmake --install` copies. No installed file names the prefix, so an installed tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenloom)

file(RELATIVE_PATH libraries_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tenloom_cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH $ORIGIN/${libraries_from_command})

install(TARGETS tenloom tenloom_runtime tenloom_cli EXPORT tenloom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenloom TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT tenloom NAMESPACE tenloom:: FILE tenloomTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tenloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tenloomConfig.cmake cmake/add_kernel.cmake ${PROJECT_BINARY_DIR}/tenloomConfigVersion.cmake
  DESTINATION ${package_folder})
