// Draws from the posterior of a joint model's parameters, with the random effects integrated out.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jointhaz/inference/joint_fit.hpp"
#include "jointhaz/model/priors.hpp"

namespace jointhaz {
namespace detail {
struct draws_record;
struct sampling_record;
}  // namespace detail

/// The most draws times parameters, or draws times subjects, that are held at once.
inline constexpr double max_posterior_values = 2.5e8;

enum class posterior_status : std::uint8_t {
  failed,          // The posterior could not be evaluated.
  converged,       // Every R-hat is at most 1.01, and every effective size at least 100 for each chain.
  not_mixed,       // One of those is not so.
  divergent,       // More than 1 in 100 trajectories diverged, so a part of the posterior may be missed.
  imprecise,       // The error of integration could not be brought below the Monte Carlo error.
  not_identified,  // The data plainly say nothing of some parameters, as when a cause has no events.
  cancelled,
};

struct sampling_progress {
  Eigen::Index draws;  // Kept so far, over all chains. It is 0 during warm-up, and again if sampling starts afresh.
  Eigen::Index total;
};

struct posterior_options {
  Eigen::Index draws = 4000;  // Over all chains, after warm-up. A multiple of `chains`.
  int chains = 4;
  std::uint64_t seed = 0;
  prior_set priors{};
  marginal_policy quadrature = adaptive_gauss_hermite{};
  jointhaz::threads threads{};  // Each takes whole chains.

  /// These two are for the no-U-turn sampler, which takes over where the posterior is far from normal.
  int warm_up = 600;  // Iterations of each chain.
  double target_acceptance = 0.9;

  /// Called on the caller's thread, at the start and then a few times a second. False cancels.
  std::function<bool(const sampling_progress&)> progress{};

  bool allow_extrapolation = false;  // As for a fit.
};

struct posterior_summary {
  std::string name;
  double mean;
  double sd;
  double lower;
  double median;
  double upper;
  double r_hat;
  double bulk_ess;
  double tail_ess;
};

/// A model with draws of its parameters. It holds no subject's data, and copies share their contents.
/// Whatever depends on the draws, but for the diagnostics, throws fit_error unless the chains converged.
class posterior_draws {
 public:
  [[nodiscard]] bool is_readable() const { return refusal_.empty(); }

  /// Those of a fit, then the tau[...] of each ridge, horseshoe and penalised baseline, then a horseshoe's lambda[...].
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& names() const&;
  [[nodiscard]] std::vector<std::string> names() const&& { return names(); }
  [[nodiscard]] JOINTHAZ_ENGINE const joint_model& model() const&;
  [[nodiscard]] joint_model model() const&& { return model(); }

  /// Each prior in words, the defaults too: "sigma ~ half_student_t(3, 2.775)".
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& priors() const&;
  [[nodiscard]] std::vector<std::string> priors() const&& { return priors(); }

  /// The number of draws, over all chains.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::Index size() const;
  [[nodiscard]] JOINTHAZ_ENGINE int chains() const;

  /// A row for each draw, one chain after another, and a column for each name.
  [[nodiscard]] JOINTHAZ_ENGINE const Eigen::MatrixXd& draws() const&;
  [[nodiscard]] Eigen::MatrixXd draws() const&& { return draws(); }
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::ArrayXd draws(std::string_view name) const&;

  [[nodiscard]] JOINTHAZ_ENGINE double mean(std::string_view name) const;
  [[nodiscard]] JOINTHAZ_ENGINE double quantile(std::string_view name, double probability) const;

  /// A row for each name. The intervals have equal tails.
  [[nodiscard]] JOINTHAZ_ENGINE std::vector<posterior_summary> summary(double level = 0.95) const;

  /// Rank-normalised and split, as in Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
  [[nodiscard]] JOINTHAZ_ENGINE double r_hat(std::string_view name) const;
  [[nodiscard]] JOINTHAZ_ENGINE double bulk_ess(std::string_view name) const;
  [[nodiscard]] JOINTHAZ_ENGINE double tail_ess(std::string_view name) const;

  /// The model with one draw's parameters, taken as known. Any prediction accepts it.
  /// It has no standard errors and no log-likelihood: asking for them throws std::invalid_argument.
  [[nodiscard]] JOINTHAZ_ENGINE fitted_model at_draw(Eigen::Index draw) const;

 private:
  friend struct detail::access;
  friend class joint_posterior;

  posterior_draws(std::shared_ptr<const detail::draws_record> record, std::string refusal)
      : record_{std::move(record)}, refusal_{std::move(refusal)} {}

  /// @throws fit_error unless it is readable.
  [[nodiscard]] JOINTHAZ_ENGINE const detail::draws_record& contents() const;

  std::shared_ptr<const detail::draws_record> record_;
  std::string refusal_;
};

/// The draws, with the data and how the sampling went. Copying it to a posterior_draws leaves those behind.
class joint_posterior : public posterior_draws {
 public:
  [[nodiscard]] JOINTHAZ_ENGINE posterior_status status() const;
  [[nodiscard]] bool converged() const { return status() == posterior_status::converged; }
  [[nodiscard]] JOINTHAZ_ENGINE const std::vector<std::string>& parameters_at_fault() const&;
  [[nodiscard]] std::vector<std::string> parameters_at_fault() const&& { return parameters_at_fault(); }

  /// The status in words, with those parameters.
  [[nodiscard]] JOINTHAZ_ENGINE std::string message() const;

  /// After warm-up.
  [[nodiscard]] JOINTHAZ_ENGINE Eigen::Index divergences() const;
  [[nodiscard]] JOINTHAZ_ENGINE double gradients_per_draw() const;

  /// The standard deviation, over some of the draws, of the error in the log-likelihood. No posterior mean is off by
  /// more than about so many posterior standard deviations.
  [[nodiscard]] JOINTHAZ_ENGINE double integration_error() const;

  /// A copy that can be read whatever the diagnostics say, if there are draws at all.
  [[nodiscard]] JOINTHAZ_ENGINE joint_posterior accept_unconverged() const;

 private:
  friend struct detail::access;

  joint_posterior(posterior_draws draws, std::shared_ptr<const detail::sampling_record> record)
      : posterior_draws{std::move(draws)}, sampling_{std::move(record)} {}

  [[nodiscard]] const detail::sampling_record& contents() const { return *sampling_; }

  std::shared_ptr<const detail::sampling_record> sampling_;
};

/// Bad data and bad priors throw. Chains that do not converge come back with a status that says why.
/// The same seed gives the same draws on any number of threads.
template <detail::on_demand = void>
[[nodiscard]] joint_posterior sample_posterior(const subjects& people, const visits& measured,
                                               const joint_model& model = {}, const posterior_options& options = {});

/// Without a marker.
template <detail::on_demand Demand = void>
[[nodiscard]] joint_posterior sample_posterior(const subjects& people, const event_model& model = {},
                                               const posterior_options& options = {}) {
  return sample_posterior<Demand>(people, visits{}, {.event = model, .has_markers = false}, options);
}

/// The summary and the priors. Chains that did not converge print why, and no estimates.
JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const posterior_draws& posterior);
JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const joint_posterior& posterior);

/// A row for each draw, after the columns .chain, .iteration and .draw, which R's posterior package knows.
JOINTHAZ_ENGINE void write_csv(const posterior_draws& posterior, std::ostream& stream);

/// As for a fit: JSON, with the draws and without any subject's data. docs/saving.md has the format and its limits.
template <detail::on_demand = void>
void save(const posterior_draws& posterior, std::ostream& stream);

template <detail::on_demand = void>
[[nodiscard]] posterior_draws load_posterior(std::istream& stream, const joint_model& with_functions = {});

/// How well the model would predict a new subject's visits and outcome, with the random effects integrated out.
struct predictive_accuracy {
  double elpd = 0;  // The expected log predictive density, summed over the subjects. Higher is better.
  double standard_error = 0;
  double effective_parameters = 0;
  Eigen::ArrayXd pointwise{};  // Each subject's part of elpd.

  /// Of leave_one_out alone: each subject's Pareto shape, and the rows in which it is too high for so many draws.
  Eigen::ArrayXd pareto_k{};
  std::vector<Eigen::Index> unreliable{};

  /// On the scale of AIC.
  [[nodiscard]] double information_criterion() const { return -2 * elpd; }
};

/// Each subject's marginal log-likelihood: a row for each draw, and a column for each subject. A subject with a weight
/// has that many equal columns.
/// @throws std::invalid_argument if a weight is not a whole number.
template <detail::on_demand = void>
[[nodiscard]] Eigen::MatrixXd pointwise_log_likelihood(const joint_posterior& posterior);

/// Watanabe's criterion, from those values.
template <detail::on_demand = void>
[[nodiscard]] predictive_accuracy waic(const Eigen::MatrixXd& log_likelihood);

/// Leaves out each subject in turn, by Pareto-smoothed importance sampling.
template <detail::on_demand = void>
[[nodiscard]] predictive_accuracy leave_one_out(const Eigen::MatrixXd& log_likelihood);

/// These two take any case weights, as counts, and give one entry of `pointwise` for each row of the subjects.
template <detail::on_demand = void>
[[nodiscard]] predictive_accuracy waic(const joint_posterior& posterior);

template <detail::on_demand = void>
[[nodiscard]] predictive_accuracy leave_one_out(const joint_posterior& posterior);

}  // namespace jointhaz
