// A joint model with every choice resolved: its markers, its causes, and where each parameter sits and acts.
//
// A subject's markers have coefficients a = mean + b on their bases, and each cause's log-hazard has predictors c,
// which are linear in a. docs/derivations.md defines these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/formula/curve_formula.hpp"
#include "jointhaz/detail/marginal/integrand.hpp"
#include "jointhaz/model/joint_model.hpp"

namespace jointhaz::detail {

inline constexpr Index none = -1;

/// A run of indexes.
struct index_range {
  Index first = 0;
  Index size = 0;

  [[nodiscard]] Index end() const { return first + size; }
  [[nodiscard]] bool holds(Index k) const { return k >= first && k < end(); }
};

/// One column of a design matrix: a product of numbers and of indicators of levels.
struct covariate_column {
  struct part {
    std::string covariate;
    std::string level;  // Empty for a number.
  };

  std::string name;  // As in stage=3:drug.
  list<part> parts{};
  bool changes = false;      // Some part has a history.
  bool is_of_visit = false;  // Some part is a covariate of the visits.
  bool is_centred = false;   // A fit may move its origin, since a constant takes that up.
};

/// A function in a marker's mean that is not the same for all: a column that varies, times one of the mean's functions.
struct varying_function {
  covariate_column column;
  Index function;
};

/// A nonlinear marker is a linear one whose only function is the constant, plus a formula of further coefficients.
struct curve_design {
  Index first;            // Of the formula's inputs, among the marker's coefficients. They come last.
  list<Index> means{};    // The coefficient that each of the curve's parameters has its mean in,
  list<Index> effects{};  // and its random effect, or `none`.
  std::optional<curve_formula> formula{};
};

struct marker_design {
  marker_model model;                // Each of its bases starts with the constant 1.
  basis<> functions;                 // The mean's, then the random ones that are not among them.
  list<varying_function> varying{};  // Their coefficients follow those of `functions`.
  index_range coefficients{};
  index_range effects{};
  index_range parameters{};  // beta, then the family's.
  Index sigma = none;        // The parameter that is log sigma, if the family has one.
  index_range predictors{};  // Unless it is absorbed: its coefficients, then the family's parameters.

  std::optional<curve_design> curve{};

  /// Whether its visits are Gaussian in its coefficients, and so are integrated in closed form.
  [[nodiscard]] bool is_absorbed() const { return model.family.kind() == marker_family::type::gaussian && !curve; }

  /// Whether its visits' density is quadratic in its constant coefficient, which is then a level.
  [[nodiscard]] bool has_level() const { return curve && model.family.kind() == marker_family::type::gaussian; }
};

/// A link that is not a piecewise polynomial: w(t) transform(x(t)), where x is a combination of `functions`, perhaps
/// over t. Its predictors are the coefficients of w on `weights`, which is usually alpha alone, and then those of x.
struct curved_link {
  std::string name;
  std::function<double(double)> transform;  // Null for none.
  basis<> weights;
  basis<> functions;
  bool is_over_time;
  std::optional<curve_formula> formula{};  // It adds to x, and its inputs are the last predictors.
  Index first_predictor = 0;               // Within its cause.

  [[nodiscard]] Index first_of_argument() const { return first_predictor + std::ssize(weights); }
  [[nodiscard]] Index first_of_formula() const { return first_of_argument() + std::ssize(functions); }
  [[nodiscard]] Index end() const { return first_of_formula() + (formula ? formula->size() : 0); }
};

/// A predictor whose function of time is the subject's own: outer(t) after(t) steps[inner function](t), where `inner`
/// and `outer` are columns with a history. What is absent is 1.
struct own_predictor {
  /// What it adds to.
  enum class target : std::uint8_t { log_hazard, baseline, shape, curved_weight, curved_argument, formula_input };

  target adds_to;
  basis<> function;
  std::optional<covariate_column> outer{};
  std::optional<covariate_column> inner{};
  link steps = link::value;
  basis<> after = monomials<0>();
  Index curved = none;  // Which curved link, or which shape.
};

/// A cause's predictors are the coefficients of `functions`, of which the first is the constant 1 and so the level;
/// then those of its curved links; then its shapes, which are log rho or the parameters of a baseline of the user's;
/// then its own predictors.
struct cause_design {
  event_model model;       // With its covariates listed, and a marker's name in every link.
  basis<> link_functions;  // The first of `functions`. The rest are those of a baseline with knots or in gap time.
  basis<> functions;
  list<curved_link> curved_links{};
  list<own_predictor> own{};
  list<covariate_column> strata{};  // The indicator of each. Empty if there is only one baseline.
  index_range predictors{};
  index_range parameters{};  // Each stratum's baseline, gamma, then alpha.
  Index baseline_size = 0;   // Of all strata together.
  /// Adding 1 to these of a baseline's parameters adds 1 to its log-hazard. There may be none.
  index_range levels{0, 1};

  [[nodiscard]] bool has_power() const { return model.baseline.kind() == baseline_family::type::weibull; }
  [[nodiscard]] bool has_knots() const { return functions.size() > link_functions.size(); }
  [[nodiscard]] bool is_custom() const { return model.baseline.kind() == baseline_family::type::custom; }
  /// Whether log h is linear in the predictors, apart from log rho.
  [[nodiscard]] bool is_linear() const { return curved_links.empty() && !is_custom(); }
  [[nodiscard]] Index shapes() const { return has_power() ? 1 : std::ssize(model.baseline.parameters()); }
  [[nodiscard]] Index first_shape() const { return predictors.size - own.size() - shapes(); }
  [[nodiscard]] Index baselines() const { return std::max<Index>(strata.size(), 1); }
  [[nodiscard]] Index first_of_baseline(Index stratum) const {
    return parameters.first + stratum * (baseline_size / baselines());
  }
  [[nodiscard]] bool is_transition() const { return !model.from.empty(); }
};

/// One association's share of one predictor: alpha times a combination of a marker's coefficients.
struct linked_predictor {
  struct entry {
    Index coefficient;
    double weight;
  };

  Index association;  // `none` where it is 1: for a frailty, and within a curved link.
  Index predictor;
  list<entry> entries{};
  double constant = 0;          // For a covariate's effect that varies in time, which multiplies no marker.
  Index centred_marker = none;  // If the link of a constant is that constant, the marker whose origin is taken off.
};

/// A free entry of U, where b = U u and u ~ N(0, I).
struct factor_entry {
  Index effect;
  Index column;

  friend bool operator==(const factor_entry&, const factor_entry&) = default;
};

/// Any positive parameter of a family counts as a log_sigma, and is reported as its exponential.
enum class role : std::uint8_t { baseline, gamma, alpha, beta, log_sigma, family, error_correlation, factor };

/// A subject's data see the parameters only through these local values. Each parameter adds to one of them, either
/// itself or times a covariate.
enum class local_kind : std::uint8_t { predictor, coefficient, association, error, factor };

struct parameter {
  std::string name;   // Of its estimate: sigma and D stand where log sigma and U do.
  std::string label;  // What tells it from the others of its role, in joint_parameters.
  role part;
  local_kind kind;
  Index index;  // Among the local values of that kind.
  Index covariate = none;
  std::string term{};   // The covariate, factor, interaction or link that it belongs to, as in death:gamma[stage].
  Index marker = none;  // The marker that an association is with.
};

struct joint_design {
  joint_model model;                             // As fit.model() gives it: nothing is left to the data.
  bool lists_covariates = false;                 // Whether the model as given did.
  list<covariate_column> covariates;             // The columns that are fixed for each subject.
  std::vector<std::string> unlisted_covariates;  // Those that some hazard has only because it takes all by default.
  list<marker_design> markers;
  list<cause_design> causes;

  list<parameter> parameters;
  std::vector<std::string> names;
  index_range error_correlations;  // Of the parameters.
  index_range factor;

  Index coefficients = 0;
  Index associations = 0;
  list<linked_predictor> links;
  list<std::array<Index, 2>> given_coefficients;  // A coefficient that is just a covariate, and that covariate.
  std::vector<std::string> effect_names;
  list<Index> effect_coefficients;    // The coefficient that each effect adds to.
  list<index_range> effect_groups;    // Effects are correlated within a group, and between groups through the loadings.
  list<factor_entry> factor_entries;  // U is upper triangular within each group, and the loadings follow.
  integrand_shape shape;
  /// If there is a dimension for each effect, how many of the first effects move levels alone.
  Index leading_level_effects = 0;

  [[nodiscard]] Index size() const { return parameters.size(); }
  [[nodiscard]] Index effects() const { return effect_coefficients.size(); }
  [[nodiscard]] Index normals() const { return effects() + model.covariance.rank(); }  // The length of u.
  [[nodiscard]] Index marker_coefficients() const { return markers.empty() ? 0 : markers.back().coefficients.end(); }
  [[nodiscard]] bool has_frailty() const { return coefficients > marker_coefficients(); }  // It is the last effect.
  [[nodiscard]] Index predictors() const { return shape.predictors; }
  [[nodiscard]] double get_risk_origin() const { return *model.risk_origin; }
  [[nodiscard]] Index error_parameters() const { return markers.size() + error_correlations.size; }

  /// Whether joint_parameters can hold it in its fields.
  [[nodiscard]] bool is_simple() const {
    return (markers.empty() || (markers.size() == 1 && markers[0].is_absorbed())) && causes.size() == 1 &&
           !has_frailty() && model.covariance.rank() == 0;
  }

  /// The place of a local value among all of them.
  [[nodiscard]] Index local(local_kind kind, Index index) const {
    if (kind > local_kind::predictor) index += predictors();
    if (kind > local_kind::coefficient) index += coefficients;
    if (kind > local_kind::association) index += associations;
    return kind > local_kind::error ? index + error_parameters() : index;
  }
  [[nodiscard]] Index local(const parameter& one) const { return local(one.kind, one.index); }
  [[nodiscard]] Index locals() const { return local(local_kind::factor, factor.size); }
};

}  // namespace jointhaz::detail
