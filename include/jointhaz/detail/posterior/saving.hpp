// Saves and loads a posterior: a saved model at its mean, with the draws as one more field.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "jointhaz/detail/inference/saving.hpp"
#include "jointhaz/detail/posterior/records.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline saved_fit saved_fit_of(const draws_record& all) {
  const Index size = all.design->size();
  const Index count = all.values.rows();
  VectorXd mean(size);
  MatrixXd deviations(size, count);
  for (Index k = 0; k < size; ++k) {
    mean[k] = mean_of(column(all.values, k), count);
    for (Index draw = 0; draw < count; ++draw)
      deviations(k, draw) = (all.values(draw, k) - mean[k]) / std::sqrt(static_cast<double>(count - 1));
  }
  VectorXd theta = from_reported(*all.design, mean);
  move_origins(*all.design, all.in, 1, theta);
  saved_fit saved = saved_fit_of(all.known_at(theta), 0);
  saved.covariance = times_transpose(deviations);
  saved.priors = all.priors;
  saved.posterior = {all.chains,
                     {all.names.begin() + size, all.names.end()},
                     {all.thetas.data(), all.thetas.data() + all.thetas.size()}};
  return saved;
}

template <on_demand Demand>
[[nodiscard]] posterior_draws posterior_in_text(std::string_view text, const joint_model& with_functions) {
  saved_fit saved = fields_in_text<Demand>(text, with_functions);
  if (!saved.posterior) refuse_format("the text holds a fit, which load_model reads");
  const saved_posterior own = *std::exchange(saved.posterior, std::nullopt);
  const fitted_model at_mean = fitted_model_of<Demand>(std::move(saved));
  const fitted_record& fit = estimates_of(at_mean);
  const auto all = std::make_shared<draws_record>(draws_record{fit.design, fit.in, fit.subjects, own.chains});
  all->names.insert(all->names.end(), own.scales.begin(), own.scales.end());
  const Index size = std::ssize(all->names);
  const Index length = std::ssize(own.draws) / size / std::max(own.chains, 1);
  if (length < least_chain_length || length * own.chains * size != std::ssize(own.draws))
    refuse_format("posterior.draws has ", own.draws.size(), " numbers, which do not make ", own.chains, " chains");
  all->priors = fit.priors;
  all->thetas = MatrixXd(size, length * own.chains);
  std::copy(own.draws.begin(), own.draws.end(), all->thetas.data());
  all->report();
  return access::make<posterior_draws>(all, std::string{});
}

}  // namespace detail

template <detail::on_demand Demand>
void save(const posterior_draws& posterior, std::ostream& stream) {
  const detail::draws_record& record = detail::draws_of(posterior);
  std::string text;
  try {
    text = detail::sealed(detail::to_json(detail::saved_fit_of(record)));
    static_cast<void>(detail::posterior_in_text<Demand>(text, posterior.model()));  // It must load.
  } catch (const std::logic_error& error) {
    detail::fail<std::invalid_argument>("save", error.what());
  }
  detail::write_saved(text, stream);
}

template <detail::on_demand Demand>
posterior_draws load_posterior(std::istream& stream, const joint_model& with_functions) {
  try {
    return detail::posterior_in_text<Demand>(detail::rest_of(stream), with_functions);
  } catch (const std::logic_error& error) {
    detail::fail<std::invalid_argument>("load_posterior", error.what());
  }
}

}  // namespace jointhaz
