cmake_minimum_required(VERSION 3.22)
project(jointhaz VERSION 0.3.0 DESCRIPTION "Joint models of a longitudinal marker and a time to event" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A version range would reject either Eigen 3.4 or Eigen 5, so the version is checked afterwards.
# An Eigen from FetchContent or add_subdirectory has a target already, and the headers check its version.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 CONFIG REQUIRED)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "jointhaz needs Eigen 3.4 or later, found ${Eigen3_VERSION}")
  endif()
endif()
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(jointhaz INTERFACE)
add_library(jointhaz::jointhaz ALIAS jointhaz)
target_compile_features(jointhaz INTERFACE cxx_std_20)
target_include_directories(jointhaz INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jointhaz INTERFACE Eigen3::Eigen Boost::headers Threads::Threads)

include(include/jointhaz/compiled.cmake)

# A project that includes this one gets the two targets and nothing else.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/jointhaz)
file(CONFIGURE OUTPUT jointhazConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 CONFIG)
endif()
find_dependency(Boost 1.74 CONFIG)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/jointhazTargets.cmake")
get_target_property(jointhaz_INCLUDE_DIR jointhaz::jointhaz INTERFACE_INCLUDE_DIRECTORIES)
list(GET jointhaz_INCLUDE_DIR 0 jointhaz_INCLUDE_DIR)
include("${jointhaz_INCLUDE_DIR}/jointhaz/compiled.cmake")
]])
write_basic_package_version_file(jointhazConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(TARGETS jointhaz EXPORT jointhazTargets)
install(EXPORT jointhazTargets NAMESPACE jointhaz:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/jointhazConfig.cmake ${PROJECT_BINARY_DIR}/jointhazConfigVersion.cmake
        DESTINATION ${package_dir})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME jointhaz-${PROJECT_VERSION})
include(CPack)

option(BUILD_TESTING "Build the tests, which need Catch2" ON)
option(JOINTHAZ_BUILD_EXAMPLES "Build the examples" ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Unoptimised Eigen is a hundred times slower" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Checked keeps Eigen's assertions and compiles faster than Release.
set(CMAKE_CXX_FLAGS_CHECKED -O1)

set(warnings -Wall -Wextra -Wconversion)
target_compile_options(jointhaz_compiled PRIVATE ${warnings})
set_target_properties(jointhaz_compiled PROPERTIES CXX_EXTENSIONS OFF)

# What the project's own programs share.
add_library(jointhaz_programs INTERFACE)
target_link_libraries(jointhaz_programs INTERFACE jointhaz::compiled)
target_include_directories(jointhaz_programs INTERFACE examples)
target_compile_definitions(jointhaz_programs INTERFACE JOINTHAZ_EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
target_compile_options(jointhaz_programs INTERFACE ${warnings})

enable_testing()
if(JOINTHAZ_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
