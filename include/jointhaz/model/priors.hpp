// Priors, by the names of the parameters. docs/posterior.md lists the defaults.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "jointhaz/core/access.hpp"
#include "jointhaz/core/linkage.hpp"

namespace jointhaz {

/// On a positive parameter, this and student_t_prior are cut off at 0.
struct normal_prior {
  double mean = 0;
  double sd = 1;
};

struct student_t_prior {
  double degrees_of_freedom = 3;
  double location = 0;
  double scale = 1;
};

/// The half forms are for positive parameters alone: sigma, sd[...], var[...], and a family's size or shape.
struct half_normal_prior {
  double scale = 1;
};

struct half_student_t_prior {
  double degrees_of_freedom = 3;
  double scale = 1;
};

/// det(R)^(shape - 1), for "cor", the correlations of the random effects, or "error_cor", those of the errors.
struct lkj_prior {
  double shape = 1;
};

/// The gammas and alphas that it names, each for one standard deviation of its covariate or link, are N(0, tau^2).
/// They share tau, which is half-Cauchy with this scale. A penalised fit takes tau to be the scale.
struct ridge_prior {
  double scale = 1;
};

/// The same with N(0, tau^2 lambda^2), where each has its own standard half-Cauchy lambda.
struct horseshoe_prior {
  double scale = 1;
};

/// Any smooth log-density, up to a constant. It must be finite wherever the parameter can be, and safe on threads.
struct custom_prior {
  std::function<double(double)> log_density;
  std::string name = "custom";  // As it is printed.
};

using prior = std::variant<normal_prior, student_t_prior, half_normal_prior, half_student_t_prior, lkj_prior,
                           ridge_prior, horseshoe_prior, custom_prior>;

/// In the name a * stands for any text, as in "death:alpha*".
struct named_prior {
  std::string name;
  jointhaz::prior prior;
};

class prior_set;

namespace detail {
class log_prior;
class study;

template <on_demand = void>
[[nodiscard]] std::shared_ptr<const log_prior> penalty_from(const prior_set& priors, const study& data);
}  // namespace detail

/// A parameter has the last prior that names it, or else its default.
class prior_set {
 public:
  prior_set() = default;

  template <detail::on_demand Demand = void>
  prior_set(std::vector<named_prior> given) : given_{std::move(given)}, penalty_{&detail::penalty_from<Demand>} {}

  template <detail::on_demand Demand = void>
  prior_set(std::initializer_list<named_prior> given) : given_{given}, penalty_{&detail::penalty_from<Demand>} {}

  /// The defaults alone. Unlike an empty set, this makes a fit a penalised one.
  template <detail::on_demand Demand = void>
  [[nodiscard]] static prior_set defaults() {
    prior_set result;
    result.penalty_ = &detail::penalty_from<Demand>;
    return result;
  }

  [[nodiscard]] const std::vector<named_prior>& given() const { return given_; }

 private:
  friend struct detail::access;

  /// Null in an empty set. A fit reaches the priors' code only through this, so that other fits do not compile it.
  using penalty_maker = std::shared_ptr<const detail::log_prior> (*)(const prior_set&, const detail::study&);

  [[nodiscard]] penalty_maker contents() const { return penalty_; }

  std::vector<named_prior> given_;
  penalty_maker penalty_ = nullptr;
};

}  // namespace jointhaz
