// The table of estimates, as data and as text.
#include <locale>
#include <sstream>

#include "support/studies.hpp"

namespace estimate_table_tests {
namespace {

jh::estimate_table two_rows(const std::string& name = "cov[a,b]") {
  return {{{"log_rho", -0.5, 0.1, -inf, 123.4, -5.0, 5.7e-7}, {name, 1.5e-7, 2, 0.25, 12345}}, 0.9};
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

struct decimal_comma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

std::string summary(const jh::joint_fit& fit) {
  std::ostringstream text;
  text << fit;
  return text.str();
}

}  // namespace

TEST_CASE("the table has each estimate, and each hazard ratio") {
  const jh::estimate_table all = jh::tabulate_estimates(pbc_fit(), 0.9);
  REQUIRE(all.rows.size() == 10);
  const jh::estimate_row& alpha = all.rows[3];
  CHECK(alpha.name == "alpha");
  CHECK(alpha.standard_error == relative(0.09322727, 1e-3));
  CHECK(alpha.lower == within(1.24039961 - 1.644854 * 0.09322727, 5e-4));
  CHECK(alpha.z.value_or(0) == relative(1.24039961 / 0.09322727, 1e-3));
  const jh::estimate_row& drug = all.rows[2];
  CHECK(drug.p_value.value_or(0) == relative(std::erfc(drug.estimate / drug.standard_error / std::sqrt(2)), 1e-12));
  CHECK_FALSE(all.rows[6].z.has_value());

  const jh::estimate_table ratios = jh::tabulate_hazard_ratios(pbc_fit(), 0.9);
  REQUIRE(ratios.rows.size() == 2);
  CHECK(ratios.rows[1].lower == relative(std::exp(alpha.lower), 1e-12));
  CHECK(ratios.rows[1].standard_error == relative(std::exp(1.24039961) * 0.09322727, 1e-3));
  CHECK(ratios.rows[1].z == alpha.z);
  CHECK(jh::to_csv(ratios).starts_with("name,hazard_ratio,"));
  CHECK(has(jh::to_markdown(ratios), "| Hazard ratio |"));
  CHECK_REFUSED(jh::tabulate_estimates(pbc_fit(), 90), "level", "90");
}

TEST_CASE("the table as CSV, Markdown and LaTeX") {
  CHECK(jh::to_csv(two_rows()) ==
        "name,estimate,standard_error,lower,upper,z,p_value\n"
        "\"log_rho\",-0.5,0.1,-1e999,123.4,-5,5.7e-07\n"
        "\"cov[a,b]\",1.5e-07,2,0.25,12345,,\n");
  CHECK(jh::to_markdown(two_rows()) == R"(| Parameter | Estimate | Std. error | 90% interval | z | p |
|:---|---:|---:|---:|---:|---:|
| log\_rho | -0.500 | 0.100 | -inf to 123 | -5.00 | <0.0001 |
| cov\[a,b\] | 1.50e-07 | 2.00 | 0.250 to 1.23e+04 |  |  |
)");
  CHECK(jh::to_latex(two_rows(), 2) == R"(\begin{tabular}{lrrrrr}
\hline
Parameter & Estimate & Std. error & {90\% interval} & $z$ & $p$ \\
\hline
{log\_rho} & $-0.50$ & $0.10$ & $-\infty$ to $1.2\times10^{2}$ & $-5.00$ & $<0.0001$ \\
{cov[a,b]} & $1.5\times10^{-7}$ & $2.0$ & $0.25$ to $1.2\times10^{4}$ &  &  \\
\hline
\end{tabular}
)");
  CHECK_REFUSED(jh::to_latex(two_rows(), 0), "digits", "0");
}

TEST_CASE("users' text stays text") {
  for (const std::string name : {"=1+1", "+a", "-b", "@c", "  =1", "\t1", "\r1", "\xef\xbc\x9d"}) {
    CHECK(has(jh::to_csv(two_rows(name)), "\n\"'" + name + "\","));
  }
  CHECK(has(jh::to_csv(two_rows("a\",=1\nb")), "\n\"a\"\",=1\nb\","));
  CHECK(has(jh::to_markdown(two_rows("a|<b>*\n\\")), R"(| a\|\<b\>\* \\ |)"));
  CHECK(has(jh::to_latex(two_rows("\\x{5%}&t^2\n<$#")),
            R"({\textbackslash{}x\{5\%\}\&t\textasciicircum{}2 \textless{}\$\#})"));
}

TEST_CASE("no table depends on the locale") {
  const auto all = [] { return jh::to_csv(two_rows()) + jh::to_markdown(two_rows(), 6) + jh::to_latex(two_rows()); };
  const std::string classic = all();
  const std::locale before = std::locale::global(std::locale{std::locale::classic(), new decimal_comma});
  const std::string with_commas = all();
  std::locale::global(before);
  CHECK(with_commas == classic);
}

TEST_CASE("the summary follows its stream's locale") {
  std::ostringstream out;
  out.imbue(std::locale{std::locale::classic(), new decimal_comma});
  out << pbc_fit();
  CHECK(has(out.str(), "Log-likelihood -1919,"));
  CHECK(has(out.str(), "<0,0001"));
}

TEST_CASE("the summary prints knots and cuts") {
  const std::string text = summary(
      jh::fit_joint_model(pbc::subjects(), pbc::visits(),
                          {.marker = {.mean = jh::natural_spline_basis({0.0, 1.5, 14.2})},
                           .event = {.baseline = jh::baseline_family::piecewise_constant({3, 6}), .links = {}}}));
  CHECK(has(text, "\nCuts of the baseline: 3, 6\nKnots of the mean: 0, 1.5, 14.2\nLog-likelihood"));
  CHECK_FALSE(has(summary(pbc_fit()), "Knots"));
}

}  // namespace estimate_table_tests
