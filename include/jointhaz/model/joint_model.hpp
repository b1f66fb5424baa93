// What a joint model is made of.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jointhaz/model/baseline_family.hpp"
#include "jointhaz/model/link.hpp"
#include "jointhaz/model/marker_family.hpp"
#include "jointhaz/model/nonlinear_curve.hpp"

namespace jointhaz {

inline constexpr int max_random_effects = 128;
inline constexpr int max_parameters = 5000;

/// The most directions of the effects that are integrated by quadrature. More are sampled. Those that only Gaussian
/// visits see are integrated in closed form, and do not count.
inline constexpr int max_integrated_dimensions = 4;

/// m(t) = x(t)'beta + z(t)'b is the linear predictor of the measurements. By default y = m(t) + N(0, sigma^2).
/// Each basis starts with the constant 1. A B-spline basis has its first function replaced by it, as in R.
struct marker_model {
  std::string name{};
  time_basis mean = detail::monomials<1>();
  time_basis random = detail::monomials<1>();
  std::vector<std::string> covariates{};
  std::vector<std::string> time_interactions{};  // Each multiplies every function of `mean` but the constant.
  marker_family family{};
  std::optional<nonlinear_curve> curve{};  // If it is given, it stands in place of `mean` and `random`.
};

/// Some covariates by name, or all that the subjects have.
struct covariate_choice {
  std::vector<std::string> names;
  bool takes_all = false;

  covariate_choice() = default;
  covariate_choice(std::initializer_list<std::string> chosen) : names{chosen} {}
  covariate_choice(std::vector<std::string> chosen) : names{std::move(chosen)} {}

  [[nodiscard]] static covariate_choice all() {
    covariate_choice choice;
    choice.takes_all = true;
    return choice;
  }
};

/// A covariate whose log hazard ratio changes with time. It multiplies every one of the functions but the constant.
struct varying_effect {
  std::string covariate;
  time_basis functions = detail::monomials<1>();
};

/// What a baseline is a function of.
enum class time_scale : std::uint8_t {
  calendar,  // The time since the study's origin.
  gap,       // The time since the subject's last event.
};

/// One cause's hazard: h(t | b) = h0(t) exp(gamma'x + the sum of alpha times each link).
struct event_model {
  std::string name{};
  baseline_family baseline = baseline_family::weibull();
  covariate_choice covariates = covariate_choice::all();
  std::vector<link> links{link::value};
  std::string strata{};  // A covariate, each of whose values has its own baseline.
  /// Whether the hazard has the subject's log-normal frailty. The first such cause that recurs, or else the first, has
  /// the frailty itself, and each other has a power of it.
  bool frailty = false;
  std::vector<varying_effect> varying_effects{};
  time_scale clock = time_scale::calendar;
  bool recurs = false;  // Whether follow-up goes on after it. Start-stop rows that show this imply it.
  std::string from{};   // The states of a transition. The data imply them too.
  std::string to{};
};

/// The levels of a factor, of which the first is the reference.
struct factor_levels {
  std::string covariate;
  std::vector<std::string> levels;
};

/// The form of D, the covariance of all the markers' random effects together.
class covariance_structure {
 public:
  enum class type : std::uint8_t { unstructured, independent_markers, diagonal, low_rank };

  [[nodiscard]] static covariance_structure unstructured() { return {type::unstructured, 0}; }

  /// Unstructured within each marker, and 0 between markers.
  [[nodiscard]] static covariance_structure independent_markers() { return {type::independent_markers, 0}; }

  [[nodiscard]] static covariance_structure diagonal() { return {type::diagonal, 0}; }

  /// L L' plus a diagonal, where L has `rank` columns of loadings.
  [[nodiscard]] static covariance_structure low_rank(int rank) {
    if (rank < 1) detail::fail("covariance_structure::low_rank", "rank must be at least 1, got ", rank);
    return {type::low_rank, rank};
  }

  [[nodiscard]] type kind() const { return kind_; }
  [[nodiscard]] int rank() const { return rank_; }

 private:
  covariance_structure(type kind, int rank) : kind_{kind}, rank_{rank} {}

  type kind_;
  int rank_;
};

/// By default every marker is a straight line with a random intercept and slope, and every cause has a Weibull
/// baseline, every covariate, and the current value of every marker.
struct joint_model {
  marker_model marker{};                // The form of every marker of the visits,
  event_model event{};                  // and of every cause,
  std::vector<marker_model> markers{};  // unless these list them by name. A marker that is left out is not used,
  std::vector<event_model> events{};    // and a cause that is left out takes the form of `event`.
  covariance_structure covariance = covariance_structure::unstructured();
  bool correlated_errors = false;  // Whether the errors of markers in one row of the visits are correlated.

  bool has_markers = true;  // False for a model of the events alone.

  /// The time from which survival is counted: the random effects are normal among those who are event-free then.
  /// A fit defaults it to the earliest entry. With parameters that are given by hand it defaults to 0.
  std::optional<double> risk_origin{};

  // A fit fills these in from its data, so that its model means the same with any other.
  std::vector<factor_levels> factors{};
  std::vector<factor_levels> strata_levels{};
  std::vector<std::string> changing_covariates{};  // Those that have a history.
  std::vector<std::string> visit_covariates{};
  /// The states in which the subjects of a multi-state model start. If it is empty, the one that the first cause
  /// leaves.
  std::vector<std::string> initial_states{};
};

}  // namespace jointhaz
