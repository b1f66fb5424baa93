cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
set(BUILD_TESTING ON)  # A consumer's own setting must not turn on the library's tests.
set(build_type_before "${CMAKE_BUILD_TYPE}")
add_compile_options(-DCONSUMERS_OWN_FLAG)

if(route STREQUAL fetched)
  include(FetchContent)
  FetchContent_Declare(jointhaz GIT_REPOSITORY file://${from} GIT_TAG main)
  FetchContent_MakeAvailable(jointhaz)
elseif(route STREQUAL subdirectory)
  # With an Eigen that is a target of this build, as FetchContent makes it, and none to be found.
  find_path(eigen Eigen/Core PATH_SUFFIXES eigen3 HINTS ENV DEPENDENCY_DIRS REQUIRED)
  add_library(eigen INTERFACE)
  target_include_directories(eigen SYSTEM INTERFACE ${eigen})
  add_library(Eigen3::Eigen ALIAS eigen)
  set(CMAKE_DISABLE_FIND_PACKAGE_Eigen3 ON)
  add_subdirectory(${from} jointhaz)
else()
  find_package(jointhaz 0.1 REQUIRED PATHS ${from} NO_DEFAULT_PATH)
  find_package(jointhaz 0.1 REQUIRED)  # As two parts of one project may.
endif()

get_target_property(options jointhaz::jointhaz INTERFACE_COMPILE_OPTIONS)
get_target_property(definitions jointhaz::jointhaz INTERFACE_COMPILE_DEFINITIONS)
if(options OR definitions OR NOT CMAKE_BUILD_TYPE STREQUAL build_type_before OR TARGET jointhaz_tests OR TARGET jointhaz_programs OR TARGET pbc)
  message(FATAL_ERROR "jointhaz brought flags, tests or examples with it")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE jointhaz::jointhaz)

add_executable(fits EXCLUDE_FROM_ALL fit.cpp report.cpp)
target_link_libraries(fits PRIVATE jointhaz::compiled)
