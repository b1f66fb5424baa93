// A fit as a printed table.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <locale>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "jointhaz/detail/inference/estimate_table.hpp"

namespace jointhaz {
namespace detail {

class fit_report {
 public:
  fit_report(const joint_fit& fit, const std::locale& locale)
      : fit_{fit}, data_{access::contents(fit).data}, design_{*data_.design} {
    out_.imbue(locale);
    for (const std::string& name : design_.names) width_ = std::max(width_, static_cast<int>(name.size()) + 2);
    print_counts();
    print_all_knots();
    if (!fit.converged()) out_ << "\nNOT CONVERGED: " << fit.message();
    if (!fit.is_readable()) {
      out_ << '\n';
      return;
    }
    out_ << "\nLog-likelihood " << local(with_decimals(fit.log_likelihood(), 3)) << ", AIC "
         << local(with_decimals(fit.aic(), 3)) << ", BIC " << local(with_decimals(fit.bic(), 3)) << '\n';
    print_integration_error();
    print_smoothness();
    print_kind_of_errors();
    table_ = tabulate_estimates(fit);
    print_rows("Event", [](role part) { return part != role::beta && !is_variation(part); });
    print_rows("Marker", [](role part) { return part == role::beta; });
    print_rows("Variation", is_variation);
    if (access::contents(fit).has_priors) out_ << "\nPriors\n";
    for (const std::string& line : estimates_of(fit).priors) out_ << "  " << line << '\n';
  }

  [[nodiscard]] std::string text() const { return out_.str(); }

 private:
  static constexpr int digits = 4;
  static constexpr int number_width = 12;
  static constexpr int z_width = 8;
  static constexpr int p_width = 9;
  static constexpr int ratio_width = 14;

  /// A number's text, with the stream's decimal mark.
  [[nodiscard]] std::string local(std::string number) const {
    std::replace(number.begin(), number.end(), '.', std::use_facet<std::numpunct<char>>(out_.getloc()).decimal_point());
    return number;
  }

  void print_counts() {
    const subjects& people = data_.people;
    out_ << (design_.markers.empty() ? "Proportional-hazards model" : "Joint model") << ", fitted by "
         << (is_penalised() || access::contents(fit_).has_priors ? "penalised" : "maximum") << " likelihood\n"
         << people.size() << " subjects, " << people.events() << " events";
    if (!design_.markers.empty()) out_ << ", " << data_.measured.size() << " visits";
    if (fit_.converged()) out_ << "; converged in " << fit_.iterations() << " iterations";
    for (const std::string& cause : people.cause_names()) {
      if (!cause.empty()) out_ << "\n  " << cause << ": " << people.events(cause) << " events";
    }
    for (Index k = 0; k < design_.markers.size(); ++k) {
      const marker_model& own = design_.markers[k].model;
      const bool is_gaussian = own.family.kind() == family_type::gaussian;
      if (own.name.empty() && is_gaussian) continue;
      out_ << "\n  " << (own.name.empty() ? "marker" : own.name) << ": " << data_.value_counts[k] << " values used, "
           << data_.columns[k].size - data_.value_counts[k] << " missing";
      if (!is_gaussian) out_ << "; " << family_name(own.family);
    }
  }

  [[nodiscard]] bool is_penalised() const {
    return std::any_of(design_.causes.begin(), design_.causes.end(),
                       [](const cause_design& cause) { return cause.model.baseline.is_penalised(); });
  }

  void print_all_knots() {
    const joint_model& model = design_.model;
    for (const event_model& cause : model.events.empty() ? std::vector{model.event} : model.events) {
      if (const auto& functions = cause.baseline.functions()) print_knots(cause.name, "baseline", *functions);
      print_times("Knots", cause.name, "baseline", cause.baseline.knots());
      for (const varying_effect& one : cause.varying_effects) {
        print_knots(cause.name, "effect gamma[" + one.covariate + "]", one.functions);
      }
      for (const link& one : cause.links) {
        if (const auto& functions = one.time_functions())
          print_knots(cause.name, "effect " + association_name(one), *functions);
      }
    }
    for (const marker_design& marker : design_.markers) {
      print_knots(marker.model.name, "mean", marker.model.mean);
      print_knots(marker.model.name, "random effects", marker.model.random);
    }
  }

  /// The first piece of a spline lies before its first knot, and that of a step function before its first cut.
  void print_knots(const std::string& owner, const std::string& part, const basis<>& functions) {
    std::vector<double> times;
    for (std::size_t k = 1; k < functions.pieces(); ++k) times.push_back(functions.start(k));
    print_times(functions.order() == 1 ? "Cuts" : "Knots", owner, part, times);
  }

  void print_times(const char* kind, const std::string& owner, const std::string& part,
                   const std::vector<double>& times) {
    if (times.empty()) return;
    out_ << '\n' << kind << " of " << (owner.empty() ? "the" : owner + "'s") << ' ' << part << ':';
    for (std::size_t k = 0; k < times.size(); ++k) out_ << (k > 0 ? ", " : " ") << times[k];
  }

  void print_integration_error() {
    const auto* sampled = std::get_if<quasi_monte_carlo>(&fit_.quadrature());
    if (sampled == nullptr || design_.shape.dimensions == 0) return;
    const integration_error error = fit_.integration_error();
    out_ << "Sampled in " << design_.shape.dimensions << " dimensions at " << sampled->nodes
         << " nodes; integration error " << local(with_digits(error.log_likelihood, 2)) << " in the log-likelihood, "
         << local(with_digits(error.estimates, 2)) << " standard errors in the estimates\n";
    if (!(error.estimates < integration_error::target))
      out_ << "IMPRECISE: that is above the target of " << integration_error::target << " standard errors\n";
  }

  void print_smoothness() {
    if (fit_.smoothness().empty()) return;
    out_ << "Penalised baseline: " << local(with_decimals(fit_.effective_parameters(), 2))
         << " effective parameters of " << design_.size() << "; smoothness";
    for (const double weight : fit_.smoothness()) out_ << ' ' << local(with_digits(weight, digits));
    out_ << '\n';
  }

  void print_kind_of_errors() {
    if (!fit_.is_robust()) return;
    out_ << "Robust (sandwich) standard errors, by ";
    if (fit_.clusters() == data_.people.size()) {
      out_ << "subject\n";
    } else {
      out_ << fit_.clusters() << " clusters\n";
    }
  }

  void print_rows(const char* title, bool (*belongs)(role)) {
    bool has_header = false;
    for (Index k = 0; k < design_.size(); ++k) {
      const role part = design_.parameters[k].part;
      if (!belongs(part)) continue;
      if (!has_header) print_header(title, !is_variation(part), belongs(role::gamma));
      has_header = true;
      print_row(nth(table_.rows, k), is_log_hazard_ratio(part));
    }
  }

  void print_header(const char* title, bool are_tested, bool has_ratios) {
    out_ << '\n'
         << std::left << std::setw(width_) << title << std::right << std::setw(number_width) << "Estimate"
         << std::setw(number_width) << "Std. error" << std::setw(2 * number_width) << interval_heading(table_.level);
    if (are_tested) out_ << std::setw(z_width) << "z" << std::setw(p_width) << "p";
    if (has_ratios) out_ << std::setw(ratio_width) << "Hazard ratio";
    out_ << '\n';
  }

  void print_row(const estimate_row& row, bool has_ratio) {
    out_ << "  " << std::left << std::setw(width_ - 2) << row.name << std::right;
    for (const double x : {row.estimate, row.standard_error, row.lower, row.upper}) {
      out_ << std::setw(number_width) << local(with_digits(x, digits));
    }
    if (row.z && row.p_value)
      out_ << std::setw(z_width) << local(z_text(*row.z)) << std::setw(p_width) << local(p_text(*row.p_value));
    if (has_ratio) out_ << std::setw(ratio_width) << local(with_digits(std::exp(row.estimate), digits));
    out_ << '\n';
  }

  const joint_fit& fit_;
  const study& data_;
  const joint_design& design_;
  estimate_table table_;
  int width_ = 18;
  std::ostringstream out_;  // Leaves the caller's formatting alone.
};

}  // namespace detail

JOINTHAZ_ENGINE std::ostream& operator<<(std::ostream& stream, const joint_fit& fit) {
  return stream << detail::fit_report{fit, stream.getloc()}.text();
}

}  // namespace jointhaz
