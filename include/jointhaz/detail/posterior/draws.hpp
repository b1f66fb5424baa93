// The definitions of posterior_draws and joint_posterior, with their printed summary and their CSV.
#pragma once

#include <algorithm>
#include <cmath>
#include <ios>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "jointhaz/detail/inference/table_text.hpp"
#include "jointhaz/detail/posterior/records.hpp"

namespace jointhaz {
namespace detail {

[[nodiscard]] inline Index place_in(const draws_record& record, std::string_view name) {
  return require_name("posterior", "the model has", "parameter", std::string{name}, record.names);
}

[[nodiscard]] inline const mixing& mixing_of(const draws_record& record, std::string_view name,
                                             const std::string& refusal) {
  if (record.diagnostics.empty()) fail<fit_error>("posterior", "there are no draws: ", refusal);
  return record.diagnostics[place_in(record, name)];
}

[[nodiscard]] inline std::string summary_text(const posterior_draws& posterior) {
  constexpr std::size_t cell_width = 11;
  constexpr int digits = 4;
  std::size_t width = 0;
  for (const std::string& name : posterior.names()) width = std::max(width, name.size());
  std::string text;
  const auto add_row = [&](const std::string& name, std::initializer_list<std::string> cells) {
    text.append("\n").append(name).append(width - name.size(), ' ');
    for (const std::string& cell : cells) text.append(cell_width - std::min(cell.size(), cell_width - 1), ' ') += cell;
  };
  add_row("", {"Mean", "SD", "2.5%", "Median", "97.5%", "R-hat", "Bulk ESS", "Tail ESS"});
  for (const posterior_summary& row : posterior.summary()) {
    add_row(row.name, {with_digits(row.mean, digits), with_digits(row.sd, digits), with_digits(row.lower, digits),
                       with_digits(row.median, digits), with_digits(row.upper, digits), with_decimals(row.r_hat, 3),
                       with_decimals(row.bulk_ess, 0), with_decimals(row.tail_ess, 0)});
  }
  text += "\n\nPriors\n";
  for (const std::string& line : posterior.priors()) text.append("  ").append(line) += '\n';
  return text;
}

}  // namespace detail

JOINTHAZ_ENGINE const detail::draws_record& posterior_draws::contents() const {
  if (!is_readable()) detail::fail<fit_error>("posterior", "the sampling did not converge: ", refusal_);
  return *record_;
}

JOINTHAZ_ENGINE const std::vector<std::string>& posterior_draws::names() const& { return record_->names; }
JOINTHAZ_ENGINE const joint_model& posterior_draws::model() const& { return record_->design->model; }
JOINTHAZ_ENGINE const std::vector<std::string>& posterior_draws::priors() const& { return record_->priors; }
JOINTHAZ_ENGINE Eigen::Index posterior_draws::size() const { return record_->values.rows(); }
JOINTHAZ_ENGINE int posterior_draws::chains() const { return record_->chains; }
JOINTHAZ_ENGINE const Eigen::MatrixXd& posterior_draws::draws() const& { return contents().values; }

JOINTHAZ_ENGINE Eigen::ArrayXd posterior_draws::draws(std::string_view name) const& {
  Eigen::ArrayXd result(size());
  std::copy_n(detail::column(draws(), detail::place_in(*record_, name)), size(), result.data());
  return result;
}

JOINTHAZ_ENGINE double posterior_draws::mean(std::string_view name) const {
  return detail::mean_of(draws(name).data(), size());
}

JOINTHAZ_ENGINE double posterior_draws::quantile(std::string_view name, double probability) const {
  if (!(probability >= 0 && probability <= 1))
    detail::fail("quantile", "probability must be from 0 to 1, got ", probability);
  return detail::sorted_quantile(detail::sorted_copy(draws(name).data(), size()), probability);
}

JOINTHAZ_ENGINE std::vector<posterior_summary> posterior_draws::summary(double level) const {
  if (!(level > 0 && level < 1)) detail::fail("summary", "level must be between 0 and 1, got ", level);
  std::vector<posterior_summary> rows(names().size());
  for (Eigen::Index k = 0; k < std::ssize(rows); ++k) {
    const detail::list<double> sorted = detail::sorted_copy(detail::column(draws(), k), size());
    const detail::mixing& mixed = record_->diagnostics[k];
    detail::nth(rows, k) = {detail::nth(names(), k),
                            detail::mean_of(detail::column(draws(), k), size()),
                            std::sqrt(detail::variance_of(sorted.data(), size())),
                            detail::sorted_quantile(sorted, (1 - level) / 2),
                            detail::sorted_quantile(sorted, 0.5),
                            detail::sorted_quantile(sorted, (1 + level) / 2),
                            mixed.r_hat,
                            mixed.bulk_ess,
                            mixed.tail_ess};
  }
  return rows;
}

JOINTHAZ_ENGINE double posterior_draws::r_hat(std::string_view name) const {
  return detail::mixing_of(*record_, name, refusal_).r_hat;
}

JOINTHAZ_ENGINE double posterior_draws::bulk_ess(std::string_view name) const {
  return detail::mixing_of(*record_, name, refusal_).bulk_ess;
}

JOINTHAZ_ENGINE double posterior_draws::tail_ess(std::string_view name) const {
  return detail::mixing_of(*record_, name, refusal_).tail_ess;
}

JOINTHAZ_ENGINE fitted_model posterior_draws::at_draw(Eigen::Index draw) const {
  const detail::draws_record& all = contents();
  if (draw < 0 || draw >= size()) detail::fail("at_draw", "draw must be from 0 to ", size() - 1, ", got ", draw);
  return detail::access::make<fitted_model>(
      std::make_shared<const detail::fitted_record>(all.known_at(all.theta(draw))), std::string{});
}

JOINTHAZ_ENGINE posterior_status joint_posterior::status() const { return sampling_->status; }
JOINTHAZ_ENGINE const std::vector<std::string>& joint_posterior::parameters_at_fault() const& {
  return sampling_->at_fault;
}
JOINTHAZ_ENGINE std::string joint_posterior::message() const { return sampling_->message(); }
JOINTHAZ_ENGINE Eigen::Index joint_posterior::divergences() const { return sampling_->divergences; }
JOINTHAZ_ENGINE double joint_posterior::gradients_per_draw() const { return sampling_->gradients_per_draw; }
JOINTHAZ_ENGINE double joint_posterior::integration_error() const { return sampling_->integration_error; }

JOINTHAZ_ENGINE joint_posterior joint_posterior::accept_unconverged() const {
  joint_posterior copy = *this;
  if (size() > 0) copy.refusal_.clear();
  return copy;
}

JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const posterior_draws& posterior) {
  if (!posterior.is_readable()) return stream << "NOT CONVERGED\n";
  return stream << detail::concatenate(posterior.size(), " draws in ", posterior.chains(), " chains\n",
                                       detail::summary_text(posterior));
}

JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const joint_posterior& posterior) {
  const detail::sampling_record& record = detail::access::contents(posterior);
  std::string text =
      detail::concatenate(record.data.design->markers.empty() ? "Posterior of a proportional-hazards model\n"
                                                              : "Posterior of a joint model\n",
                          record.data.people.size(), " subjects, ", record.data.people.events(), " events\n");
  if (posterior.size() > 0) {
    text += detail::concatenate(posterior.size(), " draws in ", posterior.chains(), " chains, by ",
                                record.used_nuts ? "the no-U-turn sampler" : "Hamiltonian rotations", "; ",
                                record.divergences, " divergences; integration error ",
                                detail::with_digits(record.integration_error, 2), " SD\n");
  }
  if (!posterior.converged()) text += "NOT CONVERGED: " + posterior.message() + "\n";
  return stream << (posterior.is_readable() ? text + detail::summary_text(posterior) : text);
}

JOINTHAZ_ENGINE void write_csv(const posterior_draws& posterior, std::ostream& stream) {
  const Eigen::MatrixXd& values = posterior.draws();
  const Eigen::Index length = posterior.size() / posterior.chains();
  std::string line = ".chain,.iteration,.draw";
  for (const std::string& name : posterior.names()) line.append(",") += detail::csv_text(name);
  stream << line << '\n';
  for (Eigen::Index draw = 0; draw < values.rows(); ++draw) {
    line = detail::concatenate(draw / length + 1, ",", draw % length + 1, ",", draw + 1);
    for (Eigen::Index k = 0; k < values.cols(); ++k) line.append(",") += detail::csv_number(values(draw, k));
    stream << line << '\n';
  }
  if (!stream.flush()) detail::fail<std::ios_base::failure>("write_csv", "the stream failed");
}

}  // namespace jointhaz
