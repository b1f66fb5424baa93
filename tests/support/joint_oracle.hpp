// A joint model of several markers and causes, evaluated by brute force and with nothing from the library.
//
// The effects given the visits are normal, by the dense formulas of generalised least squares. The events' factor is
// averaged over that law by a product Gauss-Hermite rule, and time is integrated by Gauss-Legendre rules.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

namespace oracle {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using curve = std::function<double(double)>;
using by_name = std::map<std::string, double, std::less<>>;

struct node {
  double at;
  double weight;
};

/// A rule for [from, to], split at the knots. From 0 it is in the fourth root of t, which smooths a Weibull hazard.
template <unsigned Order = 20>
std::vector<node> time_rule(double from, double to, std::vector<double> knots) {
  using gauss = boost::math::quadrature::gauss<double, Order>;
  static_assert(Order % 2 == 0);
  std::erase_if(knots, [&](double knot) { return knot <= from || knot >= to; });
  if (to > from) knots.push_back(to);
  std::vector<node> nodes;
  for (const double end : knots) {
    const double power = from == 0 ? 4 : 1;
    for (std::size_t k = 0; k < Order; ++k) {
      const double u = (1 + (k % 2 == 0 ? 1 : -1) * gauss::abscissa()[k / 2]) / 2;
      nodes.push_back({from + (end - from) * std::pow(u, power),
                       (end - from) * power * std::pow(u, power - 1) * gauss::weights()[k / 2] / 2});
    }
    from = end;
  }
  return nodes;
}

/// For the mean over a standard normal, by the method of Golub and Welsch.
inline const std::vector<node>& normal_rule(Index order) {
  static std::map<Index, std::vector<node>> known;
  std::vector<node>& nodes = known[order];
  if (!nodes.empty()) return nodes;
  MatrixXd jacobi = MatrixXd::Zero(order, order);
  for (Index k = 1; k < order; ++k) jacobi(k, k - 1) = std::sqrt(static_cast<double>(k));
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solved{jacobi};
  for (Index k = 0; k < order; ++k)
    nodes.push_back({solved.eigenvalues()[k], std::pow(solved.eigenvectors()(0, k), 2)});
  return nodes;
}

struct named_curve {
  std::string name;
  curve at;
};

inline std::vector<named_curve> powers(int degree) {
  std::vector<named_curve> all{{"intercept", [](double) { return 1.0; }},
                               {"time", [](double t) { return t; }},
                               {"time^2", [](double t) { return t * t; }}};
  all.erase(all.begin() + degree + 1, all.end());
  return all;
}

struct marker {
  std::string name;
  std::vector<named_curve> mean = powers(1);
  std::vector<named_curve> random = powers(1);
  std::vector<std::string> covariates{};
  std::vector<std::string> time_interactions{};
};

/// A linear functional of a curve, at a time.
using operation = std::function<double(const curve&, double)>;

inline double value(const curve& m, double t) { return m(t); }

/// Exact for a quadratic.
inline double slope(const curve& m, double t) { return (m(t + 1e-4) - m(t - 1e-4)) / 2e-4; }

/// Simpson's rule on each side of a knot, which is exact for piecewise cubics.
inline operation area(double knot = 0) {
  return [knot](const curve& m, double t) {
    const auto simpson = [&](double a, double b) { return (b - a) * (m(a) + 4 * m((a + b) / 2) + m(b)) / 6; };
    return simpson(0, std::min(t, knot)) + simpson(std::min(t, knot), t);
  };
}

inline operation average(double knot = 0) {
  return [total = area(knot)](const curve& m, double t) { return total(m, t) / t; };
}

inline operation lag(double by) {
  return [by](const curve& m, double t) { return m(std::max(t - by, 0.0)); };
}

struct link {
  std::string marker;
  std::string name = "alpha";
  operation apply = value;
  curve transform{};  // At most one link of a cause has one.
};

/// The log-hazard at a time, given the cause's parameters by their names without the cause's.
using baseline = std::function<double(const std::function<double(const std::string&)>&, double)>;

inline const baseline weibull = [](const auto& p, double t) {
  return p("log_lambda") + p("log_rho") + std::expm1(p("log_rho")) * std::log(t);
};

inline const baseline gompertz = [](const auto& p, double t) { return p("log_lambda") + p("growth") * t; };

inline baseline two_steps(double cut) {
  return [cut](const auto& p, double t) { return p(t < cut ? "log_rate[0]" : "log_rate[1]"); };
}

struct cause {
  std::string name;
  std::vector<link> links;
  baseline log_hazard = weibull;
  std::vector<std::string> covariates{"x", "w"};
};

struct visit {
  double time;
  by_name values;  // Of the markers that were measured.
};

struct person {
  by_name covariates;
  double lower;
  double upper;  // The same, unless the event lies in an interval.
  int cause;     // 0 for right censoring.
  std::vector<visit> visits;
  double entry = 0;
};

/// A measure on the effects: its mass, and the moments of the law that is proportional to it.
struct effects_measure {
  double mass;
  VectorXd mean;
  MatrixXd covariance;
  std::vector<double> cumulative_hazards{};  // Their means, by cause.
};

struct joint_model {
  std::vector<marker> markers;
  std::vector<cause> causes;
  std::vector<double> knots{};  // Wherever a hazard is not smooth, in rising order.
  by_name parameters{};

  [[nodiscard]] MatrixXd effects_covariance() const {
    std::vector<std::string> names;
    for (const marker& one : markers) {
      for (const named_curve& f : one.random) names.push_back(one.name + ":" + f.name);
    }
    MatrixXd d(std::ssize(names), std::ssize(names));
    for (Index i = 0; const std::string& a : names) {
      for (Index j = 0; const std::string& b : names) {
        d(i, j) = a == b ? or_zero("var", a) + or_zero("specific_var", a) : or_zero("cov", a, b) + or_zero("cov", b, a);
        for (const char* k : {"1", "2"}) d(i, j) += or_zero("loading", a, k) * or_zero("loading", b, k);
        ++j;
      }
      ++i;
    }
    return d;
  }

  /// x(t)'beta.
  [[nodiscard]] double mean(const person& who, const marker& of, double t) const {
    const auto beta = [&](const std::string& name) { return parameters.at(of.name + ":beta[" + name + "]"); };
    double sum = 0;
    for (const std::string& name : of.covariates) sum += beta(name) * who.covariates.at(name);
    for (const named_curve& f : of.mean) {
      sum += beta(f.name) * f.at(t);
      for (const std::string& name : of.time_interactions) {
        if (f.name != "intercept") sum += beta(f.name + ":" + name) * who.covariates.at(name) * f.at(t);
      }
    }
    return sum;
  }

  /// z(t) under an operation, with zeros for the effects of the other markers.
  [[nodiscard]] std::vector<double> loadings(const std::string& of, double t, const operation& apply = value) const {
    std::vector<double> row;
    for (const marker& one : markers) {
      for (const named_curve& f : one.random) row.push_back(one.name == of ? apply(f.at, t) : 0);
    }
    return row;
  }

  /// Its mass is the density of the visits.
  [[nodiscard]] effects_measure given_visits(const person& who) const {
    const MatrixXd d = effects_covariance();
    std::vector<std::pair<const visit*, const marker*>> seen;
    for (const visit& one : who.visits) {
      for (const marker& m : markers) {
        if (one.values.contains(m.name)) seen.emplace_back(&one, &m);
      }
    }
    const Index n = std::ssize(seen);
    if (n == 0) return {1, VectorXd::Zero(d.rows()), d};
    MatrixXd z(n, d.rows());
    MatrixXd residual(n, 1);
    MatrixXd errors(n, n);
    for (Index i = 0; const auto& [at, m] : seen) {
      for (Index k = 0; const double x : loadings(m->name, at->time)) z(i, k++) = x;
      residual(i, 0) = at->values.at(m->name) - mean(who, *m, at->time);
      for (Index j = 0; const auto& [other_at, other] : seen) {
        errors(i, j++) = at == other_at ? error_covariance(m->name, other->name) : 0;
      }
      ++i;
    }
    const MatrixXd zd = product(z, d);
    const Eigen::LLT<MatrixXd> v{product(zd, z.transpose()) + errors};
    const MatrixXd solved = v.solve(residual);
    double density = std::exp(-product(residual.transpose(), solved)(0, 0) / 2);
    for (Index i = 0; i < n; ++i) density /= v.matrixLLT()(i, i) * std::sqrt(2 * std::numbers::pi);
    return {density, product(zd.transpose(), solved), d - product(zd.transpose(), v.solve(zd))};
  }

  /// A normal measure times S(t | b), and times the hazard at t of a cause unless that is 0.
  [[nodiscard]] effects_measure times_outcome(const effects_measure& normal, const person& who, double t,
                                              int outcome) const {
    std::vector<hazard_node> nodes;
    for (std::size_t k = 0; k < causes.size(); ++k) {
      for (const node& at : time_rule(0, t, knots)) nodes.push_back(hazard_at(who, k, at));
    }
    if (outcome > 0) nodes.push_back(hazard_at(who, static_cast<std::size_t>(outcome - 1), {t, 0}));
    const MatrixXd axes = standardise(normal, nodes);
    const auto size = static_cast<std::size_t>(axes.cols());
    const std::vector<const std::vector<node>*> rules = rules_for(nodes, size);

    double mass = 0;
    std::vector<double> cumulative(causes.size());
    MatrixXd first = MatrixXd::Zero(axes.cols(), 1);
    MatrixXd second = MatrixXd::Zero(axes.cols(), axes.cols());
    std::vector<double> z(size);
    std::vector<std::size_t> at(size);
    for (std::size_t carry = 0; carry < size;) {
      double weight = 1;
      for (std::size_t d = 0; d < size; ++d) {
        z[d] = (*rules[d])[at[d]].at;
        weight *= (*rules[d])[at[d]].weight;
      }
      for (carry = 0; carry < size && ++at[carry] == rules[carry]->size(); ++carry) at[carry] = 0;
      if (weight < 1e-13) continue;
      std::vector<double> totals(causes.size());
      for (const hazard_node& one : nodes) totals[one.cause] += one.weight * one(z);
      for (const double total : totals) weight *= std::exp(-total);
      if (outcome > 0) weight *= nodes.back()(z);
      mass += weight;
      for (std::size_t k = 0; k < totals.size(); ++k) cumulative[k] += weight * totals[k];
      double* entry = second.data();
      for (std::size_t i = 0; i < size; ++i) {
        first.data()[i] += weight * z[i];
        for (const double other : z) *entry++ += weight * z[i] * other;
      }
    }
    for (double& total : cumulative) total /= mass;
    first /= mass;
    const MatrixXd change =
        second / mass - product(first, first.transpose()) - MatrixXd::Identity(axes.cols(), axes.cols());
    return {normal.mass * mass, normal.mean + product(axes, first),
            normal.covariance + product(product(axes, change), axes.transpose()), cumulative};
  }

  /// For an event that was seen, or right censoring.
  [[nodiscard]] effects_measure posterior(const person& who) const {
    return times_outcome(given_visits(who), who, who.lower, who.cause);
  }

  /// The joint density of the visits and an event of the cause in [from, to].
  [[nodiscard]] double event_within(const person& who, double from, double to, int outcome) const {
    const effects_measure normal = given_visits(who);
    double sum = 0;
    for (const node& t : from > 0 ? time_rule<6>(from, to, knots) : time_rule(from, to, knots)) {
      sum += t.weight * times_outcome(normal, who, t.at, outcome).mass;
    }
    return sum;
  }

  [[nodiscard]] double log_likelihood(const person& who) const {
    const double joint =
        who.upper > who.lower ? event_within(who, who.lower, who.upper, who.cause) : posterior(who).mass;
    const person unseen{who.covariates, who.entry, who.entry, 0, {}};
    return std::log(who.entry > 0 ? joint / posterior(unseen).mass : joint);
  }

 private:
  /// level + slopes'b.
  struct linear_form {
    double level = 0;
    std::vector<double> slopes{};

    double operator()(const std::vector<double>& b) const {
      double sum = level;
      const double* next = b.data();
      for (const double *s = slopes.data(), *end = s + slopes.size(); s != end; ++s) sum += *s * *next++;
      return sum;
    }
  };

  /// exp(straight + alpha transform(curved)).
  struct hazard_node {
    std::size_t cause;
    double weight;
    linear_form straight;
    linear_form curved{};
    double alpha = 0;
    const curve* transform = nullptr;

    double operator()(const std::vector<double>& b) const {
      return std::exp(straight(b) + (transform != nullptr ? alpha * (*transform)(curved(b)) : 0));
    }
  };

  static MatrixXd product(const MatrixXd& a, const MatrixXd& b) {
    if (a.cols() == 0) return MatrixXd::Zero(a.rows(), b.cols());  // Eigen would offset a null pointer.
    return a.lazyProduct(b);
  }

  [[nodiscard]] double or_zero(const std::string& kind, const std::string& a, const std::string& b = {}) const {
    const auto found = parameters.find(kind + "[" + a + (b.empty() ? "" : ",") + b + "]");
    return found == parameters.end() ? 0 : found->second;
  }

  [[nodiscard]] double error_covariance(const std::string& a, const std::string& b) const {
    return parameters.at(a + ":sigma") * parameters.at(b + ":sigma") *
           (a == b ? 1 : or_zero("error_cor", a, b) + or_zero("error_cor", b, a));
  }

  [[nodiscard]] hazard_node hazard_at(const person& who, std::size_t k, node t) const {
    const cause& own = causes[k];
    const auto p = [&](const std::string& name) { return parameters.at(own.name + ":" + name); };
    hazard_node result{k, t.weight, {own.log_hazard(p, t.at), loadings("", t.at)}};
    for (const std::string& name : own.covariates)
      result.straight.level += p("gamma[" + name + "]") * who.covariates.at(name);
    for (const link& one : own.links) {
      const marker& of =
          *std::find_if(markers.begin(), markers.end(), [&](const marker& m) { return m.name == one.marker; });
      const double alpha = p(one.name + "[" + one.marker + "]");
      const linear_form form{one.apply([&](double s) { return mean(who, of, s); }, t.at),
                             loadings(of.name, t.at, one.apply)};
      if (one.transform) {
        result.curved = form;
        result.alpha = alpha;
        result.transform = &one.transform;
        continue;
      }
      result.straight.level += alpha * form.level;
      for (std::size_t j = 0; j < form.slopes.size(); ++j) result.straight.slopes[j] += alpha * form.slopes[j];
    }
    return result;
  }

  /// Rewrites the forms in a standard normal z, where b is its mean, plus axes z, plus a part that no form sees.
  static MatrixXd standardise(const effects_measure& normal, std::vector<hazard_node>& nodes) {
    std::vector<linear_form*> forms;
    for (hazard_node& one : nodes) {
      forms.push_back(&one.straight);
      if (one.transform != nullptr) forms.push_back(&one.curved);
    }
    MatrixXd rows(std::ssize(forms), normal.mean.size());
    for (Index i = 0; const linear_form* form : forms) {
      for (Index j = 0; const double x : form->slopes) rows(i, j++) = x;
      ++i;
    }
    const MatrixXd root = normal.covariance.llt().matrixL();
    const MatrixXd seen = product(rows, root);
    const Eigen::SelfAdjointEigenSolver<MatrixXd> principal{product(seen.transpose(), seen)};
    Index count = 1;
    while (count < root.cols() && principal.eigenvalues()[root.cols() - count - 1] > 1e-10) ++count;
    MatrixXd axes = product(root, principal.eigenvectors().rightCols(count));
    const MatrixXd levels = product(rows, normal.mean);
    const MatrixXd slopes = product(rows, axes);
    for (Index i = 0; linear_form * form : forms) {
      form->level += levels(i, 0);
      form->slopes.clear();
      for (Index d = 0; d < count; ++d) form->slopes.push_back(slopes(i, d));
      ++i;
    }
    return axes;
  }

  /// The further an axis moves a log-hazard, the more nodes it has.
  static std::vector<const std::vector<node>*> rules_for(const std::vector<hazard_node>& nodes, std::size_t size) {
    std::vector<const std::vector<node>*> rules;
    for (std::size_t d = 0; d < size; ++d) {
      double reach = 0;
      for (const hazard_node& one : nodes) {
        reach = std::max(
            {reach, std::abs(one.straight.slopes[d]), one.transform != nullptr ? std::abs(one.curved.slopes[d]) : 0});
      }
      rules.push_back(&normal_rule(4 + static_cast<Index>(20 * reach)));
    }
    return rules;
  }
};

}  // namespace oracle
