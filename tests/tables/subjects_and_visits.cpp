// Tables as users hold them.

#include <cstdint>
#include <string>

#include "../support/studies.hpp"

TEST_CASE("ids of any type, in any order, give the same likelihood") {
  const auto total = [](const auto& id, const auto& visit_id) {
    const jh::marginal_likelihood likelihood{{id, std::vector{2.0, 3.0}, std::vector{false, true}},
                                             {visit_id, std::array{1.0, 0.5, 0.0}, Eigen::Array3f{1, 2, 3}},
                                             frailty_model()};
    return likelihood.log_likelihood(likelihood.to_vector(frailty_parameters()));
  };
  const double expected = total(std::vector{1, 2}, std::vector{2, 1, 2});
  constexpr auto huge = std::numeric_limits<std::uint64_t>::max();
  CHECK(total(std::vector<std::int8_t>{-5, 7}, std::vector<std::int64_t>{7, -5, 7}) == expected);
  CHECK(total(std::vector{huge, huge - 1}, std::vector{huge - 1, huge, huge - 1}) == expected);
  CHECK(total(Eigen::Vector2d{1e15, 3}, std::vector<std::int64_t>{3, 1'000'000'000'000'000, 3}) == expected);
  CHECK(total(std::vector<std::string>{"007", "7"}, std::vector{"7", "007", "7"}) == expected);
  CHECK_REFUSED(total(std::vector{-1, 2}, std::vector<std::uint64_t>{2, huge, 2}), "18446744073709551615", "not among");
  CHECK_REFUSED(total(std::vector{1, 2}, std::vector{2, 0, 2}), "id 0", "not among");
  CHECK_REFUSED(total(std::vector{1, 2}, std::vector{2, 3, 2}), "id 3", "not among");
  CHECK_REFUSED(total(std::vector{1, 2}, std::vector{"2", "1", "2"}), "numbers", "text");
  CHECK_REFUSED(total(std::vector{1.5, 2.0}, std::vector{2, 2, 2}), "whole", "1.5");
}

TEST_CASE("any column can be written in braces") {
  const jh::subjects people{{"A", "B"}, {2.0, 3}, {0, 1}, {{61, 48}, {0, 1}}, {"age", "sex"}};
  CHECK(people.covariates() == Eigen::Matrix2d{{61, 0}, {48, 1}});
  CHECK(people.with_entry({0, 1.5}).seen(people.row_of("B")).entry() == 1.5);
  CHECK(jh::visits{{"B", "A"}, {0, 1}, {3, 4}}.rows_in(people) == std::vector<Eigen::Index>{1, 0});

  const Eigen::Array2d age{61, 48};
  const std::vector sex{false, true};
  CHECK(jh::subjects::between({0, 7}, {1, 2}, {1, inf}, {age, sex}).covariates() == people.covariates());
  CHECK(jh::subjects{{0}, {1}, {0}, {{61}, {0}}}.covariates() == people.covariates().topRows(1));
  CHECK(jh::subjects{{1, 2}, {1, 1}, {0, 0}, {people.covariates()}}.covariates() == people.covariates());
}

TEST_CASE("a reshaped row gives its own numbers as covariates") {
  const Eigen::MatrixXd wide{{1, 2, 3, 4}, {5, 6, 7, 8}};
  CHECK(jh::covariate_table{wide.row(1).reshaped()}.values == Eigen::Vector4d{5, 6, 7, 8});
  CHECK(jh::covariate_table{wide.row(1).reshaped(2, 2)}.values == Eigen::Matrix2d{{5, 7}, {6, 8}});
  CHECK(jh::covariate_table{wide.row(0).reshaped<Eigen::RowMajor>(2, 2)}.values == Eigen::Matrix2d{{1, 2}, {3, 4}});
}

TEST_CASE("parameters from a fit find their covariates by name") {
  const jh::joint_fit fit = jh::fit_joint_model(pbc::subjects({"drug", "age"}), pbc::visits());
  const jh::joint_parameters p = fit.parameters();
  const auto predict = [&](const jh::covariate_table& x, const std::vector<std::string>& names) {
    return jh::predict_survival({}, p, {{1}, {2}, {0}, x, names}, {}, {6})(0, 0);
  };
  const double expected = jh::predict_survival(fit, {{1}, {2}, {0}, {{1}, {60}}, {"drug", "age"}}, {}, {6})(0, 0);
  CHECK(predict({{60}, {1}}, {"age", "drug"}) == within(expected, 1e-12));
  CHECK_REFUSED(predict({{1}, {60}}, {}), "drug, age", "x1, x2");
  CHECK_REFUSED(predict({{1}, {60}}, {"drug", "weight"}), "drug, age", "drug, weight");
}

TEST_CASE("bad rows are refused with the id and the value") {
  const std::vector id{5, 7};
  const std::vector time{3, 2};
  const std::vector died{0, 1};
  const jh::subjects people{id, time, died};
  CHECK_REFUSED((jh::subjects{std::vector{7, 7}, time, died}), "id 7", "repeated");
  CHECK_REFUSED((jh::subjects{id, std::vector{1.0, -2.0}, died}), "id 7", "-2");
  CHECK_REFUSED((jh::subjects{id, std::vector{inf, 1.0}, died}), "id 5", "inf");
  CHECK_REFUSED((jh::subjects{id, time, std::vector{1, 2}}), "id 7", "event", "2");
  CHECK_REFUSED((jh::subjects{id, time, died, std::vector{1.0, inf}, {"age"}}), "id 7", "age", "inf");
  CHECK_REFUSED((jh::subjects{id, time, died, Eigen::Matrix2d::Zero(), {"age", "age"}}), "age", "repeated");
  CHECK_REFUSED((jh::subjects{id, time, died, Eigen::Vector3d::Zero()}), "covariates", "3", "2");
  CHECK_REFUSED(people.with_entry(std::vector{0.0, 2.5}), "id 7", "entry", "2.5");
  CHECK_REFUSED((jh::visits{id, time, std::vector{1.0, inf}}), "id 7", "value", "inf");
  CHECK_REFUSED((jh::visits{std::vector{"a", "b"}, std::vector{0.0, -inf}, time}), "id \"b\"", "time", "-inf");
  CHECK_REFUSED(jh::fit_joint_model(people, {std::vector{7, 7, 7}, std::vector{0.0, 2.0, 2.5}, std::vector{1, 2, 3}}),
                "id 7", "2.5");
  CHECK_REFUSED(jh::fit_joint_model(people, {std::vector{9}, std::vector{0}, std::vector{1}}), "id 9");
  CHECK(jh::visits{std::vector{7}, std::vector{2}, std::vector{1}}.rows_in(people) == std::vector<Eigen::Index>{1});
  CHECK(people.row_of(7) == 1);
  CHECK(jh::subjects{std::vector{"a", "b"}, time, died}.row_of("b") == 1);
  CHECK(jh::subjects::between(id, std::vector{0, 2}, std::vector{1.0, inf}).events() == 1);
}
