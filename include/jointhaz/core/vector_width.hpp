// Files compiled for different vector widths lay out and align the same types differently, and a program that mixes
// them crashes. No linker notices, so each file checks when the program starts.
#pragma once

#include <Eigen/Core>
#include <stdexcept>

#include "jointhaz/core/errors.hpp"

namespace jointhaz::detail {

#if defined(__AVX512F__)
inline constexpr int register_lanes = 8;
#elif defined(__AVX__)
inline constexpr int register_lanes = 4;
#else
inline constexpr int register_lanes = 2;
#endif

[[gnu::noinline]] inline bool require_one_vector_width(int bits, int eigen_alignment) {
  static const int first_bits = bits;
  static const int first_alignment = eigen_alignment;
  if (bits == first_bits && eigen_alignment == first_alignment) return true;
  fail<std::logic_error>(
      "vector flags", "this program has files compiled for ", first_bits, "-bit vectors with Eigen aligned to ",
      first_alignment, " bytes, and for ", bits, "-bit vectors with ", eigen_alignment,
      ". Give every file that includes jointhaz, and jointhaz::compiled, the same -march and -mavx flags");
}

static const bool has_one_vector_width = require_one_vector_width(64 * register_lanes, EIGEN_MAX_ALIGN_BYTES);

}  // namespace jointhaz::detail
