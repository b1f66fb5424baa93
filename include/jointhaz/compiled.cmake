# jointhaz::compiled: the engine of the joint layer, built once, in the user's build and with their flags.
# The project and its installed package both define it here, so that no binary is ever installed.
if(TARGET jointhaz::compiled)
  return()
endif()
add_library(jointhaz_compiled STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/compiled.cpp")
add_library(jointhaz::compiled ALIAS jointhaz_compiled)
target_link_libraries(jointhaz_compiled PUBLIC jointhaz::jointhaz)
target_compile_definitions(jointhaz_compiled PUBLIC JOINTHAZ_COMPILED)
set_target_properties(jointhaz_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)

# Unoptimised Eigen is a hundred times slower. -g1 is enough for a backtrace, and keeps every later link short.
if(NOT MSVC)
  target_compile_options(jointhaz_compiled PRIVATE "$<$<CONFIG:Debug>:-O2;-g1>" $<$<CONFIG:>:-O2>)
endif()

# On x86-64 the work on lanes is built for AVX2 and AVX-512 too, and the program takes the widest that it can run.
# Flags that name a width already, such as -march=native, are taken at their word.
include(CheckCXXSourceCompiles)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF AND CMAKE_OBJCOPY)
  check_cxx_source_compiles("#if defined(__x86_64__) && !defined(__AVX__)\nint main() {}\n#endif" JOINTHAZ_PLAIN_X86_64)
endif()
option(JOINTHAZ_WIDE_WORKERS "Choose the width of jointhaz::compiled's vectors at run time" ${JOINTHAZ_PLAIN_X86_64})

function(jointhaz_add_workers width)
  set(name jointhaz_${width}_workers)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wide_workers.cpp")
  target_link_libraries(${name} PRIVATE jointhaz::jointhaz)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:jointhaz_compiled,COMPILE_DEFINITIONS>
                                             JOINTHAZ_WORKERS=${name} EIGEN_DONT_VECTORIZE)
  # objcopy can make neither a unique symbol nor one of link-time optimisation local.
  target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:jointhaz_compiled,COMPILE_OPTIONS> ${ARGN} -fno-lto
                                         $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}$<$<BOOL:$<CONFIG>>:_$<CONFIG>>.o")
  add_custom_command(OUTPUT "${object}" DEPENDS ${name} $<TARGET_OBJECTS:${name}> VERBATIM
                     COMMAND "${CMAKE_OBJCOPY}" "@${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wide_workers.objcopy"
                             $<TARGET_OBJECTS:${name}> "${object}")
  target_sources(jointhaz_wide_workers PRIVATE "${object}")
endfunction()

if(JOINTHAZ_WIDE_WORKERS)
  add_library(jointhaz_wide_workers STATIC EXCLUDE_FROM_ALL)  # Apart, so that it is built beside the engine.
  set_target_properties(jointhaz_wide_workers PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(jointhaz_compiled INTERFACE jointhaz_wide_workers)
  jointhaz_add_workers(avx2 -mavx2 -mfma)
  jointhaz_add_workers(avx512 -mavx512dq -mavx512vl -mfma)
  target_compile_definitions(jointhaz_compiled PRIVATE JOINTHAZ_WIDE_WORKERS)
endif()

# Of an inline function's copies the linker keeps the first. The engine goes first, so that it keeps its fast ones.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  set(jointhaz_engine_first "SHELL:-Wl,--whole-archive \"$<TARGET_FILE:jointhaz_compiled>\" -Wl,--no-whole-archive")
  target_link_options(jointhaz_compiled INTERFACE "$<$<OR:$<CONFIG:Debug>,$<CONFIG:>>:${jointhaz_engine_first}>")
endif()
