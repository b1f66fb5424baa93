// Writes a fitted model to a stream, and reads it back. docs/saving.md defines the format.
#pragma once

#include <cstddef>
#include <iosfwd>

#include "jointhaz/inference/joint_fit.hpp"

namespace jointhaz {

/// The longest text that is written or read. It holds a model of at least 1,500 parameters.
inline constexpr std::size_t max_saved_bytes = std::size_t{128} << 20U;

/// Writes the model, its estimates and their covariance as JSON, and flushes the stream. No subject's data are written.
/// @throws fit_error unless the fit is readable, std::invalid_argument if a name is not UTF-8 or the model is beyond
/// the format's limits, and std::ios_base::failure if the stream fails. Only the last leaves anything written.
template <detail::on_demand = void>
void save(const fitted_model& fit, std::ostream& stream);

/// Reads the stream to its end. A function cannot be saved, so a model with a `transformed` link takes it from
/// `with_functions`: the model that was fitted, or any that has the same transform under the same name.
/// @throws std::invalid_argument unless the text is a whole, unchanged model that this release understands, and
/// std::ios_base::failure if the stream cannot be read.
template <detail::on_demand = void>
[[nodiscard]] fitted_model load_model(std::istream& stream, const joint_model& with_functions = {});

}  // namespace jointhaz
