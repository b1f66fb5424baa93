// Progress, cancelling and a given start.
#include <thread>

#include "support/several.hpp"

namespace steering_tests {
namespace {

jh::joint_fit fit_with(const jh::fit_options& options) {
  return several::fit_of(several::sample(), several::model(), options);
}

TEST_CASE("progress is reported on the caller's thread, in order, and changes nothing") {
  std::vector<jh::fit_progress> reports;
  bool is_elsewhere = false;
  const auto record = [&, caller = std::this_thread::get_id()](const jh::fit_progress& now) {
    is_elsewhere = is_elsewhere || std::this_thread::get_id() != caller;
    reports.push_back(now);
    return true;
  };
  const jh::joint_fit fit = fit_with({.threads = {2}, .progress = record});
  CHECK_FALSE(is_elsewhere);
  CHECK(fit.parameters().named == several::fit().parameters().named);
  REQUIRE(std::ssize(reports) >= fit.iterations());
  CHECK(reports[0].iteration == 0);
  for (std::size_t k = 1; k < reports.size(); ++k) {
    CHECK(reports[k].iteration - reports[k - 1].iteration == within(0.5, 0.5));  // A long iteration repeats its number.
  }
  const auto is_at_maximum = [&](const jh::fit_progress& one) {
    return one.distance < 0.1 && std::abs(one.log_likelihood - fit.log_likelihood()) < 0.01;
  };
  CHECK(std::any_of(reports.begin(), reports.end(), is_at_maximum));
}

TEST_CASE("a fit can be cancelled at any report, and makes no more") {
  int last = 0;
  static_cast<void>(fit_with({.progress = [&](const jh::fit_progress& now) { return last = now.iteration, true; }}));
  for (const int stop : {0, 2, last}) {
    CAPTURE(stop);
    int refusals = 0;
    const auto until_stop = [&](const jh::fit_progress& now) {
      refusals += now.iteration >= stop ? 1 : 0;
      return now.iteration < stop;
    };
    const jh::joint_fit fit = fit_with({.threads = {2}, .progress = until_stop});
    CHECK(refusals == 1);
    CHECK(fit.status() == jh::fit_status::cancelled);
    CHECK(fit.iterations() <= stop);
    CHECK(fit.last_iterate().allFinite());
    CHECK_FAILS_WITH(jh::fit_error, fit.accept_boundary().estimates(), "cancelled");
  }
}

TEST_CASE("an exception from the callback reaches the caller") {
  const auto throwing = [](const jh::fit_progress& now) {
    if (now.iteration == 2) throw std::domain_error{"from the callback"};
    return true;
  };
  CHECK_FAILS_WITH(std::domain_error, fit_with({.threads = {2}, .progress = throwing}), "from the callback");
}

TEST_CASE("a fit begins at the start that is given") {
  const jh::joint_parameters truth{.named = several::truth()};
  const jh::joint_fit unmoved = fit_with({.max_iterations = 0, .start = truth});
  CHECK(unmoved.status() == jh::fit_status::iteration_limit);
  const jh::joint_parameters where = unmoved.last_iterate().parameters();
  for (const auto& [name, value] : truth.named) CHECK(where.named.at(name) == within(value, 1e-12));

  const jh::joint_fit& usual = several::fit();
  CHECK(fit_with({.start = truth}).log_likelihood() == within(usual.log_likelihood(), 1e-6));
  const jh::joint_fit again = fit_with({.start = usual.parameters()});
  CHECK(again.log_likelihood() == within(usual.log_likelihood(), 1e-6));
  CHECK(again.iterations() <= 3);

  const jh::joint_fit halted = fit_with({.max_iterations = 2});
  CHECK(fit_with({.start = halted.last_iterate().parameters()}).log_likelihood() ==
        within(usual.log_likelihood(), 1e-6));
}

TEST_CASE("a fit recovers from a poor start") {
  jh::joint_parameters start{.named = several::truth()};
  SECTION("associations of the wrong sign") { start.named["death:alpha[a]"] = start.named["dropout:alpha[b]"] = -3; }
  SECTION("a variance of 0") {
    start.named["var[a:time]"] = start.named["cov[a:intercept,a:time]"] = start.named["cov[a:time,b:intercept]"] = 0;
  }
  SECTION("a hazard far too high") { start.named["death:log_lambda"] = 5; }
  CHECK(fit_with({.start = start}).log_likelihood() == within(several::fit().log_likelihood(), 1e-6));
}

TEST_CASE("a start for another model is refused") {
  jh::joint_parameters start{.named = several::truth()};
  start.named.erase("dropout:growth");
  CHECK_REFUSED(fit_with({.start = start}), "dropout:growth");
}

}  // namespace
}  // namespace steering_tests
