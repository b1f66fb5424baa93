// Conditional contributions of every baseline, marker, link and kind of observation: alone and in cohorts.

#include <string>
#include <vector>

#include "peers.hpp"

namespace bench {
namespace {

/// A population, its cohort model, and the single models of its first subjects.
template <class Make>
struct prepared {
  population people;
  std::invoke_result_t<Make, const population&> model;
  std::vector<decltype(model.subject(0))> alone;

  prepared(const scenario& s, Index size, Index terms, const Make& make) : people{s, size, terms}, model{make(people)} {
    for (Index i = 0; i < std::min(size, sample); ++i) alone.push_back(model.subject(i));
  }

  template <class Got>
  [[nodiscard]] double error(const Got& got) const {
    return worst_error(
        std::ssize(alone), got, [&](std::size_t i) { return reference_contribution(alone[i], people.seen[i]); }, 1);
  }
};

template <class Make>
struct row {
  std::string name;
  scenario setting;
  Make make;
  Index terms = 0;

  [[nodiscard]] auto prepare(Index size) const {
    return std::make_shared<const prepared<Make>>(setting, size, terms, make);
  }

  /// contender(prepared) gives the function from a subject's index to their log-contribution.
  template <class Contender>
  const row& singly(const std::string& who, Contender contender) const {
    cell(name, 1, who, [*this, contender] {
      const auto p = prepare(sample);
      const auto each = contender(*p);
      return one_by_one(sample, [p, each](std::size_t i) { return each(i); }, p->error(each));
    });
    return *this;
  }

  const row& library() const {
    singly(ours, [](const auto& p) {
      return [&p](std::size_t i) { return jh::log_contribution(p.alone[i], p.people.seen[i]); };
    });
    for (const Index size : cohort_sizes) {
      cell(name, size, ours, [*this, size] {
        const auto p = prepare(size);
        const jh::cohort data{p->people.seen};
        const Eigen::ArrayXd each = jh::log_contributions(p->model, data);
        return workload{[p, data] { return jh::log_likelihood(p->model, data); }, size,
                        p->error([&](std::size_t i) { return nth(each, i); })};
      });
    }
    return *this;
  }

  /// integrator(prepared) gives the function (model, subject's index, from, to) to H.
  template <class Integrator>
  const row& against(const std::string& who, Integrator integrator) const {
    return singly(who, [integrator](const auto& p) {
      return [&p, integral = integrator(p)](std::size_t i) {
        return contribution_from(
            p.people.seen[i], [&](double from, double to) { return integral(p.alone[i], i, from, to); },
            [&](double t) { return p.alone[i].log_hazard(t); });
      };
    });
  }

  const row& against_quadpack() const {
    return against("GSL qaws, qag", [](const auto& p) {
      return [rule = quadpack{power_of(p.alone[0])}](const auto& model, std::size_t /*i*/, double from, double to) {
        return rule(model, from, to);
      };
    });
  }

  const row& against_kummer() const {
    return against("GSL 1F1", [](const auto& p) {
      return [&people = p.people](const auto& model, std::size_t i, double from, double to) {
        const double level = people.baseline.log_lambda() + nth(people.eta, i) + alpha * model.trajectory().value(0.0);
        return by_kummer<gsl_kummer>(people.setting.rho, level, alpha * model.trajectory().line_over(0.0, 0.0).slope,
                                     from, to);
      };
    });
  }

  /// exponent(prepared, panel) gives the function that vectorised_panel::log_likelihood needs.
  template <class Exponent>
  const row& against_panel(Exponent exponent) const {
    for (const Index size : cohort_sizes) {
      cell(name, size, "vectorised panel", [*this, size, exponent] {
        const auto p = prepare(size);
        const vectorised_panel panel{p->people.seen};
        const auto log_hazard = exponent(*p, panel);
        const double rho = power_of(p->alone[0]);
        Eigen::ArrayXd each(size);
        panel.log_likelihood(rho, log_hazard, each.data());
        return workload{[p, panel, log_hazard, rho] { return panel.log_likelihood(rho, log_hazard); }, size,
                        p->error([&](std::size_t i) { return nth(each, i); })};
      });
    }
    return *this;
  }
};

template <class Make>
row(std::string, scenario, Make, Index = 0) -> row<Make>;

Eigen::ArrayXd padded(const Eigen::ArrayXd& values, const vectorised_panel& panel) {
  Eigen::ArrayXd result = Eigen::ArrayXd::Zero(panel.padded());
  result.head(values.size()) = values;
  return result;
}

auto straight_exponent(const population& people, const vectorised_panel& panel, double level, double growth) {
  return [level, growth, eta = padded(people.eta, panel), a = padded(people.intercept, panel),
          b = padded(people.slope, panel)](Index first, const auto& t,
                                           std::size_t /*node*/) -> Eigen::Array<double, 32, 1> {
    return level + eta.segment<32>(first) + alpha * a.segment<32>(first) + (growth + alpha * b.segment<32>(first)) * t;
  };
}

/// The basis at each subject's nodes is stored beforehand, as JM does.
auto tabulated_exponent(const jh::basis<>& functions, const population& people, const vectorised_panel& panel) {
  const Index terms = people.wiggles.cols();
  auto table = std::make_shared<Eigen::ArrayXXd>(32, panel.padded() / 32 * 16 * terms);
  for (Index i = 0; i < panel.padded(); ++i) {
    for (Index j = 0; j < 16; ++j) {
      const double t = panel.time()[i] * (j < 15 ? nth(panel_rule.nodes, j) : 1);
      table->row(i % 32).segment((i / 32 * 16 + j) * terms, terms) = functions(t).transpose().array();
    }
  }
  auto c = std::make_shared<Eigen::ArrayXXd>(Eigen::ArrayXXd::Zero(panel.padded(), terms));
  c->topRows(people.wiggles.rows()) = people.wiggles;
  return [table, c, terms, level = people.baseline.log_lambda(), eta = padded(people.eta, panel)](
             Index first, const auto& /*t*/, std::size_t node) {
    Eigen::Array<double, 32, 1> sum = Eigen::Array<double, 32, 1>::Zero();
    const Index column = (first / 32 * 16 + static_cast<Index>(node)) * terms;
    for (Index k = 0; k < terms; ++k) sum += table->col(column + k).head<32>() * c->col(k).segment<32>(first);
    return Eigen::Array<double, 32, 1>{level + eta.segment<32>(first) + alpha * sum};
  };
}

template <class Baseline, class Markers>
auto compose(const Baseline& baseline, const population& people, const Markers& markers) {
  return jh::current_value_hazard{jh::proportional_hazard{baseline, people.eta}, markers, alpha};
}

auto lines_of(const population& people) { return jh::linear_markers{people.intercept, people.slope}; }
auto straight(const population& people) { return compose(people.baseline, people, lines_of(people)); }

void add_straight_rows() {
  const auto weibull_panel = [](const auto& p, const vectorised_panel& panel) {
    return straight_exponent(p.people, panel, p.people.baseline.log_lambda(), 0);
  };
  const std::vector<std::pair<std::string, scenario>> cases{
      {"linear, rho 0.6", {.rho = 0.6}},
      {"linear, rho 1.3", {.rho = 1.3}},
      {"linear, rho 3", {.rho = 3}},
      {"linear, rho 0.2", {.rho = 0.2}},
      {"linear, rho 8", {.rho = 8}},
      {"linear, steep slopes", {.slope_spread = 1.2}},
      {"linear, 1% extreme", {.extreme_share = 0.01}},
      {"linear, time in days", {.rho = 0.8, .unit = 365.25}},
      {"delayed entry", {.kind = seen_as::delayed}},
      {"start-stop rows", {.rho = 0.7, .kind = seen_as::start_stop}},
      {"left censoring", {.kind = seen_as::left}},
      {"interval censoring", {.kind = seen_as::interval}},
  };
  for (const auto& [name, setting] : cases) {
    const row linear{name, setting, &straight};
    linear.library().against_kummer().against_quadpack();
    if (setting.kind == seen_as::right) linear.against_panel(weibull_panel);
  }
  row{"constant marker",
      {},
      [](const population& p) { return compose(p.baseline, p, jh::constant_markers{p.intercept}); }}
      .library()
      .against_quadpack();
}

void add_baseline_rows() {
  row{"Gompertz baseline", {}, [](const population& p) { return compose(jh::gompertz{0.01, 0.1}, p, lines_of(p)); }}
      .library()
      .against_quadpack()
      .against_panel([](const auto& p, const vectorised_panel& panel) {
        return straight_exponent(p.people, panel, std::log(0.01), 0.1);
      });
  row{"piecewise-constant baseline",
      {},
      [](const population& p) {
        return compose(jh::piecewise_constant{{1, 2, 4, 6, 9}, {0.01, 0.02, 0.015, 0.03, 0.02, 0.04}}, p, lines_of(p));
      }}
      .library()
      .against_quadpack();
  row{"spline baseline",
      {},
      [](const population& p) {
        return compose(jh::spline_baseline{jh::bspline_basis({0, 2, 6, 12}), {-5, -4, -4.5, -3.5, -4, -3}}, p,
                       lines_of(p));
      }}
      .library()
      .against_quadpack();
}

void add_curved_rows() {
  static const jh::basis<> natural = jh::natural_spline_basis({0, 1, 4, 12});
  static const jh::basis<> bspline = jh::bspline_basis({0, 3, 7, 12});
  const auto on = [](const jh::basis<>& functions) {
    return
        [&functions](const population& p) { return compose(p.baseline, p, jh::basis_markers{functions, p.wiggles}); };
  };
  for (const auto& [name, rho] :
       {std::pair{"natural spline, rho 0.6", 0.6}, {"natural spline, rho 1.3", 1.3}, {"natural spline, rho 3", 3.0}}) {
    row{name, {.rho = rho}, on(natural), 4}
        .library()
        .against_quadpack()
        .against("GSL qaws, unsplit",
                 [](const auto& p) {
                   return [rule = quadpack{p.people.setting.rho}](const auto& model, std::size_t /*i*/, double from,
                                                                  double to) {
                     return rule.piece([&](double t) { return model.log_smooth_part(t); }, from, to);
                   };
                 })
        .against_panel(
            [](const auto& p, const vectorised_panel& panel) { return tabulated_exponent(natural, p.people, panel); });
  }
  row{"B-spline, delayed entry", {.rho = 0.8, .kind = seen_as::delayed}, on(bspline), 6}.library().against_quadpack();
  row{"cubic marker",
      {},
      [](const population& p) {
        return compose(
            p.baseline, p,
            jh::basis_markers{jh::polynomial_basis(3), p.wiggles * Eigen::Vector4d{1, 0.1, 0.01, 0.001}.asDiagonal()});
      },
      4}
      .library()
      .against_quadpack();
  const auto linked = [](auto link) {
    return [link](const population& p) { return compose(p.baseline, p, link(jh::basis_markers{natural, p.wiggles})); };
  };
  row{"slope link", {}, linked([](const auto& m) { return jh::slope_of(m); }), 4}.library().against_quadpack();
  row{"lag link", {}, linked([](const auto& m) { return jh::lagged(m, 0.5); }), 4}.library().against_quadpack();
  row{"value plus area", {}, linked([](const auto& m) { return jh::weighted_sum(1, m, 0.1, jh::area_under(m)); }), 4}
      .library()
      .against_quadpack();
}

/// Markers that a cohort takes one subject at a time.
void add_unvectorised_rows() {
  const auto each = [](auto marker_of) {
    return [marker_of](const population& p) {
      const auto make = [&p, marker_of](Index i) { return marker_of(p.intercept[i], p.slope[i]); };
      return compose(p.baseline, p, jh::markers_from{p.eta.size(), make});
    };
  };
  const auto bent = each(
      [](double a, double b) { return jh::function_marker{[a, b](double t) { return a + t * (b - 0.008 * t); }}; });
  for (const auto& [name, rho] : {std::pair{"function marker, rho 0.6", 0.6},
                                  {"function marker, rho 1.3", 1.3},
                                  {"function marker, rho 3", 3.0}}) {
    row{name, {.rho = rho}, bent}.library().against_quadpack();
  }
  row{"function marker, sine", {}, each([](double a, double b) {
        return jh::function_marker{[a, b](double t) { return a + 3 * b * std::sin(t); }};
      })}
      .library()
      .against_quadpack();
  row{"piecewise-linear marker", {}, each([](double a, double b) {
        return jh::piecewise_linear_marker{{0, 1, 3, 6, 10}, {a, a + b, a, a + 5 * b, a + 4 * b}};
      })}
      .library()
      .against_quadpack();
  row{"step marker", {}, each([](double a, double b) {
        return jh::step_marker{{0, 1, 3, 6, 10}, {a, a + b, a, a + 5 * b, a + 4 * b}};
      })}
      .library()
      .against_quadpack();
  static const jh::basis<> mean = jh::natural_spline_basis({0, 1, 4, 12});
  static const jh::basis<> random = jh::polynomial_basis(1);
  row{"mixed-model marker", {}, each([](double a, double b) {
        return jh::mixed_marker(mean, Eigen::Vector4d{0, 0.4, 1, 0.8}, random, Eigen::Vector2d{a, b});
      })}
      .library()
      .against_quadpack();
  row{"time-average link", {}, each([](double a, double b) {
        return jh::time_average(jh::polynomial_marker{a, b, -0.008});
      })}
      .library()
      .against_quadpack();
  row{"transform link", {}, each([](double a, double b) {
        return jh::transformed(jh::linear_marker{a, b}, [](double m) { return m / std::sqrt(1 + m * m / 9); });
      })}
      .library()
      .against_quadpack();
}

const bool contributions_added =
    (add_straight_rows(), add_baseline_rows(), add_curved_rows(), add_unvectorised_rows(), true);

}  // namespace
}  // namespace bench
