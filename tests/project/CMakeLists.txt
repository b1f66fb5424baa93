# Tests of the project rather than of its numbers.

get_property(pages GLOBAL PROPERTY extracted_pages)
list(JOIN pages , pages)
add_test(NAME structure COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR} -Dpages=${pages} -P ${CMAKE_CURRENT_SOURCE_DIR}/structure.cmake)

foreach(route installed archive fetched subdirectory bare)
  add_test(NAME package_${route} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume ${route} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${route} PROPERTIES
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};Eigen3_DIR=${Eigen3_DIR};Boost_DIR=${Boost_DIR};DEPENDENCY_DIRS=$<JOIN:$<TARGET_PROPERTY:jointhaz,INTERFACE_INCLUDE_DIRECTORIES>,:>")
endforeach()
set_tests_properties(package_installed package_archive PROPERTIES RESOURCE_LOCK install_manifest)
set_tests_properties(package_installed package_bare PROPERTIES LABELS engine)  # Each compiles the engine again.

# Files with different vector flags must stop the program with a message.
include(CheckCXXSymbolExists)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  check_cxx_symbol_exists(__AVX__ cstddef JOINTHAZ_HAS_AVX)
  set(other_width $<IF:$<BOOL:${JOINTHAZ_HAS_AVX}>,-mno-avx,-mavx>)
else()
  set(other_width -DEIGEN_MAX_ALIGN_BYTES=64)
endif()
set_source_files_properties(mixed_flags.cpp PROPERTIES COMPILE_OPTIONS ${other_width})
add_executable(mixed_flags_headers mixed_flags.cpp default_flags.cpp)
target_link_libraries(mixed_flags_headers PRIVATE jointhaz::jointhaz)
add_executable(mixed_flags_compiled mixed_flags.cpp)
target_link_libraries(mixed_flags_compiled PRIVATE jointhaz::compiled)
foreach(program mixed_flags_headers mixed_flags_compiled)
  add_test(NAME ${program} COMMAND sh -c "\"$0\" || echo stopped" $<TARGET_FILE:${program}>)
  set_tests_properties(${program} PROPERTIES PASS_REGULAR_EXPRESSION "the same -march.*stopped"
                                             FAIL_REGULAR_EXPRESSION "main was reached")
endforeach()

# The macros of <windows.h>, Qt and R must neither reach the library nor be lost to it.
set(includes "-I$<JOIN:$<TARGET_PROPERTY:jointhaz,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
add_test(NAME foreign_macros COMMAND_EXPAND_LISTS
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only "${includes}" ${CMAKE_CURRENT_SOURCE_DIR}/foreign_macros.cxx)

# Each of these must fail to compile, with an error that names the cause.
function(add_refusal name flag expected)
  set(source refused.cpp)
  if(ARGN)
    set(source ${ARGN})
  endif()
  add_test(NAME refuses_${name} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${flag} "${includes}" ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  set_tests_properties(refuses_${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*${expected}")
endfunction()
add_refusal(old_standard -std=c++17 "needs C..20")
add_refusal(old_eigen -I${CMAKE_CURRENT_SOURCE_DIR}/old_eigen "needs Eigen 3.4")
add_refusal(fast_math -ffast-math "without -ffast-math")
add_refusal(reordered_math "-ffast-math;-fno-finite-math-only" "without -ffast-math")
add_refusal(row_major -DEIGEN_DEFAULT_TO_ROW_MAJOR "without EIGEN_DEFAULT_TO_ROW_MAJOR")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)  # clang has no x87 mode there.
  add_refusal(x87 -mfpmath=387 "with -msse2 -mfpmath=sse")
endif()
add_refusal(mixed_scales -DMIXED_SCALES "Estimates are on another scale")
add_refusal(no_gradient -DNO_GRADIENT "an analytic gradient needs")
add_refusal(wrong_marker -DWRONG_MARKER "a marker needs value")
add_refusal(wrong_baseline -DWRONG_BASELINE "a baseline needs log_hazard")
add_refusal(baseline_members -DUNUSABLE_IN_BASELINE
            "log_smooth_part.t. must.*from, to. must.*log_target. must.*next_breakpoint.t. must" unusable.cpp)
add_refusal(marker_members -DUNUSABLE_IN_MARKER "line_over.from, to. must.*next_breakpoint.t. must" unusable.cpp)
add_refusal(link_members -DUNUSABLE_IN_LINKS "slope.. must.*area.. must.*average.. must" unusable.cpp)
add_refusal(taped_closed_form -DCLOSED_FORM "policy fixed_gauss_kronrod" frozen.cpp)
add_refusal(taped_adaptive_rule -DADAPTIVE "policy fixed_gauss_kronrod" frozen.cpp)
add_refusal(taped_time -DTAPED_TIME "the times must be plain" frozen.cpp)
