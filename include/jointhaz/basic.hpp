// The smallest useful part: a Weibull baseline, polynomial and function markers, and one subject's contributions.
#pragma once

#include "jointhaz/core/prologue.hpp"
#ifdef JOINTHAZ_SUPPORTED

#include "jointhaz/baseline/weibull.hpp"
#include "jointhaz/event/contribution.hpp"
#include "jointhaz/hazard/current_value_hazard.hpp"
#include "jointhaz/hazard/proportional_hazard.hpp"
#include "jointhaz/marker/function_marker.hpp"
#include "jointhaz/marker/polynomial_marker.hpp"
#include "jointhaz/quadrature/fixed_gauss_kronrod.hpp"

#endif
#include "jointhaz/core/epilogue.hpp"
