// One tiny study under each kind of joint model, in any unit of time and any order of rows, or with awkward cells.
#pragma once

#include <jointhaz/jointhaz.hpp>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "awkward.hpp"

namespace tiny_studies {

using family = jh::marker_family;
using baseline = jh::baseline_family;
using columns = std::map<std::string, std::vector<double>>;

enum class layout : std::uint8_t { times, intervals, weighted_histories, episodes, transitions };

struct example {
  std::string name;
  jh::joint_model model;
  layout form = layout::times;
  std::string values = "real";  // The column that is the marker "a".
};

/// The marker "a" has a random intercept, and both causes have the covariate x and these links.
inline jh::joint_model with(const family& errors, const baseline& first = baseline::weibull(),
                            const std::vector<jh::link>& links = {"a"}) {
  return {.markers = {{.name = "a", .random = jh::polynomial_basis(0), .family = errors}},
          .events = {{.name = "flare", .baseline = first, .covariates = {"x"}, .links = links},
                     {.name = "death", .covariates = {"x"}}}};
}

/// Every time in the models is multiplied by the unit.
inline std::vector<example> examples(double unit = 1) {
  const family normal = family::gaussian();
  const auto bent = [](const auto& t, const auto& p) { return p[0] + exp(-t * exp(p[1])); };
  const auto logistic = [](const auto& y, const auto& eta, const auto& p) {
    return -log1p_exp((y - eta) * exp(-p[0])) - log1p_exp((eta - y) * exp(-p[0])) - p[0];
  };
  const jh::link bounded = jh::transformed("a", [](double m) { return std::tanh(m); }, "tanh");
  std::vector<example> all{
      {"binomial", with(family::binomial("trials"), baseline::weibull(), {jh::expected_value_of("a")}), {}, "count"},
      {"probit", with(family::probit(4)), {}, "count"},
      {"poisson", with(family::poisson("offset")), {}, "count"},
      {"negative binomial", with(family::negative_binomial()), {}, "count"},
      {"ordinal", with(family::ordinal({0, 1, 2})), {}, "count"},
      {"student t", with(family::student_t())},
      {"gamma", with(family::gamma()), {}, "share"},
      {"beta", with(family::beta()), {}, "share"},
      {"detection limit", with(family::detection_limit(0, 1.2))},
      {"combined error", with(family::combined_error())},
      {"own family", with(family::of("logistic", logistic, {{"log_width", 0}}))},
      {"gompertz, slope and area", with(normal, baseline::gompertz(), {jh::slope_of("a"), jh::area_under("a")})},
      {"pieces, lag", with(normal, baseline::piecewise_constant({1.5 * unit}), {jh::lagged("a", 0.5 * unit)})},
      {"spline, average", with(normal, baseline::spline({0.0, 8 * unit}, 2), {jh::time_average("a")})},
      {"log-logistic, transform", with(normal, baseline::log_logistic(), {bounded})},
      {"log-normal, recent area", with(normal, baseline::log_normal(), {jh::recent_area("a", unit)})},
      {"generalised gamma, change", with(normal, baseline::generalised_gamma(), {jh::recent_change("a", unit)})},
      {"royston-parmar, effects",
       with(normal, baseline::royston_parmar({0.5 * unit, 4 * unit}), {jh::random_effects_of("a")})},
      {"intervals", with(normal), layout::intervals}};

  jh::joint_model model = with(normal);
  model.markers[0] = {.name = "a", .curve = jh::nonlinear_curve{bent, {{"level", 0}, {"log_decay", -std::log(unit)}}}};
  all.push_back({"curve", model});

  model = with(normal, baseline::weibull(), {"a", "b"});
  model.markers.push_back({.name = "b"});
  model.events[1].links = {"a"};
  model.correlated_errors = true;
  all.push_back({"two markers", model});

  model = with(normal, baseline::weibull(), {"a", jh::value_of("a").times("x")});
  model.markers[0].covariates = {"offset", "dose"};
  model.events[0].covariates = {"x", "dose", "group"};
  model.events[0].varying_effects = {{"x"}};
  model.events[1].strata = "group";
  all.push_back({"strata, factor, history, weights", model, layout::weighted_histories});

  model = with(normal);
  model.events[0].recurs = model.events[0].frailty = model.events[1].frailty = true;
  all.push_back({"frailty", model, layout::episodes});
  model.events[0].clock = jh::time_scale::gap;
  model.events[0].frailty = model.events[1].frailty = false;
  all.push_back({"gap time", model, layout::episodes});

  model = with(normal);
  model.events = {{.name = "well->ill"}, {.name = "well->dead"}, {.name = "ill->dead", .clock = jh::time_scale::gap}};
  all.push_back({"illness and death", model, layout::transitions});
  return all;
}

class study {
 public:
  explicit study(const example& chosen, double unit = 1) : example_{chosen} {
    if (has_rows()) {
      rows_ = {{"id", {1, 1, 2, 3, 3, 4, 5, 5, 6}},
               {"start", {0, 1, 0, 0, 0.5, 0, 0, 2.5, 0}},
               {"time", {1, 3, 2.5, 0.5, 2, 1.5, 2.5, 4, 3.5}},
               {"cause", {1, 0, 0, 1, 2, 2, 1, chosen.form == layout::episodes ? 1.0 : 2.0, 0}},
               {"x", {1, 1, 0, -0.5, -0.5, 0.5, 0, 0, 1}}};
    }
    for (columns* table : {&rows_, &visits_, &history_}) {
      for (auto& [name, values] : *table) {
        for (double& t : values) t *= name == "start" || name == "time" || name == "upper" ? unit : 1;
      }
    }
  }

  [[nodiscard]] bool has_rows() const { return example_.form >= layout::episodes; }

  /// The same study with every table's rows in another order, and each id i renamed as the text "p<10 - i>".
  [[nodiscard]] study shuffled(draws& draw) const {
    study result = *this;
    result.is_renamed_ = true;
    for (columns* table : {&result.rows_, &result.visits_, &result.history_}) {
      for (std::size_t i = table->at("id").size() - 1; i > 0; --i) {
        const auto other = static_cast<std::size_t>(draw.uniform(0, static_cast<double>(i)));
        for (auto& [name, values] : *table) std::swap(values[i], values[other]);
      }
    }
    return result;
  }

  /// The same study with one awkward cell, which `change` names.
  [[nodiscard]] study spoilt(draws& draw) const {
    study result = *this;
    const std::array cells{std::pair{&result.rows_, "time"},
                           std::pair{&result.rows_, "start"},
                           std::pair{&result.rows_, "x"},
                           std::pair{&result.visits_, "time"},
                           std::pair{&result.visits_, example_.values.c_str()},
                           std::pair{&result.visits_, example_.values == "count" ? "trials" : "b"},
                           std::pair{&result.visits_, "offset"},
                           std::pair{&result.rows_, example_.form == layout::intervals ? "upper" : "weight"},
                           std::pair{&result.history_, "time"},
                           std::pair{&result.history_, "dose"}};
    const std::size_t last = example_.form == layout::weighted_histories ? cells.size() : has_rows() ? 5 : 8;
    const auto [table, name] = draw.among(std::span{cells}.first(last));
    std::vector<double>& values = table->at(name);
    const auto row = static_cast<std::size_t>(draw.uniform(0, static_cast<double>(values.size())));
    values[row] = draw.among(awkward);
    const char* owner = table == &result.rows_ ? "subjects" : table == &result.visits_ ? "visits" : "history";
    result.change = jh::detail::concatenate(owner, " ", name, "[", row, "] = ", values[row]);
    return result;
  }

  [[nodiscard]] jh::subjects people() const { return subjects_of(rows_); }

  /// The first two subjects, whose follow-up ends in censoring.
  [[nodiscard]] jh::subjects patients() const {
    const jh::subjects all = people();
    const jh::identifiers id = ids({1, 2});
    return is_renamed_ ? all.subset({all.row_of(id.text(0)), all.row_of(id.text(1))}) : all.subset({0, 1});
  }

  [[nodiscard]] jh::visits measured() const {
    const columns& v = visits_;
    return jh::visits{ids(v.at("id")), v.at("time"), {v.at(example_.values), v.at("b")}, {"a", "b"}}.with_covariates(
        {v.at("trials"), v.at("offset")}, {"trials", "offset"});
  }

  /// The weighted count of the events whose times are known, each of which has a density.
  [[nodiscard]] double exact_events() const {
    double count = 0;
    for (std::size_t i = 0; i < rows_.at("id").size(); ++i) {
      if (rows_.at("cause")[i] == 0) continue;
      if (example_.form == layout::intervals && rows_.at("upper")[i] > rows_.at("time")[i]) continue;
      count += example_.form == layout::weighted_histories ? rows_.at("weight")[i] : 1;
    }
    return count;
  }

  std::string change;

 private:
  [[nodiscard]] jh::identifiers ids(const std::vector<double>& numbers) const {
    if (!is_renamed_) return numbers;
    std::vector<std::string> texts;
    texts.reserve(numbers.size());
    for (const double id : numbers) texts.push_back(jh::detail::concatenate("p", 10 - id));
    return texts;
  }

  [[nodiscard]] jh::subjects subjects_of(const columns& c) const {
    const jh::identifiers id = ids(c.at("id"));
    const std::vector<std::string> causes{"flare", "death"};
    const jh::covariate_table x{c.at("x")};
    if (example_.form == layout::episodes) {
      return jh::subjects::episodes_by_cause(id, c.at("start"), c.at("time"), c.at("cause"), causes, x, {"x"});
    }
    if (example_.form == layout::transitions) {
      std::vector<std::string> from;
      std::vector<std::string> to;
      for (std::size_t i = 0; i < id.size(); ++i) {
        from.emplace_back(c.at("start")[i] > 0 ? "ill" : "well");
        to.push_back(c.at("cause")[i] == 0 ? from.back() : c.at("cause")[i] == 1 ? "ill" : "dead");
      }
      return jh::subjects::transitions(id, c.at("start"), c.at("time"), from, to, x, {"x"});
    }
    if (example_.form == layout::intervals) {
      return jh::subjects::between_by_cause(id, c.at("time"), c.at("upper"), c.at("cause"), causes, x, {"x"});
    }
    jh::subjects all =
        jh::subjects::by_cause(id, c.at("time"), c.at("cause"), causes, x, {"x"}).with_entry(c.at("start"));
    if (example_.form == layout::times) return all;
    return all.with_factor("group", c.at("group"))
        .with_weights(c.at("weight"))
        .with_covariate("dose", c.at("group"))
        .with_history("dose", ids(history_.at("id")), history_.at("time"), history_.at("dose"));
  }

  example example_;
  bool is_renamed_ = false;
  columns rows_{{"id", {1, 2, 3, 4, 5, 6}},         {"start", {0, 0.5, 0, 0, 0, 0}},
                {"time", {3, 2.5, 2, 1.5, 4, 3.5}}, {"upper", {inf, inf, 2.5, 1.5, 4, 3.5}},
                {"cause", {0, 0, 1, 2, 1, 2}},      {"x", {1, 0, -0.5, 0.5, 0, 1}},
                {"group", {0, 1, 0, 1, 1, 0}},      {"weight", {1, 2, 0.5, 1, 3, 1}}};
  columns visits_{{"id", {1, 1, 1, 2, 2, 3, 3, 4, 5, 5}},
                  {"time", {0, 1, 2.8, 0, 2, 0, 1.2, 0, 0, 3.6}},
                  {"real", {0.4, 0.9, 1.3, -0.3, 0.2, 1.1, 0.7, 0.6, -0.1, 1}},
                  {"count", {0, 1, 2, 1, 0, 2, 2, 1, 0, 1}},
                  {"share", {0.4, 0.6, 0.9, 0.2, 0.3, 0.8, 0.7, 0.5, 0.1, 0.6}},
                  {"b", {1, 0.5, not_a_number, 0.2, 0.6, -0.4, 0.1, 0.8, 0.3, 1.4}},
                  {"trials", {2, 3, 2, 4, 2, 3, 2, 2, 5, 2}},
                  {"offset", {0, 0.3, -0.2, 0, 0.1, 0.4, 0, -0.3, 0, 0.2}}};
  columns history_{{"id", {1, 1, 3, 5}}, {"time", {0.7, 2, 1, 2.2}}, {"dose", {1, 0.5, 1, 0}}};
};

/// An ordinary value of a parameter, which means the same in every unit of time.
inline double ordinary(const std::string& name, double unit) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  constexpr double log_rho = 0.2;
  if (has("log_rho")) return log_rho;
  if (has("log_lambda")) return -2 - std::exp(log_rho) * std::log(unit);
  if (has("log_rate") || has("spline") || has("log_decay")) {
    if (!has("var[") && !has("cov[")) return -1.5 - std::log(unit);
  }
  if (has("log_scale") || has("meanlog") || has(":mu")) return 1.5 + std::log(unit);
  if (has(":df") || has(":size") || has(":shape") || has("precision")) return 4;
  if (has("cut[")) return 1;

  double value = has("cov[") ? 0.05 : has("log_") && !has("var[") ? 0.1 : 0.4;
  for (std::size_t at = name.find("time"); at != std::string::npos; at = name.find("time", at + 1)) {
    value *= std::pow(0.3 / unit, has("var[") ? 2 : 1);
  }
  return has("alpha_slope") ? value * unit : has("alpha_area") || has("growth") ? 0.3 * value / unit : value;
}

inline jh::joint_parameters parameters_of(const example& chosen, double unit = 1) {
  const study data{chosen, unit};
  const jh::marginal_likelihood likelihood{data.people(), data.measured(), chosen.model};
  jh::joint_parameters p{.named = likelihood.to_parameters(Eigen::VectorXd::Ones(likelihood.size())).named};
  for (auto& [name, value] : p.named) value = ordinary(name, unit);
  if (p.named.contains("flare:growth")) p.named["flare:log_lambda"] = -2 - std::log(unit);
  if (chosen.model.events[0].baseline.form() == baseline::distribution::royston_parmar) p.named["flare:spline[1]"] = 1;
  return p;
}

inline bool is_vast(double x) { return std::isfinite(x) && std::abs(x) >= 1e30; }

/// Makes one of the values awkward, and says which. It leaves out vast variances and associations, and degrees of
/// freedom near 0: the integrand is then a step or a spike, which takes many seconds.
inline std::string spoil(draws& draw, jh::joint_parameters& p) {
  auto& [name, value] =
      *std::next(p.named.begin(), static_cast<int>(draw.uniform(0, static_cast<double>(p.named.size()))));
  const bool makes_step = name.starts_with("var[") || name.find("alpha") != std::string::npos;
  do {
    value = draw.among(awkward);
  } while ((makes_step && is_vast(value)) || (name.ends_with(":df") && value > 0 && value < 1));
  return jh::detail::concatenate(name, " = ", value);
}

}  // namespace tiny_studies
