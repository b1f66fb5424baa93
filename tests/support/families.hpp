// Every family of measurements, with its density written out again, and values that it allows.
#pragma once

#include "direct.hpp"

namespace families {

using namespace direct;
using family = jh::marker_family;

// Three visits, with what the families may need to know of each.
inline constexpr std::array<double, 3> visit_times{0.0, 1.0, 1.4};
inline const std::array trials{4.0, 7.0, 2.0};
inline const std::array log_days{0.3, -0.5, 1.0};
inline const std::array floors{0.1, not_a_number, 0.4};

struct example {
  std::string name;
  family chosen;
  by_name parameters;
  std::array<double, 3> values;
  std::function<double(double y, double eta, std::size_t visit)> density;
};

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }
inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

inline double binomial(double y, double n, double p) {
  return std::tgamma(n + 1) / std::tgamma(y + 1) / std::tgamma(n - y + 1) * std::pow(p, y) * std::pow(1 - p, n - y);
}

inline double poisson(double y, double mean) { return std::pow(mean, y) * std::exp(-mean) / std::tgamma(y + 1); }

inline double student(double z, double df) {
  return std::tgamma((df + 1) / 2) / std::tgamma(df / 2) / std::sqrt(df * std::numbers::pi) *
         std::pow(1 + z * z / df, -(df + 1) / 2);
}

/// Of the levels 1, 2, 4 and 5, with the cuts 0, 0.8 and 2.1.
inline double ordinal(double y, double eta) {
  const auto exceeds = [&](double level) {
    return level < 1 ? 1 : level >= 5 ? 0 : logistic(eta - (level < 2 ? 0 : level < 4 ? 0.8 : 2.1));
  };
  return exceeds(y - 0.5) - exceeds(y);
}

/// A family of the user's: the Weibull with the scale exp(eta).
inline family own_weibull(double log_shape = 0) {
  const auto log_density = [](auto y, auto eta, auto p) {
    const auto power = exp(p[0]) * (log(y) - eta);
    return p[0] - log(y) + power - exp(power);
  };
  return family::of("Weibull", log_density, {{"log_shape", log_shape}}, family::support::positive);
}

/// Another, which branches: Poisson counts with extra zeros.
inline family own_inflated() {
  const auto log_density = [](auto y, auto eta, auto p) {
    if (y == 0) return log(exp(p[0]) + exp(-exp(eta))) - log1p_exp(p[0]);
    return y * eta - exp(eta) - lgamma(y + 1) - log1p_exp(p[0]);
  };
  return family::of("inflated", log_density, {{"log_odds", -1}}, family::support::counts);
}

inline std::vector<example> examples() {
  using std::size_t;
  return {
      {"logit",
       family::bernoulli(),
       {},
       {0, 1, 1},
       [](double y, double eta, size_t) { return binomial(y, 1, logistic(eta)); }},
      {"probit",
       family::probit(),
       {},
       {1, 0, 1},
       [](double y, double eta, size_t) { return binomial(y, 1, normal_cdf(eta)); }},
      {"binomial",
       family::binomial("trials"),
       {},
       {1, 7, 0},
       [](double y, double eta, size_t j) { return y > trials[j] ? 0 : binomial(y, trials[j], logistic(eta)); }},
      {"probit of 5",
       family::probit(5),
       {},
       {1, 5, 3},
       [](double y, double eta, size_t) { return y > 5 ? 0 : binomial(y, 5, normal_cdf(eta)); }},
      {"poisson",
       family::poisson("log_days"),
       {},
       {2, 0, 6},
       [](double y, double eta, size_t j) { return poisson(y, std::exp(eta + log_days[j])); }},
      {"negative binomial",
       family::negative_binomial("log_days"),
       {{"size", 2.5}},
       {2, 0, 6},
       [](double y, double eta, size_t j) {
         const double p = 2.5 / (2.5 + std::exp(eta + log_days[j]));
         return std::tgamma(y + 2.5) / std::tgamma(2.5) / std::tgamma(y + 1) * std::pow(p, 2.5) * std::pow(1 - p, y);
       }},
      {"ordinal",
       family::ordinal({1, 2, 4, 5}),
       {{"cut[2|4]", 0.8}, {"cut[4|5]", 2.1}},
       {1, 4, 5},
       [](double y, double eta, size_t) { return ordinal(y, eta); }},
      {"t",
       family::student_t(),
       {{"sigma", 0.8}, {"df", 4.5}},
       {0.2, 2.9, 0.5},
       [](double y, double eta, size_t) { return student((y - eta) / 0.8, 4.5) / 0.8; }},
      {"t on 3",
       family::student_t(3),
       {{"sigma", 0.8}},
       {0.2, -1.9, 0.5},
       [](double y, double eta, size_t) { return student((y - eta) / 0.8, 3) / 0.8; }},
      {"gamma",
       family::gamma(),
       {{"shape", 2.2}},
       {0.7, 2.9, 1.5},
       [](double y, double eta, size_t) {
         const double rate = 2.2 / std::exp(eta);
         return rate * std::pow(rate * y, 1.2) * std::exp(-rate * y) / std::tgamma(2.2);
       }},
      {"beta",
       family::beta(),
       {{"precision", 6}},
       {0.3, 0.9, 0.55},
       [](double y, double eta, size_t) {
         const double a = 6 * logistic(eta);
         return std::pow(y, a - 1) * std::pow(1 - y, 5 - a) * std::tgamma(6) / std::tgamma(a) / std::tgamma(6 - a);
       }},
      {"limits",
       family::detection_limit("floor", 1.2),
       {{"sigma", 0.6}},
       {-0.3, 0.05, 1.2},
       [](double y, double eta, size_t j) {
         if (y <= floors[j]) return normal_cdf((floors[j] - eta) / 0.6);
         return y >= 1.2 ? normal_cdf((eta - 1.2) / 0.6) : std::exp(log_normal(y, eta, 0.6));
       }},
      {"own Weibull",
       own_weibull(),
       {{"log_shape", std::log(1.5)}},
       {0.7, 2.9, 1.5},
       [](double y, double eta, size_t) {
         const double power = std::pow(y / std::exp(eta), 1.5);
         return 1.5 / y * power * std::exp(-power);
       }},
      {"own inflated",
       own_inflated(),
       {{"log_odds", std::log(0.25)}},
       {2, 0, 4},
       [](double y, double eta, size_t) { return (y == 0 ? 0.2 : 0) + 0.8 * poisson(y, std::exp(eta)); }},
  };
}

inline example example_of(const std::string& name) {
  const std::vector<example> all = examples();
  return *std::find_if(all.begin(), all.end(), [&](const example& one) { return one.name == name; });
}

/// eta = 0.3 + b + 0.2 t, where b has this variance.
inline jh::joint_model model_of(const family& chosen) {
  return {.marker = {.random = jh::polynomial_basis(0), .family = chosen}};
}

inline by_name parameters_of(const example& one, double variance = 0.5) {
  by_name all = one.parameters;
  all.insert({{"beta[intercept]", 0.3},
              {"beta[time]", 0.2},
              {"var[intercept]", variance},
              {"log_lambda", -2},
              {"log_rho", 0.2},
              {"alpha", 0.4}});
  return all;
}

inline jh::visits with_settings(const jh::visits& seen, const Eigen::ArrayXd& times) {
  std::vector<Eigen::ArrayXd> columns(3, times);
  for (Index i = 0; i < times.size(); ++i) {
    const auto j = static_cast<std::size_t>(std::ceil(times[i]));
    columns[0][i] = trials[j];
    columns[1][i] = log_days[j];
    columns[2][i] = floors[j];
  }
  return seen.with_covariates(columns, {"trials", "log_days", "floor"});
}

inline jh::simulated_study simulated(const example& one, Index size, std::uint64_t seed, double variance = 0.5) {
  jh::study_design plan{size, {visit_times.begin(), visit_times.end()}, 5};
  for (const auto& [name, values] : {std::pair{"trials", trials}, {"log_days", log_days}, {"floor", floors}}) {
    plan.visit_covariates.push_back({name, [own = values](Index, double t, std::mt19937_64&) {
                                       return own[static_cast<std::size_t>(std::ceil(t))];
                                     }});
  }
  return jh::simulate_study(model_of(one.chosen), {.named = parameters_of(one, variance)}, plan, seed);
}

}  // namespace families
