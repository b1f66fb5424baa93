// The definitions of cross-validation and the bootstrap.
#pragma once

#include <atomic>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "jointhaz/core/hashing.hpp"
#include "jointhaz/core/variates.hpp"
#include "jointhaz/detail/design/family_distribution.hpp"
#include "jointhaz/detail/inference/records.hpp"
#include "jointhaz/detail/validate/scores.hpp"
#include "jointhaz/inference/joint_fit.hpp"
#include "jointhaz/predict/resampling.hpp"

namespace jointhaz {
namespace detail {

/// The rows in an order that depends on the seed and the ids alone; if asked, within the order of their outcomes.
template <on_demand = void>
[[nodiscard]] list<sort_key> shuffled(const subjects& people, std::uint64_t seed, bool by_outcome) {
  list<sort_key> keys;
  for (Index row = 0; row < people.size(); ++row) {
    const double uniform = static_cast<double>(hashed(hashed(seed, seed + 1), people.id(row)) >> 11U) * 0x1p-53;
    keys.push_back({(by_outcome ? people.cause(row) : 0) + uniform, row});
  }
  sort_keys(keys);
  return keys;
}

/// The options of a refit: the priors of `fit`, its quadrature unless `options` names one, and its estimates as the
/// start. The knots are the full fit's, so they are not checked against the sample.
/// @throws std::invalid_argument if the priors are not known.
[[nodiscard]] inline fit_options get_refit_options(const char* who, const fitted_model& fit,
                                                   const resampling_options& options) {
  const std::optional<fit_options>& original = get_fitted_maximum(who, fit).refit_options;
  if (!original) {
    fail<std::invalid_argument>(who,
                                "the model was fitted with priors that its file does not hold (a custom_prior, or any "
                                "in version 1 of the format); fit it again, and pass that fit");
  }
  fit_options result = *original;
  if (!is_default_rule(options.scoring.prediction.quadrature))
    result.quadrature = options.scoring.prediction.quadrature;
  result.allow_extrapolation = true;
  result.start = fit.parameters();
  return result;
}

/// Runs the refits, with their progress and their failures. It refers to all that it is given.
template <on_demand>
class refitter {
 public:
  refitter(const char* who, const char* part, const fitted_model& fit, const visits& measured,
           const resampling_options& options)
      : who_{who},
        part_{part},
        fit_{fit},
        fit_options_{get_refit_options(who, fit, options)},
        measured_{measured},
        options_{options} {}

  /// Fits sample(k) for each k, and gives that fit to `use`.
  [[nodiscard]] std::vector<refit_failure> run(int count, const std::function<subjects(int)>& sample,
                                               const std::function<void(int, const joint_fit&)>& use) {
    count_ = count;
    list<std::optional<refit_failure>> found(count);
    for_each_segment(count, options_.threads, [&](Index segment) {
      const int k = static_cast<int>(segment);
      if (!goes_on()) return;
      found[k] = attempt(k, sample(k), use);
      if (found[k] && !options_.allow_failures && !is_cancelled_) {
        fail<fit_error>(who_, part_, " ", k, " failed: ", found[k]->message, ". allow_failures goes on without it");
      }
      ++done_;
    });
    const bool is_wanted = goes_on();
    if (callback_error_) std::rethrow_exception(callback_error_);
    if (!is_wanted) fail<fit_error>(who_, "cancelled by the progress callback");
    std::vector<refit_failure> failures;
    for (const std::optional<refit_failure>& one : found) {
      if (one) failures.push_back(*one);
    }
    if (std::ssize(failures) == count)
      fail<fit_error>(who_, "every ", part_, " failed, the first with: ", failures[0].message);
    return failures;
  }

 private:
  /// Only the caller's thread asks the callback. Its exception waits until the other threads have stopped.
  [[nodiscard]] bool goes_on() {
    if (options_.progress && !is_cancelled_ && std::this_thread::get_id() == caller_) {
      try {
        is_cancelled_ = !options_.progress(done_, count_);
      } catch (...) {
        callback_error_ = std::current_exception();
        is_cancelled_ = true;
      }
    }
    return !is_cancelled_;
  }

  /// If the start at the full fit's estimates does not converge, the fit's own starts are tried. A maximum at a
  /// boundary predicts as well as any.
  [[nodiscard]] std::optional<refit_failure> attempt(int k, const subjects& sample,
                                                     const std::function<void(int, const joint_fit&)>& use) {
    fit_options steering = fit_options_;
    steering.progress = [this](const fit_progress& /*now*/) { return goes_on(); };
    try {
      const visits own = measured_.of(sample);
      joint_fit refit = fit_joint_model(sample, own, fit_.model(), steering);
      steering.start.reset();
      if (!refit.converged() && !is_cancelled_) refit = fit_joint_model(sample, own, fit_.model(), steering);
      if (refit.status() == fit_status::at_boundary) refit = refit.accept_boundary();
      if (!refit.is_readable()) return refit_failure{k, refit.status(), refit.message()};
      use(k, refit);
      return std::nullopt;
    } catch (const std::logic_error& error) {  // As when a sample lacks a level, or any case.
      return refit_failure{k, fit_status::failed, error.what()};
    } catch (const convergence_error& error) {
      return refit_failure{k, fit_status::failed, error.what()};
    }
  }

  const char* who_;
  const char* part_;
  const fitted_model& fit_;
  fit_options fit_options_;
  const visits& measured_;
  const resampling_options& options_;
  std::thread::id caller_ = std::this_thread::get_id();
  int count_ = 0;
  std::atomic<int> done_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::exception_ptr callback_error_;
};

/// A binomial variate in O(log trials). The middle order statistic of the trials' uniforms has a beta distribution, and
/// decides half of them.
[[nodiscard]] inline double draw_binomial(double trials, double probability, variates& random) {
  double successes = 0;
  while (trials > 0) {
    const double rank = std::floor(trials / 2) + 1;
    const double log_below = log_gamma_variate(rank, random);
    const double middle = 1 / (1 + std::exp(log_gamma_variate(trials + 1 - rank, random) - log_below));
    if (middle < probability) successes += rank;
    trials = middle < probability ? trials - rank : rank - 1;
    probability = middle < probability ? (probability - middle) / (1 - middle) : probability / middle;
  }
  return successes;
}

/// Draws as many copies as there are, with replacement, where each row has its entry of `copies`. The weight of a row
/// becomes that of the copies drawn from it. `order` has the rows in the order in which they take their variates.
template <on_demand = void>
[[nodiscard]] subjects resample(const subjects& people, const Eigen::ArrayXd& copies, const list<sort_key>& order,
                                variates random) {
  list<double> counts(people.size());
  if (double remaining = copies.sum(); remaining == static_cast<double>(people.size())) {
    for (Index i = 0; i < people.size(); ++i)
      ++counts[order[static_cast<Index>(random.uniform() * remaining) % people.size()].place];
  } else {
    for (double trials = remaining; const sort_key& key : order) {
      counts[key.place] = draw_binomial(trials, copies[key.place] / remaining, random);
      trials -= counts[key.place];
      remaining -= copies[key.place];
    }
  }
  std::vector<Index> rows;
  std::vector<double> weights;
  for (Index row = 0; row < people.size(); ++row) {
    if (counts[row] == 0) continue;
    rows.push_back(row);
    weights.push_back(counts[row] * (people.weight(row) / copies[row]));
  }
  return people.subset(rows).with_weights(weights);
}

}  // namespace detail

template <detail::on_demand Demand>
cross_validation cross_validate(const fitted_model& fit, const subjects& people, const visits& measured,
                                const time_list& landmarks, const horizon_list& horizons, const std::string& cause,
                                const resampling_options& options) {
  using detail::nth;
  using Eigen::Index;
  constexpr const char* who = "cross_validate";
  if (options.folds < 2 || options.folds > people.size())
    detail::fail(who, "folds must be from 2 to the ", people.size(), " subjects, got ", options.folds);
  static_cast<void>(measured.rows_in(people));
  const std::string table_cause = detail::get_table_cause(fit, people, cause);
  cross_validation result;
  for (const double landmark : landmarks.values) {
    for (const double horizon : detail::horizons_after(landmark, horizons)) {
      const detail::risk_set set{people, landmark, horizon, table_cause, options.scoring};
      detail::horizon_outcomes{set, horizon}.require_both_kinds();  // Before any time is spent.
      result.scores.push_back({landmark, horizon});
      std::fill_n(result.risks.emplace_back(people.size()).data(), people.size(),
                  std::numeric_limits<double>::quiet_NaN());
    }
  }
  result.folds.resize(static_cast<std::size_t>(people.size()));
  for (Index dealt = 0; const detail::sort_key& key : detail::shuffled(people, options.seed, true))
    nth(result.folds, key.place) = static_cast<int>(dealt++ % options.folds);

  const auto rows_of = [&](int fold, bool is_inside) {
    std::vector<Index> rows;
    for (Index row = 0; row < people.size(); ++row) {
      if ((nth(result.folds, row) == fold) == is_inside) rows.push_back(row);
    }
    return rows;
  };
  const auto predict = [&](int fold, const joint_fit& refit) {
    const std::vector<Index> rows = rows_of(fold, true);
    const subjects held = people.subset(rows);
    const visits own = measured.of(held);
    for (auto cell = result.risks.begin(); const double landmark : landmarks.values) {
      const std::vector<Index> at_risk = rows_at_risk<Demand>(held, landmark, table_cause);
      const Eigen::ArrayXXd risks = predict_risks<Demand>(
          refit, held, own, landmark, detail::horizons_after(landmark, horizons), cause, options.scoring.prediction);
      for (Index j = 0; j < risks.cols(); ++j, ++cell) {
        for (Index i = 0; i < risks.rows(); ++i) (*cell)[nth(rows, nth(at_risk, i))] = risks(i, j);
      }
    }
  };
  result.failures = detail::refitter<Demand>{who, "fold", fit, measured, options}.run(
      options.folds, [&](int fold) { return people.subset(rows_of(fold, false)); }, predict);

  detail::list<bool> has_failed(options.folds);
  for (const refit_failure& failure : result.failures) has_failed[failure.index] = true;
  std::vector<Index> kept;
  for (Index row = 0; row < people.size(); ++row) {
    if (!has_failed[nth(result.folds, row)]) {
      kept.push_back(row);
    } else {
      for (Eigen::ArrayXd& risks : result.risks) risks[row] = std::numeric_limits<double>::quiet_NaN();
    }
  }
  const subjects scored = people.subset(kept);
  for (auto all = result.risks.begin(); prediction_scores & scores : result.scores) {
    std::vector<double> risks(kept.size());
    for (Index i = 0; i < scored.size(); ++i) nth(risks, i) = (*all)[nth(kept, i)];
    scores = score_predictions<Demand>(risks, scored, scores.landmark, scores.horizon, table_cause, options.scoring);
    ++all;
  }
  return result;
}

template <detail::on_demand Demand>
bootstrap_result bootstrap(const fitted_model& fit, const subjects& people, const visits& measured,
                           const time_list& landmarks, const horizon_list& horizons, const std::string& cause,
                           const resampling_options& options) {
  using detail::nth;
  using Eigen::Index;
  constexpr const char* who = "bootstrap";
  constexpr int max_resamples = 1'000'000;
  if (options.resamples < 1 || options.resamples > max_resamples)
    detail::fail(who, "resamples must be from 1 to ", max_resamples, ", got ", options.resamples);
  static_cast<void>(measured.rows_in(people));
  const auto scores_of = [&](const fitted_model& model, const subjects& some) {
    return score_grid<Demand>(model, some, measured.of(some), landmarks, horizons, cause, options.scoring);
  };
  bootstrap_result result;
  result.apparent = result.corrected = scores_of(fit, people);

  // For each resample that does not fail: its estimates, and then the optimism of each score.
  detail::list<detail::list<double>> found(options.resamples);
  const Index parameters = fit.estimates().size();
  const auto assess = [&](int k, const joint_fit& refit) {
    const std::vector<prediction_scores> own = scores_of(refit, refit.data());
    const std::vector<prediction_scores> whole = scores_of(refit, people);
    for (const std::string& name : fit.names()) found[k].push_back(refit.estimate(name));
    for (std::size_t cell = 0; cell < own.size(); ++cell) {
      for (const auto field : detail::score_fields)
        found[k].push_back((own[cell].*field).estimate - (whole[cell].*field).estimate);
    }
  };
  const detail::list<detail::sort_key> order = detail::shuffled(people, options.seed, false);
  const Eigen::ArrayXd copies = detail::get_copy_counts(people, fit.is_robust() || options.scoring.robust);
  result.failures = detail::refitter<Demand>{who, "resample", fit, measured, options}.run(
      options.resamples, [&](int k) { return detail::resample(people, copies, order, {options.seed, k}); }, assess);

  for (const refit_failure& failure : result.failures) found[failure.index].clear();
  found.erase_if([](const detail::list<double>& one) { return one.empty(); });
  result.estimates.resize(found.size(), parameters);
  for (Index k = 0; k < found.size(); ++k) {
    Index j = 0;
    for (; j < parameters; ++j) result.estimates(k, j) = found[k][j];
    for (prediction_scores& scores : result.corrected) {
      for (const auto field : detail::score_fields) {
        const double shift = found[k][j++] / static_cast<double>(found.size());
        score_estimate& score = scores.*field;
        score = {score.estimate - shift, score.standard_error, score.lower - shift, score.upper - shift};
      }
    }
  }
  return result;
}

}  // namespace jointhaz
