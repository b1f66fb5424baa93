// What a posterior_draws and a joint_posterior hold.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jointhaz/detail/inference/records.hpp"
#include "jointhaz/detail/posterior/diagnostics.hpp"
#include "jointhaz/inference/posterior.hpp"

namespace jointhaz::detail {

inline constexpr Index least_chain_length = 12;

struct draws_record {
  std::shared_ptr<const joint_design> design;
  coordinates in;
  Index subjects;
  int chains;
  std::vector<std::string> names = design->names;
  std::vector<std::string> priors{};
  MatrixXd thetas{};  // A column for each draw: the parameters of the search, and then each tau and lambda.
  MatrixXd values{};  // A row for each draw, as it is reported.
  list<mixing> diagnostics{};

  [[nodiscard]] VectorXd theta(Index draw) const {
    VectorXd result(design->size());
    std::copy_n(column(thetas, draw), result.size(), result.data());
    return result;
  }

  /// The model with these parameters, and no uncertainty.
  [[nodiscard]] fitted_record known_at(const VectorXd& at) const {
    return {.design = design,
            .in = in,
            .theta = at,
            .covariance_root = zeros(at.size(), 0),
            .estimates = access::make<estimate_vector>(reported_values{*design, in, at}.values, design),
            .covariance = {},
            .log_likelihood = 0,
            .subjects = subjects,
            .is_draw = true};
  }

  /// Sets the values and the diagnostics from `thetas`.
  void report() {
    values = transposed(thetas);
    for (Index draw = 0; draw < values.rows(); ++draw) {
      const VectorXd own = reported_values{*design, in, theta(draw)}.values;
      for (Index k = 0; k < own.size(); ++k)
        values(draw, k) = require_finite("posterior", nth(names, k).c_str(), own[k]);
    }
    const mixing_judge judge{values.rows(), chains};
    diagnostics.resize(values.cols());
    for (Index k = 0; k < values.cols(); ++k) diagnostics[k] = judge(column(values, k));
  }
};

struct sampling_record {
  study data;
  marginal_options options;
  posterior_status status = posterior_status::failed;
  std::string reason{};
  std::vector<std::string> at_fault{};
  Index divergences = 0;
  double gradients_per_draw = 0;
  double integration_error = 0;
  bool used_nuts = false;

  [[nodiscard]] std::string message() const {
    return concatenate(reason, at_fault.empty() ? "" : ": ", listed(at_fault));
  }
};

/// @throws fit_error unless the posterior is readable.
[[nodiscard]] inline const draws_record& draws_of(const posterior_draws& posterior) {
  return access::contents(posterior);
}

}  // namespace jointhaz::detail
