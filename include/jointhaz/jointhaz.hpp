// The whole library. basic.hpp, conditional.hpp and cohort.hpp are parts of it that compile faster.
#pragma once

#include "jointhaz/core/prologue.hpp"
#ifdef JOINTHAZ_SUPPORTED

#include "jointhaz/cohort.hpp"
#include "jointhaz/inference/complete_cases.hpp"
#include "jointhaz/inference/estimate_table.hpp"
#include "jointhaz/inference/hypothesis_tests.hpp"
#include "jointhaz/inference/likelihood_ratio.hpp"
#include "jointhaz/inference/log_posterior.hpp"
#include "jointhaz/inference/marginal_likelihood.hpp"
#include "jointhaz/inference/posterior.hpp"
#include "jointhaz/inference/residuals.hpp"
#include "jointhaz/inference/saving.hpp"
#include "jointhaz/predict/credible_bands.hpp"
#include "jointhaz/predict/group_curves.hpp"
#include "jointhaz/predict/prediction.hpp"
#include "jointhaz/predict/resampling.hpp"
#include "jointhaz/predict/simulation.hpp"
#include "jointhaz/predict/states.hpp"
#include "jointhaz/predict/windows.hpp"

#ifndef JOINTHAZ_COMPILED
#include "jointhaz/detail/engine.hpp"
#endif

#endif
#include "jointhaz/core/epilogue.hpp"
