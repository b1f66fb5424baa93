// One subject, conditional on the marker: baselines, markers, links, hazards and the event time's distribution.
#pragma once

#include "jointhaz/core/prologue.hpp"
#ifdef JOINTHAZ_SUPPORTED

#include "jointhaz/baseline/generalised_gamma.hpp"
#include "jointhaz/baseline/gompertz.hpp"
#include "jointhaz/baseline/log_logistic.hpp"
#include "jointhaz/baseline/log_normal.hpp"
#include "jointhaz/baseline/piecewise_constant.hpp"
#include "jointhaz/baseline/royston_parmar.hpp"
#include "jointhaz/baseline/spline_baseline.hpp"
#include "jointhaz/basic.hpp"
#include "jointhaz/basis/splines.hpp"
#include "jointhaz/event/event_time_distribution.hpp"
#include "jointhaz/event/incidence.hpp"
#include "jointhaz/marker/basis_marker.hpp"
#include "jointhaz/marker/differentiable.hpp"
#include "jointhaz/marker/interpolated_marker.hpp"
#include "jointhaz/marker/lagged.hpp"
#include "jointhaz/marker/transformed.hpp"

#endif
#include "jointhaz/core/epilogue.hpp"
