// No text makes load_model do worse than refuse it.
#include <algorithm>
#include <array>
#include <cstddef>
#include <istream>
#include <streambuf>
#include <string>
#include <vector>

#include "support/saved_text.hpp"
#include "support/several.hpp"
#include "support/studies.hpp"

namespace damaged_file_tests {

using namespace saved_text;
using jh::detail::json;

std::string repeated(const std::string& part, std::size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

TEST_CASE("a cut, changed or newer file is refused") {
  const std::string text = text_of(pbc_fit());
  for (std::size_t size = 1; size + 1 < text.size(); size += 97) CHECK_REFUSED(loaded(text.substr(0, size)), "cut");
  CHECK_REFUSED(loaded(""), "load_model", "empty");
  CHECK_REFUSED(loaded(text + text), "expected the end of the text");
  CHECK_REFUSED(loaded("id,time\n1,2\n"), "not JSON", "line 1");
  CHECK_REFUSED(loaded("[1, 2]"), "lacks the format");
  CHECK_REFUSED(loaded(edited(text, "\"subjects\": 312", "\"subjects\": 313")), "checksum does not match");
  CHECK_REFUSED(loaded(edited(text, "\"drug\"", "\"drag\"")), "checksum does not match");
  CHECK_REFUSED(loaded(edited(text, "\"checksum\"", "\"sum\"")), "checksum is missing");
  CHECK_REFUSED(loaded(edited(text, "\"version\": 2", "\"version\": 3")), "version is 3", "newer release");
  CHECK_REFUSED(loaded(edited(text, "\"subjects\": 312", "\"subjects\": 1e999")), "1e999", "out of range");
}

struct endless_spaces : std::streambuf {
  std::streamsize xsgetn(char* out, std::streamsize count) override {
    std::fill_n(out, count, ' ');
    return count;
  }
};

TEST_CASE("an oversized file is refused") {
  endless_spaces spaces;
  std::istream endless{&spaces};
  CHECK_REFUSED(jh::load_model(endless), "at most 134217728 bytes");
  CHECK_REFUSED(loaded(std::string(1'000'000, '[')), "nested at most 32");
  CHECK_REFUSED(loaded("[" + repeated("[],", 20'000)), "at most 10000 items");
  CHECK_REFUSED(loaded("[" + repeated("[" + repeated("\"\",", 9'000) + "null],", 23)), "at most 200000 values");
}

TEST_CASE("a file with a right checksum is still checked") {
  const std::string text = text_of(pbc_fit());
  const auto with = [&](const std::string& key, const std::string& old, const std::string& value) {
    return loaded(forged(text, '"' + key + "\": " + old, '"' + key + "\": " + value));
  };
  CHECK_REFUSED(with("frailty", "false", "false, \"cure\": true"), "\"cure\" is unknown", "model.events[0]");
  CHECK_REFUSED(with("frailty", "false", "false, \"frailty\": true"), "\"frailty\" is repeated");
  CHECK_REFUSED(with("frailty", "false", "0"), "true or false", "model.events[0].frailty");
  CHECK_REFUSED(with("kind", "\"weibull\"", "\"cox\""), "\"cox\" is unknown", "baseline.kind");
  CHECK_REFUSED(with("kind", "\"weibull\"", "\"spline\""), "needs functions");
  CHECK_REFUSED(with("size", "2", "2.5"), "a count", "model.markers[0].mean.size");
  CHECK_REFUSED(with("size", "2", "2000000000"), "size must be from 1");
  CHECK_REFUSED(with("size", "2", "1"), "function 1 of piece 0");
  CHECK_REFUSED(with("degree", "1", "2"), "3 coefficients");
  CHECK_REFUSED(with("starts", "[0]", "[1]"), "at or before 0");
  CHECK_REFUSED(with("marker", "\"\"", "\"other\""), "\"other\"", "not a marker");
  CHECK_REFUSED(with("effect", "0", "2"), "search.factor");
  CHECK_REFUSED(with("theta", "[", "[0, "), "search.theta must have 10 entries, got 11");
  CHECK_REFUSED(with("covariance", "[", "[[1], "), "rows have 1 and 10");
  CHECK_REFUSED(with("names", "[\"log_lambda\"", "[\"lambda\""), "log_lambda where names has lambda");
  CHECK_REFUSED(with("estimates", "[-4", "[-5"), "the estimate of log_lambda");
  const std::string factor = R"([{"covariate": "f", "levels": ["a", "b", "c", "d"]}])";
  const std::string product = edited(text, "\"factors\": []", "\"factors\": " + factor);
  const std::string terms = "\"time_interactions\": [";
  CHECK_REFUSED(loaded(forged(product, terms, terms + '"' + repeated("f:", 15) + "f\"")), "more parameters");
  CHECK_REFUSED(loaded(forged(product, terms, terms + '"' + repeated("x:", 16) + "x\"")), "at most 16 covariates");
  const std::string window = R"({"kind": "recent_change", "lag": 1})";
  CHECK_REFUSED(with("steps", "[", "[" + repeated(window + ",", 15) + window), "at most 250000");
}

/// Every value within a document, the document first.
std::vector<json*> values_in(json& document) {
  std::vector<json*> all{&document};
  for (std::size_t k = 0; k < all.size(); ++k) {
    for (json& item : all[k]->items) all.push_back(&item);
  }
  return all;
}

void mutate(json& document, draws& draw) {
  constexpr std::array odd_numbers{0.0, 1.0, 2.0, 3.0, -1.0, 0.5, 11.0, 12.0, 5000.0, 2e9, 1e300, -1e300, 1e-300};
  constexpr std::array words{"", "a", "x", "death", "gap", "spline", "gompertz", "diagonal", "low_rank"};
  const std::vector<json*> all = values_in(document);
  json& value = *draw.among(all);
  const double choice = draw.uniform();
  const auto any_of = [&](auto& items) {
    return items.begin() + static_cast<int>(draw.uniform(0, 1) * static_cast<double>(items.size()));
  };
  if (choice < 0.2 && &value != &document) {
    json other = *draw.among(all);
    other.key = value.key;
    value = std::move(other);
  } else if (!value.numbers.empty()) {
    *any_of(value.numbers) = draw.among(odd_numbers);
    if (choice > 0.8) value.numbers.pop_back();
  } else if (value.kind == json::type::number) {
    value.number = draw.among(odd_numbers);
  } else if (value.kind == json::type::boolean) {
    value.number = 1 - value.number;
  } else if (value.items.empty()) {
    value = {.kind = json::type::string, .text = draw.among(words), .key = value.key};
  } else if (choice < 0.6) {
    value.items.erase(any_of(value.items));
  } else {
    value.items.push_back(*any_of(value.items));
  }
}

TEST_CASE("mutations behind the checksum load as a model that can be saved again, or are refused") {
  const std::array originals{contents_of(text_of(several::fit())), contents_of(kept_text())};
  draws draw{15};
  int accepted = 0;
  constexpr int trials = 500;
  for (int trial = 0; trial < trials; ++trial) {
    json document = draw.among(originals);
    for (int count = 0; count <= trial % 3; ++count) mutate(document, draw);
    document = contents_of(jh::detail::sealed(document));  // As the parser holds it, which the checksum is of.
    std::string outcome;
    try {
      const jh::fitted_model model = loaded(jh::detail::sealed(document), with_tanh());
      outcome = "it loads, but cannot be saved";
      CHECK(loaded(text_of(model), with_tanh()).names() == model.names());
      ++accepted;
    } catch (const std::invalid_argument& error) {
      CHECK(outcome.empty());
      CHECK_FALSE(several::has(error.what(), "checksum"));
    }
  }
  CHECK(accepted > trials / 20);
  CHECK(accepted < trials / 2);
}

TEST_CASE("a changed byte is refused, or changes nothing") {
  const std::string text = text_of(pbc_fit());
  draws draw{16};
  for (int trial = 0; trial < 500; ++trial) {
    std::string changed = text;
    changed[static_cast<std::size_t>(draw.uniform(0, static_cast<double>(text.size())))] = draw.among(text);
    const std::string outcome = unless_refused([&] { return loaded(changed); }, {"load_model"});
    if (outcome != refused) CHECK(text_of(loaded(changed)) == text);
  }
}

}  // namespace damaged_file_tests
