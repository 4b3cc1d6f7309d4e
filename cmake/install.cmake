# What `cmake --install` copies. No installed file names the prefix, so an installed tree can be moved.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenloom)

install(TARGETS tenloom tenloom_runtime EXPORT tenloom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenloom TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The libraries' own dependencies are private, so the exported targets are the whole package.
install(EXPORT tenloom NAMESPACE tenloom:: FILE tenloomConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tenloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenloomConfigVersion.cmake DESTINATION ${package_folder})
