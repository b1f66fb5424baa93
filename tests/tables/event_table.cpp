// The table of event rows.

#include <array>
#include <cmath>
#include <jointhaz/data/event_table.hpp>

#include "../support/check.hpp"

TEST_CASE("an event table gives back each row with its cause and weight") {
  const std::array<jh::observation<>, 4> rows{jh::event{2}, jh::right_censored{3}, jh::interval_censored{1, 4},
                                              jh::delayed_entry{0.5, jh::event{5}}};
  const auto row = [&](Eigen::Index i) { return nth(rows, i); };
  const jh::detail::event_table plain{4, row};
  jh::detail::event_table by_cause{4, row, {2, 0, 3, 1}};
  by_cause.set_weights({1, 2, 3, 4});
  for (Eigen::Index i = 0; i < 4; ++i) {
    CAPTURE(i);
    CHECK(plain.seen(i).kind() == row(i).kind());
    CHECK(plain.seen(i).entry() == row(i).entry());
    CHECK(plain.seen(i).time() == row(i).time());
    CHECK(plain.seen(i).upper() == row(i).upper());
    CHECK(plain.log_of_time(i) == relative(std::log(row(i).time()), 1e-15));
    CHECK(plain.log_of_upper(i) == relative(std::log(row(i).upper()), 1e-15));
    CHECK(std::exp(plain.log_of_entry(i)) == relative(row(i).entry(), 1e-15));
    CHECK(plain.cause(i) == nth(std::array{1, 0, 1, 1}, i));
    CHECK(by_cause.cause(i) == nth(std::array{2, 0, 3, 1}, i));
    CHECK(plain.weight(i) == 1);
    CHECK(by_cause.weight(i) == static_cast<double>(i + 1));
  }
  CHECK_REFUSED((jh::detail::event_table{4, row, {1, 2}}), "cause");
}
