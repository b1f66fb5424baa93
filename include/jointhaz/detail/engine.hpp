// The definitions of everything that the joint layer's public headers declare.
#pragma once

#include "jointhaz/detail/design/episode_tables.hpp"
#include "jointhaz/detail/design/subsets.hpp"
#include "jointhaz/detail/design/tables.hpp"
#include "jointhaz/detail/inference/complete_cases.hpp"
#include "jointhaz/detail/inference/estimate_table.hpp"
#include "jointhaz/detail/inference/fit.hpp"
#include "jointhaz/detail/inference/hypothesis_tests.hpp"
#include "jointhaz/detail/inference/likelihood_ratio.hpp"
#include "jointhaz/detail/inference/marginal_likelihood.hpp"
#include "jointhaz/detail/inference/report.hpp"
#include "jointhaz/detail/inference/residuals.hpp"
#include "jointhaz/detail/inference/saving.hpp"
#include "jointhaz/detail/predict/prediction.hpp"
#include "jointhaz/detail/predict/simulation.hpp"
#include "jointhaz/detail/predict/states.hpp"
#include "jointhaz/detail/validate/validation.hpp"
