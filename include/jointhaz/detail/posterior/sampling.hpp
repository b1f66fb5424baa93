// The definition of sample_posterior: runs the chains, checks the integration over their draws, and judges them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "jointhaz/core/pool.hpp"
#include "jointhaz/detail/optimise/markov_chain.hpp"
#include "jointhaz/detail/posterior/posterior_density.hpp"
#include "jointhaz/detail/posterior/records.hpp"

namespace jointhaz {
namespace detail {

template <on_demand Demand>
class posterior_sampler {
 public:
  static constexpr const char* who = "sample_posterior";

  posterior_sampler(const posterior_options& options, sampling_record& record, draws_record& draws)
      : options_{options}, record_{record}, draws_{draws}, density_{record.data, options.priors, options.quadrature} {
    draws.in = density_.in();
    draws.names = density_.free.names();
    draws.priors = density_.prior->priors.in_words(false);
    if (static_cast<double>(options.draws) * static_cast<double>(density_.free.size()) > max_posterior_values) {
      fail(who, "draws times parameters can be at most ", max_posterior_values, ", got ", options.draws, " times ",
           density_.free.size());
    }
    search_.threads = options.threads;
    if (!options.progress) return;
    search_.progress = [this](const fit_progress&) { return options_.progress({kept_, options_.draws}); };
    density_.call_in_long_work([this] { watch_.pause(); });
  }

  static void require_options(const posterior_options& options) {
    constexpr int least_warm_up = 50;
    if (options.chains < 1) fail(who, "chains must be at least 1, got ", options.chains);
    if (options.draws < least_chain_length * options.chains || options.draws % options.chains != 0) {
      fail(who, "draws must be a multiple of the ", options.chains, " chains, with at least ", least_chain_length,
           " for each, got ", options.draws);
    }
    if (options.warm_up < least_warm_up)
      fail(who, "warm_up must be at least ", least_warm_up, ", got ", options.warm_up);
    if (!(options.target_acceptance > 0 && options.target_acceptance < 1))
      fail(who, "target_acceptance must be between 0 and 1, got ", options.target_acceptance);
  }

  void run() {
    try {
      const fit_outcome mode = density_.approximate(search_);
      if (mode.status == fit_status::cancelled) throw fit_cancelled{};
      if (mode.status == fit_status::converged) {
        sample();
      } else {
        conclude(posterior_status::failed, mode.reason);
      }
    } catch (const fit_cancelled&) {
      conclude(posterior_status::cancelled, "cancelled by the progress callback");
    } catch (const callback_failure& failure) {
      std::rethrow_exception(failure.error);
    }
    if (record_.status != posterior_status::failed && record_.status != posterior_status::cancelled) return;
    draws_.thetas = draws_.values = MatrixXd{};
    draws_.diagnostics.clear();
  }

 private:
  static constexpr double largest_r_hat = 1.01;
  static constexpr double least_ess_of_chain = 100;
  static constexpr double most_divergent = 0.01;  // As a share of the draws.

  /// That of a mean of independent draws, in posterior standard deviations.
  [[nodiscard]] double monte_carlo_error() const { return 1 / std::sqrt(static_cast<double>(options_.draws)); }

  /// It starts afresh if the draws reach where the orders fall short, or if fixed rotations mix poorly after all.
  void sample() {
    constexpr int most_rounds = 3;
    const double aim = posterior_density::aimed_error(static_cast<double>(options_.draws));
    chain_settings settings{options_.warm_up, options_.target_acceptance, !density_.prior->priors.groups.empty()};
    if (density_.is_adaptive()) density_.refine(density_.probes(), aim);
    for (int round = 1;; ++round) {
      if (!run_chains(settings)) return conclude(posterior_status::failed, "the posterior is 0 all about its mode");
      draws_.report();
      const MatrixXd points = thinned();
      record_.integration_error = density_.error_at(points);
      if (round == most_rounds) break;
      const bool is_refined = record_.integration_error > 2 * aim && density_.refine(points, aim);
      const bool turns_to_nuts = has_rotations_ && mixes_poorly();
      if (!is_refined && !turns_to_nuts) break;
      settings.needs_nuts = settings.needs_nuts || turns_to_nuts;
    }
    judge();
  }

  /// Returns whether every chain could start.
  bool run_chains(const chain_settings& settings) {
    pool<posterior_workspace> workspaces;
    const sampled_density density = [&](const VectorXd& x, VectorXd& gradient) {
      if (watch_.is_needed()) watch_.pause();
      double value = 0;
      workspaces.lend(
          [&] { return density_.make_workspace(); },
          [&](posterior_workspace& work) { value = density_.evaluate(work, x, derivatives::first, gradient); });
      return value;
    };
    kept_ = 0;
    list<std::unique_ptr<markov_chain>> chains{options_.chains};
    std::atomic<bool> have_started = true;
    for_each_segment(chains.size(), options_.threads, [&](Index k) {
      chains[k] = std::make_unique<markov_chain>(density, density_.near, variates{options_.seed, k});
      if (!chains[k]->warm_up(settings)) have_started = false;
    });
    if (!have_started) return false;
    share_steps(chains);
    draw_from(chains);
    return true;
  }

  /// The chains that rotate all take their median number of steps, so that threads have equal work.
  void share_steps(const list<std::unique_ptr<markov_chain>>& chains) {
    list<int> steps;
    for (const auto& chain : chains) {
      if (!chain->uses_nuts()) steps.push_back(chain->steps);
    }
    has_rotations_ = !steps.empty();
    record_.used_nuts = steps.size() < chains.size();
    if (!has_rotations_) return;
    int* const median = steps.begin() + (steps.size() - 1) / 2;
    std::nth_element(steps.begin(), median, steps.end());
    for (const auto& chain : chains) chain->steps = *median;
  }

  void draw_from(const list<std::unique_ptr<markov_chain>>& chains) {
    const Index length = options_.draws / options_.chains;
    free_ = draws_.thetas = MatrixXd(density_.free.size(), options_.draws);
    std::atomic<Index> gradients = 0;
    std::atomic<Index> divergences = 0;
    for_each_segment(chains.size(), options_.threads, [&](Index k) {
      for (Index draw = k * length; draw < (k + 1) * length; ++draw, ++kept_) {
        const transition step = chains[k]->advance();
        gradients += step.gradients;
        divergences += step.has_diverged ? 1 : 0;
        keep(draw, chains[k]->position());
      }
    });
    record_.gradients_per_draw = static_cast<double>(gradients) / static_cast<double>(options_.draws);
    record_.divergences = divergences;
  }

  void keep(Index draw, const VectorXd& x) {
    const VectorXd theta = density_.free.to_theta(x);
    for (Index k = 0; k < x.size(); ++k) {
      free_(k, draw) = x[k];
      draws_.thetas(k, draw) = k < theta.size() ? theta[k] : std::exp(x[k]);
    }
  }

  [[nodiscard]] MatrixXd thinned() const {
    MatrixXd points(free_.rows(), posterior_density::checked_points);
    for (Index k = 0; k < points.cols(); ++k)
      std::copy_n(column(free_, k * options_.draws / points.cols()), free_.rows(), column(points, k));
    return points;
  }

  [[nodiscard]] bool mixes_poorly() const {
    constexpr double least_share = 0.15;  // Of the draws.
    const auto is_poor = [&](const mixing& one) {
      return std::min(one.bulk_ess, one.tail_ess) < least_share * static_cast<double>(options_.draws);
    };
    return record_.divergences > 0 || std::any_of(draws_.diagnostics.begin(), draws_.diagnostics.end(), is_poor);
  }

  void judge() {
    const double least_ess = least_ess_of_chain * options_.chains;
    for (Index k = 0; k < draws_.diagnostics.size(); ++k) {
      const mixing& one = draws_.diagnostics[k];
      if (one.r_hat > largest_r_hat || std::min(one.bulk_ess, one.tail_ess) < least_ess)
        record_.at_fault.push_back(nth(draws_.names, k));
    }
    if (!record_.at_fault.empty()) {
      conclude(posterior_status::not_mixed,
               concatenate("the chains have not mixed, so take more draws; R-hat is above ", largest_r_hat,
                           " or an effective size below ", least_ess, " for"));
    } else if (static_cast<double>(record_.divergences) > most_divergent * static_cast<double>(options_.draws)) {
      conclude(
          posterior_status::divergent,
          concatenate(record_.divergences, " trajectories diverged; raise target_acceptance, or narrow the priors"));
    } else if (record_.integration_error > monte_carlo_error() && density_.rule().fixed == nullptr) {
      conclude(posterior_status::imprecise,
               concatenate("the integration error of ", with_digits(record_.integration_error, 2),
                           " is above the Monte Carlo error; give the quadrature more nodes, or take fewer draws"));
    } else {
      conclude(posterior_status::converged, "converged");
    }
  }

  void conclude(posterior_status status, std::string reason) {
    record_.status = status;
    record_.reason = std::move(reason);
  }

  const posterior_options& options_;
  sampling_record& record_;
  draws_record& draws_;
  posterior_density density_;
  fit_options search_;
  fit_watch watch_{search_};
  std::atomic<Index> kept_ = 0;
  MatrixXd free_;  // A column for each draw.
  bool has_rotations_ = false;
};

}  // namespace detail

template <detail::on_demand Demand>
joint_posterior sample_posterior(const subjects& people, const visits& measured, const joint_model& model,
                                 const posterior_options& options) {
  using sampler = detail::posterior_sampler<Demand>;
  sampler::require_options(options);
  const auto record = std::make_shared<detail::sampling_record>(detail::sampling_record{
      detail::study_for_posterior(sampler::who, people, measured, model, options.allow_extrapolation),
      {options.quadrature, options.threads}});
  const auto draws = std::make_shared<detail::draws_record>(detail::draws_record{
      record->data.design, detail::coordinates{*record->data.design}, people.size(), options.chains});
  if (std::optional<detail::fit_outcome> lack = detail::lack_of_data(record->data)) {
    record->status = posterior_status::not_identified;
    record->reason = std::move(lack->reason);
    record->at_fault = std::move(lack->at_fault);
  } else {
    sampler{options, *record, *draws}.run();
  }
  std::string refusal = record->status == posterior_status::converged ? "" : record->message();
  return detail::access::make<joint_posterior>(detail::access::make<posterior_draws>(draws, std::move(refusal)),
                                               record);
}

}  // namespace jointhaz
