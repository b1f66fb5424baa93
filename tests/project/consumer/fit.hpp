#pragma once

#include <jointhaz/jointhaz.hpp>

/// The fit of a small study that is drawn with this association.
jointhaz::joint_fit fit_simulated_study(double alpha);
