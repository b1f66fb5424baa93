# Includes follow the layers, and every page with C++ in it is compiled.
cmake_minimum_required(VERSION 3.22)

# A header may include from its own layer and from those before it.
set(layers core quadrature basis baseline marker hazard event data detail/simd cohort model inference predict
           detail/formula detail/optimise detail/marginal detail/design detail/saving detail/likelihood detail/inference detail/posterior detail/predict
           detail/validate detail)

# These may include less: the optimiser knows only a log-density, and the integrator knows no model.
set(only_for_marker core quadrature basis marker)
set(only_for_detail/formula core detail/simd detail/formula)
set(only_for_detail/optimise core detail/optimise)
set(only_for_detail/marginal core quadrature detail/simd detail/marginal)

file(GLOB headers RELATIVE ${root}/include/jointhaz ${root}/include/jointhaz/*/*.hpp
     ${root}/include/jointhaz/*/*/*.hpp)
if(NOT headers)
  message(FATAL_ERROR "no headers under ${root}")
endif()
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH layer)
  list(FIND layers ${layer} rank)
  math(EXPR count "${rank} + 1")
  list(SUBLIST layers 0 ${count} allowed)
  if(DEFINED only_for_${layer})
    set(allowed ${only_for_${layer}})
  endif()
  list(JOIN allowed | allowed)
  file(STRINGS ${root}/include/jointhaz/${header} includes REGEX "^#include")
  list(FILTER includes EXCLUDE REGEX "\"jointhaz/(${allowed})/[a-z_0-9]+.hpp|<(Eigen/|unsupported/Eigen/|boost/math/|immintrin.h>|[a-z_]+>)")
  if(includes OR rank EQUAL -1)
    message(SEND_ERROR "${header} is outside its layer: ${includes}")
  endif()
endforeach()

string(REPLACE , ";" pages ${pages})
file(GLOB manual RELATIVE ${root}/docs ${root}/docs/*.md ${root}/README.md)
foreach(page IN LISTS manual)
  file(STRINGS ${root}/docs/${page} blocks REGEX "^```(cpp|c\\+\\+)")
  string(REGEX REPLACE "\\.md$" "" stem ${page})
  if(blocks AND NOT stem IN_LIST pages)
    message(SEND_ERROR "the code in ${page} is not compiled: add it to tests/CMakeLists.txt")
  endif()
endforeach()
