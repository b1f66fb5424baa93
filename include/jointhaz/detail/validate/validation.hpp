// The definitions of everything that validates predictions.
#pragma once

#include "jointhaz/detail/validate/calibration.hpp"
#include "jointhaz/detail/validate/group_curves.hpp"
#include "jointhaz/detail/validate/resampling.hpp"
#include "jointhaz/detail/validate/windows.hpp"
