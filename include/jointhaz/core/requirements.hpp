// Too old a toolchain gets one line that says so. JOINTHAZ_SUPPORTED is then undefined, and no more is parsed.
#pragma once

#if __cplusplus < 202002L
#error "jointhaz needs C++20: compile it with -std=c++20."
#elif !__has_include(<memory_resource>)
#error "jointhaz needs a standard library that has <memory_resource>, as libc++ does from version 16."
#else
#include <Eigen/Core>
#if EIGEN_VERSION_AT_LEAST(3, 4, 0)
#define JOINTHAZ_SUPPORTED
#else
#error "jointhaz needs Eigen 3.4 or later. In R, that is RcppEigen 0.3.4."
#endif
#endif
