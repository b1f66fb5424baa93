// Every cohort function on zeros, subnormals, vast numbers, infinities, NaN, and empty and mismatched arrays.

#include <jointhaz/cohort.hpp>

#include "../support/awkward.hpp"

TEST_CASE_METHOD(awkward_inputs, "awkward subjects get from a cohort what they get alone, or the same refusal") {
  draws draw{22};
  for (int i = 0; i < 3000; ++i) {
    const auto any = [&](double lo, double hi) { return perhaps_awkward(draw, 0.15, lo, hi); };
    const std::array x{any(0.01, 1), any(0.2, 4), any(-2, 2), any(-2, 2), any(-1, 1), any(0, 1), any(1, 2), any(2, 5)};
    CAPTURE(i, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]);
    const auto seen = [&]() -> jh::observation<> {
      const std::array<jh::observation<>, 3> kinds{
          jh::right_censored{x[6]}, jh::observation{x[6], x[6] > 0 && x[6] < inf}, jh::interval_censored{x[6], x[7]}};
      return jh::delayed_entry{i % 2 == 0 ? 0 : x[5], kinds.at(static_cast<std::size_t>(i % 3))};
    };
    const auto check = [&](const auto& make) {
      const auto alone = unless_clearly_refused([&] { return jh::log_contribution(make().subject(1), seen()); });
      const auto together = unless_clearly_refused([&] {
        return jh::log_contributions(make(),
                                     jh::cohort{std::array<jh::observation<>, 2>{jh::right_censored{0}, seen()}})[1];
      });
      if (!alone) return;
      REQUIRE(together.has_value());
      CHECK(*together == within(*alone, std::isfinite(*alone) ? 1e-9 * (std::abs(*alone) + 1e-3) : 0));
    };
    const Eigen::Matrix2d c{{0, 0}, {x[2], x[3]}};
    check([&] {
      return jh::current_value_hazard{jh::weibull{x[0], x[1]}, jh::linear_markers{c.col(0), c.col(1)}, x[4]};
    });
    check([&] {
      return jh::current_value_hazard{jh::piecewise_constant{{1.5}, {x[0], x[1]}},
                                      jh::linear_markers{c.col(0), c.col(1)}, x[4]};
    });
  }
}

TEST_CASE_METHOD(awkward_inputs,
                 "awkward arrays give the sum of the subjects' own contributions, a gradient, or a clear error") {
  draws draw{24};
  const jh::basis<> spline = jh::natural_spline_basis({0, 2, 5});
  int compared = 0;
  for (int i = 0; i < 1500; ++i) {
    const auto any = [&](const std::vector<double>& values) { return perhaps_spoilt(draw, 0.025, values); };
    const std::array columns{any({0, 0.5, 1}), any({1, 2, 6}),        any({1, 0, 1}),    any({1, 3, inf}),
                             any({2, 0, 1}),   any({0.1, -0.2, 0.3}), any({0.5, 1, -1}), any({0.2, 0.1, -0.3})};
    const std::vector x = any({0.8, 0.5, 0.5});
    const Eigen::Index row = perhaps_row(draw, 3);
    CAPTURE(i, columns, x, row);
    if (x.size() < 3) continue;
    const auto data = unless_clearly_refused([&] {
      const jh::cohort seen = i % 2 == 0 ? jh::cohort{columns[0], columns[1], columns[2]}
                                         : jh::cohort::between(columns[1], columns[3]).with_entry(columns[0]);
      return seen.with_weights(columns[4]);
    });
    if (!data) continue;
    check_range("weight", 0, inf, [&] { return data->weight(row); });
    check_range("observation", 0, inf, [&] { return data->subject(row).time(); });

    const auto check = [&](const auto& make_markers) {
      check_range("marker", -inf, inf, [&] { return make_markers().subject(row).value(0.0); });
      const auto model = unless_clearly_refused([&] {
        return jh::current_value_hazard{jh::proportional_hazard{jh::weibull{0.1, x[0]}, columns[5]}, make_markers(),
                                        x[1]};
      });
      if (!model) return;
      check_range("baseline", 0, inf, [&] { return jh::hazard(model->baseline().subject(row), 1); });
      const auto total = unless_clearly_refused([&] { return jh::log_likelihood(*model, *data); });
      if (!total) return;
      ++compared;
      check_value("alone", *total, [&] {
        double sum = 0;
        for (Eigen::Index k = 0; k < data->size(); ++k) {
          if (data->weight(k) > 0) sum += data->weight(k) * jh::log_contribution(model->subject(k), data->subject(k));
        }
        return sum;
      });
      check_value("gradient", *total, [&] {
        const auto coefficients = static_cast<Eigen::Index>(model->trajectory().functions().size());
        Eigen::MatrixXd scores(3, jh::parameter_count(*model));
        Eigen::MatrixXd hessians(row < 0 ? 2 : 3, coefficients * coefficients);
        const double value = jh::log_likelihood_gradient(
            *model, *data, {.scores = jh::buffer(scores), .hessians = jh::buffer(hessians)});
        const jh::cohort_gradient all = jh::log_likelihood_gradient(*model, *data);
        return scores.hasNaN() || hessians.hasNaN() || all.markers.hasNaN() ? not_a_number : value;
      });
    };
    const auto lines = [&] { return jh::linear_markers{columns[6], columns[7]}; };
    check(lines);
    check([&] {
      const Eigen::MatrixXd c =
          Eigen::VectorXd::Map(columns[7].data(), std::ssize(columns[7])).replicate(1, std::ssize(x));
      return jh::weighted_sum(x[2], jh::lagged(jh::area_under(jh::constant_markers{columns[6]}), x[2]), 1,
                              jh::slope_of(jh::basis_markers{spline, 1 * c}));
    });
    check_range("markers_from", -inf, inf, [&] {
      const jh::markers_from each{row + 1, [&](Eigen::Index k) { return lines().subject(k); }};
      return jh::log_likelihood(jh::current_value_hazard{jh::weibull{0.1, x[0]}, each, x[1]}, *data);
    });
  }
  CHECK(compared > 750);
}
