// A model owns its numbers unless it is given a view, and reads them rightly however they are laid out.

#include <array>
#include <cmath>
#include <jointhaz/cohort.hpp>
#include <span>
#include <vector>

#include "../support/check.hpp"

namespace {

using column_of_numbers = std::vector<double>;

column_of_numbers held_by(const jh::constant_markers<>& markers) {
  column_of_numbers values;
  for (Eigen::Index row = 0; row < markers.size(); ++row) values.push_back(markers.subject(row).value(0.0));
  return values;
}

}  // namespace

TEST_CASE("a model keeps the numbers that it was given, whatever becomes of the arrays") {
  Eigen::MatrixXd matrix{{1, 4}, {2, 5}, {3, 6}};
  Eigen::MatrixXd rows = matrix.transpose();
  Eigen::VectorXd vector = matrix.col(0);
  column_of_numbers standard{1, 2, 3};
  std::array fixed{1.0, 2.0, 3.0};
  std::array whole{1, 2, 3};
  const auto named_block = matrix.col(0);
  const auto from_parameter = [](const Eigen::Ref<const Eigen::VectorXd>& ref) { return jh::constant_markers{ref}; };
  using markers = jh::constant_markers<>;
  const std::vector<markers> all{markers{vector},
                                 markers{vector.array()},
                                 markers{vector.transpose()},
                                 markers{matrix.col(0)},
                                 markers{named_block},
                                 markers{rows.row(0)},
                                 markers{matrix.reshaped().head(3)},
                                 markers{Eigen::MatrixXd{matrix}.col(0)},
                                 markers{Eigen::VectorXd{vector}},
                                 markers{matrix * Eigen::Vector2d{1, 0}},
                                 markers{Eigen::Array3i::Map(whole.data())},
                                 markers{standard},
                                 markers{fixed},
                                 markers{std::span{whole}},
                                 markers{1.0 * Eigen::VectorXd::Map(fixed.data(), 3)},
                                 markers{Eigen::Ref<const Eigen::MatrixXd>{1.0 * matrix}.col(0)},
                                 markers{Eigen::Ref<const Eigen::Vector3d>{1.0 * vector}},
                                 from_parameter(1.0 * vector),
                                 from_parameter(rows.row(0).transpose())};
  matrix.setZero();
  rows.setZero();
  vector.setZero();
  standard.assign(3, 0);
  fixed.fill(0);
  whole.fill(0);
  matrix.resize(100, 100);
  for (std::size_t k = 0; k < all.size(); ++k) {
    CAPTURE(k);
    CHECK(held_by(all[k]) == column_of_numbers{1, 2, 3});
  }
}

TEST_CASE("a function can return a model over its local arrays") {
  const auto make = [](double slope) {
    const Eigen::MatrixXd x = Eigen::MatrixXd::Ones(40, 2);
    const column_of_numbers gamma{0.2, 0.3};
    const Eigen::MatrixXd lines = Eigen::RowVector2d{1, slope}.replicate(40, 1);
    return jh::current_value_hazard{jh::proportional_hazard{jh::weibull{0.1, 1}, x, gamma},
                                    jh::lagged(jh::basis_markers{jh::polynomial_basis(1), lines}, 0), 1};
  };
  const auto rising = make(0.3);
  const auto falling = make(-0.2);
  const jh::cohort data{Eigen::ArrayXd::Constant(40, 2), Eigen::ArrayXd::Zero(40)};
  CHECK(jh::log_likelihood(rising, data) == relative(-4 * std::exp(1.5) * std::expm1(0.6) / 0.3, 1e-14));
  CHECK(jh::log_likelihood(falling, data) == relative(4 * std::exp(1.5) * std::expm1(-0.4) / 0.2, 1e-14));
}

TEST_CASE("a map, a ref, a span and their parts are viewed") {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(3, 3);
  const Eigen::Map<const Eigen::MatrixXd> map{matrix.data(), 3, 3};
  const Eigen::Ref<const Eigen::MatrixXd> ref{matrix};
  using markers = jh::constant_markers<>;
  const std::vector<markers> all{markers{std::span{matrix.data(), 3}},
                                 markers{std::span<const double, 3>{matrix.data(), 3}},
                                 markers{Eigen::ArrayXd::Map(matrix.data(), 3)},
                                 markers{Eigen::ArrayXd::Map(matrix.data(), 3, Eigen::InnerStride<>{3})},
                                 markers{Eigen::Ref<Eigen::VectorXd>{matrix.col(0)}},
                                 markers{Eigen::Ref<const Eigen::VectorXd>{matrix.col(0)}},
                                 markers{map.col(0)},
                                 markers{map.row(0).array()},
                                 markers{map.transpose().col(0).head(3)},
                                 markers{map.reshaped().head(3)},
                                 markers{ref.row(0)}};
  matrix = Eigen::MatrixXd{{1, 2, 3}, {2, 0, 0}, {3, 0, 0}}.array();  // Copied into the same memory.
  for (std::size_t k = 0; k < all.size(); ++k) {
    CAPTURE(k);
    CHECK(held_by(all[k]) == column_of_numbers{1, 2, 3});
  }
}

TEST_CASE("a reshaped row or column is read by its true strides, copied or viewed") {
  const auto check = [](const auto& three_by_two, const Eigen::Matrix<double, 3, 2>& expected) {
    const jh::basis_markers whole{jh::polynomial_basis(1), three_by_two};
    const jh::linear_markers parts{three_by_two.col(0), three_by_two.transpose().array().row(1)};
    const jh::proportional_hazard adjusted{jh::weibull{1, 1}, three_by_two, three_by_two.row(2)};
    const jh::cohort data{three_by_two.col(1), {0, 0, 0}};
    for (Eigen::Index i = 0; i < 3; ++i) {
      CAPTURE(expected, i);
      CHECK(whole.subject(i).value(10.0) == expected(i, 0) + 10 * expected(i, 1));
      CHECK(parts.subject(i).value(10.0) == expected(i, 0) + 10 * expected(i, 1));
      CHECK(adjusted.subject(i).linear_predictor() == expected.row(i).dot(expected.row(2)));
      CHECK(data.subject(i).time() == expected(i, 1));
    }
  };
  const Eigen::MatrixXd draws{{9, 9, 9, 9, 9, 9}, {1, 2, 3, 4, 5, 6}};
  const Eigen::Map<const Eigen::MatrixXd> map{draws.data(), 2, 6};
  const Eigen::Matrix<double, 3, 2> by_row{{1, 2}, {3, 4}, {5, 6}};
  const Eigen::Matrix<double, 3, 2> by_column{{1, 4}, {2, 5}, {3, 6}};
  check(draws.row(1).reshaped<Eigen::RowMajor>(3, 2), by_row);
  check(map.row(1).reshaped<Eigen::RowMajor>(3, 2), by_row);
  check(draws.row(1).transpose().reshaped(3, 2), by_column);
  check(map.row(1).reshaped(3, 2), by_column);
}
