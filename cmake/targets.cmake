# Sets `result` to the C++ sources in and below `folder`.
function(tenloom_find_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Has the sources of each folder of `target` compiled as one, which is three times as fast, since they share most of their
# headers and templates. Names that are local to a file must therefore be unique in its folder.
function(tenloom_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TENLOOM_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Adds the shared library `target`, which users link as tenloom::`name`.
function(tenloom_add_library target name)
  add_library(${target} SHARED)
  add_library(tenloom::${name} ALIAS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE tenloom_options)
  # The cache of kernels tells builds apart by their IDs.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Compiles the sources of `folder` into `target` by way of an object library, `target`_`folder`, that builds alone.
# Further arguments are libraries that the sources use.
function(tenloom_add_part target folder)
  tenloom_find_sources(sources ${folder})
  if(sources)
    add_library(${target}_${folder} OBJECT ${sources})
    set_target_properties(${target}_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(${target}_${folder} PRIVATE tenloom_options ${ARGN})
    tenloom_join_sources(${target}_${folder})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${folder}>)
  endif()
endfunction()
