// The analytic derivatives of a cohort against dual numbers through the scalar path.

#include <Eigen/Core>
#include <atomic>
#include <boost/math/special_functions/digamma.hpp>
#include <cstdlib>
#include <jointhaz/cohort.hpp>
#include <new>
#include <span>
#include <type_traits>
#include <unsupported/Eigen/AutoDiff>

#include "../support/allocations.hpp"
#include "../support/random_cohort.hpp"

namespace {

using any_dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, 12, 1>>;

struct all_derivatives {
  Eigen::VectorXd parameters, linear_predictor;
  Eigen::MatrixXd markers, scores, hessians;
  double log_likelihood;

  template <class Model>
  all_derivatives(const Model& model, const jh::cohort& data, Eigen::Index p)
      : parameters(jh::parameter_count(model)),
        linear_predictor(data.size()),
        markers(data.size(), p),
        scores(data.size(), parameters.size()),
        hessians(data.size(), p * p),
        log_likelihood{jh::log_likelihood_gradient(model, data, buffers())} {}

  jh::gradient_buffers buffers() {
    return {jh::buffer(parameters), jh::buffer(linear_predictor), jh::buffer(markers), jh::buffer(scores),
            jh::buffer(hessians)};
  }
};

/// make(parameters) builds the baseline from its log-scale parameters, in any scalar.
template <class Make>
void check_derivatives(const random_cohort& c, const std::vector<double>& own, const Make& make,
                       const jh::basis<>& functions) {
  const auto p = static_cast<Eigen::Index>(functions.size());
  const auto model_at = [&](const Eigen::MatrixXd& coefficients) {
    return jh::current_value_hazard{jh::proportional_hazard{make(own), c.x, c.gamma},
                                    jh::basis_markers{functions, Eigen::MatrixXd{coefficients.leftCols(p)}}, c.alpha};
  };
  const all_derivatives got{model_at(c.coefficients), c.data, p};
  const jh::cohort_gradient plain = jh::log_likelihood_gradient(model_at(c.coefficients), c.data);
  CHECK(got.log_likelihood == relative(jh::log_likelihood(model_at(c.coefficients), c.data), 1e-11));
  CHECK(((got.scores.colwise().sum().transpose() - plain.parameters).array().abs() <=
         1e-11 * got.scores.cwiseAbs().colwise().sum().transpose().array())
            .all());

  for (Eigen::Index i = 0; i < c.data.size(); ++i) {
    int next = 0;
    const auto variable = [&](double value) { return any_dual{value, 12, next++}; };
    const auto variables = [&](const auto& values) { return jh::detail::map_to_vector("", "", values, variable); };
    const auto baseline = make(variables(own));
    const jh::proportional_hazard adjusted{baseline, c.x.row(i), variables(c.gamma)};
    const any_dual alpha = variable(c.alpha);
    const std::vector<any_dual> own_coefficients = variables(c.coefficients.row(i).head(p));
    const jh::current_value_hazard alone{adjusted, jh::basis_marker{functions, own_coefficients}, alpha,
                                         jh::gauss_kronrod<>{1e-12}};
    const jh::observation<> seen = c.data.subject(i);
    const any_dual expected = c.data.weight(i) * jh::log_contribution(alone, seen);
    Eigen::VectorXd row(next);
    row << got.scores.row(i).transpose(), plain.markers.row(i).transpose();
    CAPTURE(i, seen.entry(), seen.time(), seen.upper(), c.coefficients(i, 1), own[1], row, expected.derivatives());
    const double size = expected.derivatives().cwiseAbs().maxCoeff() + (seen.kind() == jh::censoring::right ? 0 : 1);
    CHECK((row - expected.derivatives().head(next)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() <= 1e-10 * size);
    CHECK(got.linear_predictor[i] * c.x(i, 0) == within(got.scores(i, std::ssize(own)), 1e-14 * size));
  }

  for (Eigen::Index k = 0; k < p; ++k) {  // The Hessians, by differences of the gradient that was just checked.
    const auto moved = [&](double step) {
      Eigen::MatrixXd coefficients = c.coefficients;
      coefficients.col(k).array() += step;
      return jh::log_likelihood_gradient(model_at(coefficients), c.data).markers;
    };
    const Eigen::ArrayXXd expected = (moved(1e-5) - moved(-1e-5)) / 2e-5;
    const Eigen::ArrayXd size =
        expected.abs().rowwise().maxCoeff() + plain.markers.array().abs().rowwise().maxCoeff() + 1e-3;
    CHECK(((got.hessians.middleCols(k * p, p).array() - expected).abs().colwise() / size)
              .maxCoeff<Eigen::PropagateNaN>() < 1e-5);
  }
}

template <class T>
std::vector<T> exp_of(std::vector<T> values) {
  using std::exp;
  for (T& x : values) x = exp(x);
  return values;
}

}  // namespace

// Counts every allocation in the test program.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

TEST_CASE("analytic derivatives agree with dual numbers") {
  draws draw{24};
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const random_cohort c{draw, 45, round};
    const auto weibull = []<class T>(const std::vector<T>& x) {
      return jh::weibull<T>::from_log_lambda(x[0], exp_of(x)[1]);
    };
    const auto gompertz = []<class T>(const std::vector<T>& x) { return jh::gompertz<T>{exp_of(x)[0], x[1]}; };
    const auto steps = []<class T>(const std::vector<T>& x) {
      return jh::piecewise_constant<T>{{0.5, 1.5}, exp_of(x)};
    };
    const auto curve = [&]<class T>(const std::vector<T>& x) { return jh::spline_baseline<T>{c.curve.functions(), x}; };
    for (const jh::basis<>& functions : {jh::polynomial_basis(1), c.spline}) {
      CAPTURE(functions.size());
      check_derivatives(c, {c.weibull.log_lambda(), std::log(c.weibull.rho())}, weibull, functions);
      check_derivatives(c, {-3, 0.2}, gompertz, functions);
      check_derivatives(c, {-2, -4, -1}, steps, functions);
      check_derivatives(c, c.curve.coefficients(), curve, functions);
    }
  }
}

TEST_CASE("the gradient is exact over the hard families") {
  const table rows = reference("gradient");
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    for (const Eigen::Index copies : {1, 32}) {
      const auto at = [&](const char* name) { return rows.number(i, name); };
      const auto column = [&](const char* name) { return Eigen::ArrayXd{Eigen::ArrayXd::Constant(copies, at(name))}; };
      INFO("line " << i + 2 << ", " << rows.text(i, "family") << ", copies " << copies);
      const jh::current_value_hazard model{jh::weibull{at("lambda"), at("rho")},
                                           jh::linear_markers{column("intercept"), column("slope")}, at("alpha")};
      const jh::cohort_gradient got =
          jh::log_likelihood_gradient(model, jh::cohort{column("from"), column("to"), 0 * column("to")});
      const auto expect = [&](double derivative, const char* name) {
        CHECK(-derivative == within(at(name), 1e-11 * (std::abs(at(name)) + at("cumulative_hazard"))));
      };
      const auto n = static_cast<double>(copies);
      expect(got.parameters[0] / n / at("lambda"), "d_lambda");
      expect(got.parameters[1] / n / at("rho"), "d_rho");
      expect(got.parameters[2] / n, "d_alpha");
      expect(got.markers(0, 0), "d_intercept");
      expect(got.markers(0, 1), "d_slope");
    }
  }
}

TEST_CASE("without a marker the parameters are the baseline's and gamma") {
  const jh::proportional_hazard model{jh::weibull{0.1, 1}, Eigen::MatrixXd{{2}, {0}}, {0.5}};
  const jh::cohort_gradient got = jh::log_likelihood_gradient(model, jh::cohort{{1, 3}, {1, 0}});
  const double first = 0.1 * std::exp(1.0);
  REQUIRE(got.parameters.size() == 3);
  CHECK(got.parameters[0] == relative(1 - first - 0.3, 1e-14));
  CHECK(got.parameters[1] == relative(1 - 0.3 * std::log(3.0), 1e-14));
  CHECK(got.parameters[2] == relative(2 * (1 - first), 1e-14));
}

TEST_CASE("an impossible subject adds nothing to the gradient, and a cured one does") {
  const jh::current_value_hazard model{jh::weibull{0.1, 1},
                                       jh::linear_markers{Eigen::Array2d{0, 800}, Eigen::Array2d{-0.5, 0}}, 1};
  const jh::cohort_gradient got =
      jh::log_likelihood_gradient(model, jh::cohort{Eigen::Array2d{inf, 2}, Eigen::Array2d{0, 1}});
  CHECK(got.log_likelihood == -inf);
  CHECK(got.markers.row(1).isZero(0));
  CHECK(got.markers(0, 1) == relative(-0.4, 1e-13));
  CHECK(got.parameters[0] == relative(-0.2, 1e-13));
}

TEST_CASE("a curved subject who is followed for ever has the derivatives of a gamma function") {
  for (const double rho : {0.3, 2.6}) {  // With m = -c t^2, H = lambda Gamma(rho / 2 + 1) / c^(rho / 2).
    const double c = 0.4;
    const double exposure = 0.1 * std::tgamma(rho / 2 + 1) / std::pow(c, rho / 2);
    const jh::basis_markers falling{jh::polynomial_basis(2), Eigen::RowVector3d{0, 0, -c}};
    const jh::cohort_gradient got = jh::log_likelihood_gradient(
        jh::current_value_hazard{jh::weibull{0.1, rho}, falling, 1}, jh::cohort{{inf}, {0}});
    CHECK(got.log_likelihood == relative(-exposure, 1e-12));
    CHECK(got.parameters[1] ==
          relative(-exposure * rho / 2 * (boost::math::digamma(rho / 2 + 1) - std::log(c)), 1e-11));
    CHECK(got.markers(0, 2) == relative(-exposure * rho / 2 / c, 1e-11));
  }
}

TEST_CASE("with the caller's buffers a sampler's inner loop allocates nothing") {
  draws draw{25};
  const random_cohort c{draw, 5000, 1};
  const auto check = [&](const auto& make, Eigen::Index p) {
    all_derivatives out{make(), c.data, p};
    double again = 0;
    CHECK(allocations_in([&] { again = jh::log_likelihood_gradient(make(), c.data, out.buffers()); }) == 0);
    CHECK(again == out.log_likelihood);
    CHECK_REFUSED(jh::log_likelihood_gradient(make(), c.data, {.markers = jh::buffer(out.parameters)}), "markers", "5");
  };
  const Eigen::Map<const Eigen::MatrixXd> x{c.x.data(), c.x.rows(), c.x.cols()};
  const std::span<const double> gamma{c.gamma.data(), 2};
  const Eigen::Ref<const Eigen::MatrixXd> own{c.coefficients};
  const auto adjusted = [&] { return jh::proportional_hazard{jh::weibull{0.05, 0.8}, x, gamma}; };
  check([&] { return jh::current_value_hazard{adjusted(), jh::linear_markers{own.col(0), own.col(1)}, 0.5}; }, 2);
  check([&] { return jh::current_value_hazard{adjusted(), jh::basis_markers{c.spline, own}, 0.5}; }, 4);

  // Nor does copying a model that owns its numbers.
  const jh::current_value_hazard owning{jh::proportional_hazard{c.weibull, c.x, c.gamma},
                                        jh::basis_markers{c.spline, c.coefficients}, 0.5};
  check([&] { return std::remove_const_t<decltype(owning)>{owning}; }, 4);
}

TEST_CASE("dual numbers pass through a whole cohort") {
  draws draw{26};
  const random_cohort c{draw, 40, 5};
  const jh::linear_markers lines{c.coefficients.col(0), c.coefficients.col(1)};
  const any_dual total = jh::log_likelihood(jh::current_value_hazard{c.weibull, lines, any_dual{0.7, 12, 0}}, c.data);
  CHECK(total.derivatives()[0] ==
        relative(jh::log_likelihood_gradient(jh::current_value_hazard{c.weibull, lines, 0.7}, c.data).parameters[2],
                 1e-10));
}
