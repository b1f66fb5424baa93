// The conditional model for one subject and for a whole cohort, with gradients.
#pragma once

#include "jointhaz/core/prologue.hpp"
#ifdef JOINTHAZ_SUPPORTED

#include "jointhaz/cohort/gradient.hpp"
#include "jointhaz/cohort/likelihood.hpp"
#include "jointhaz/cohort/links.hpp"
#include "jointhaz/conditional.hpp"

#endif
#include "jointhaz/core/epilogue.hpp"
