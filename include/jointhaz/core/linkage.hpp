// The joint layer's functions are declared in its public headers, and defined once, in detail/engine.hpp.
//
// By default jointhaz.hpp includes those definitions, and they are inline. The target jointhaz::compiled defines
// JOINTHAZ_COMPILED and builds them in a file of their own.
#pragma once

#include <concepts>

#include "jointhaz/core/vector_width.hpp"  // The engine and its callers free each other's Eigen arrays.

#ifdef JOINTHAZ_COMPILED
#define JOINTHAZ_ENGINE
#else
#define JOINTHAZ_ENGINE inline
#endif

namespace jointhaz::detail {

/// A function with a parameter of this kind is a template only so that programs that do not call it do not compile it.
template <class T>
concept on_demand = std::same_as<T, void>;

}  // namespace jointhaz::detail
