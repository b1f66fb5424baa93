find_package(Catch2 CONFIG REQUIRED)
include(docs/extract.cmake)

# Some tests forbid allocation. The switch is in Eigen's inline functions, so the engine and all its users must have it.
target_compile_definitions(jointhaz_compiled PUBLIC EIGEN_RUNTIME_NO_MALLOC)

# Each group is one translation unit, so that its templates are compiled once. The slowest come first.
foreach(folder inference predict model tables marginal optimise)
  file(GLOB ${folder} CONFIGURE_DEPENDS ${folder}/*.cpp)
endforeach()
set(cohort cohort/likelihood.cpp cohort/gradient.cpp cohort/cuts.cpp cohort/ownership.cpp cohort/awkward_inputs.cpp
           cohort/flexible_baselines.cpp)
set(conditional conditional/worked_examples.cpp conditional/exact_tables.cpp conditional/properties.cpp
                conditional/quadrature.cpp conditional/pulses.cpp conditional/markers.cpp conditional/random_times.cpp
                conditional/limits.cpp conditional/own_types.cpp conditional/awkward_inputs.cpp
                conditional/flexible_baselines.cpp)
set(family conditional/family.cpp)
set(duals scalars/duals.cpp scalars/tapes.cpp scalars/deduction.cpp)
set(precision scalars/precision.cpp)
extract_pages(manual ../README fitting prediction validation several reporting saving smoothing covariates episodes analysis families curves posterior)
extract_pages(cohort cohorts)
extract_pages(conditional model parameters quadrature events extending)
extract_pages(duals number_types)

add_executable(jointhaz_tests)
set_target_properties(jointhaz_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group cohort conditional duals inference predict precision family model tables manual marginal optimise)
  target_sources(jointhaz_tests PRIVATE ${${group}})
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()

# For the thread sanitizer, which would take minutes over the whole suite.
add_executable(shared_objects EXCLUDE_FROM_ALL inference/shared_objects.cpp)

foreach(program jointhaz_tests shared_objects)
  target_link_libraries(${program} PRIVATE jointhaz_programs)
  target_include_directories(${program} PRIVATE .)
  target_compile_definitions(${program} PRIVATE JOINTHAZ_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  # The packaged main is for the host and its usual standard library.
  if(Catch2_VERSION VERSION_LESS 3 AND (CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES -stdlib=))
    file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  else()
    target_link_libraries(${program} PRIVATE Catch2::Catch2WithMain)
  endif()
endforeach()
add_test(NAME library COMMAND jointhaz_tests)

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(project)
endif()

add_subdirectory(combinations)
add_subdirectory(sweep)

option(JOINTHAZ_BUILD_BENCHMARKS "Build the benchmarks, which need Google Benchmark and GSL" OFF)
if(JOINTHAZ_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
