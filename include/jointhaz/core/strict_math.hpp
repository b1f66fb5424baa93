// Refuses the compiler modes in which the library would be wrong.
#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(__ASSOCIATIVE_MATH__)
#error "jointhaz relies on infinities, NaN checks and the order of operations: compile it without -ffast-math."
#endif

// The x87 unit keeps extra digits until a number is stored, so two results of one calculation can compare unequal.
#if (defined(__FLT_EVAL_METHOD__) && (__FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0)) || \
    (defined(__i386__) && !defined(__SSE2_MATH__))
#error "jointhaz needs each operation rounded to double, which x87 does not do: compile it with -msse2 -mfpmath=sse."
#endif

#ifdef EIGEN_DEFAULT_TO_ROW_MAJOR
#error "jointhaz stores its matrices by column: compile it without EIGEN_DEFAULT_TO_ROW_MAJOR."
#endif

// clang has no macro for reordered arithmetic, as under -ffast-math -fno-finite-math-only. It does refuse this pragma.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(except, on, push)  // jointhaz relies on the order of operations: compile it without -ffast-math.
#pragma float_control(pop)
#pragma clang diagnostic pop
#endif
