// The definitions of what inference/hypothesis_tests.hpp declares, and of the other checks of a fit.
#pragma once

#include "jointhaz/detail/inference/profile.hpp"
#include "jointhaz/detail/inference/proportional_hazards.hpp"
#include "jointhaz/detail/inference/standardised_residuals.hpp"
#include "jointhaz/detail/inference/wald_test.hpp"
