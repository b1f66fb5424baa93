find_package(benchmark CONFIG REQUIRED)
find_package(GSL REQUIRED)

add_library(benchmark_support INTERFACE)
target_link_libraries(benchmark_support INTERFACE jointhaz_programs benchmark::benchmark GSL::gsl)
target_compile_definitions(benchmark_support INTERFACE JOINTHAZ_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

add_executable(conditional_benchmarks contributions.cpp functions.cpp)
add_executable(joint_benchmarks joint.cpp several.cpp features.cpp)
foreach(program conditional_benchmarks joint_benchmarks)
  target_link_libraries(${program} PRIVATE benchmark_support benchmark::benchmark_main)
endforeach()

foreach(program first_fit posterior_calibration score_test_size)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE jointhaz_programs)
endforeach()

# Stan changes Eigen's classes, so it cannot share a program with the others.
if(TARGET stan_math)
  add_executable(stan_benchmarks stan.cpp)
  target_link_libraries(stan_benchmarks PRIVATE benchmark_support benchmark::benchmark_main stan_math)
endif()

add_executable(accuracy accuracy.cpp)
target_link_libraries(accuracy PRIVATE benchmark_support)
