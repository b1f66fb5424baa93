// A function of the user's cannot be saved. Its name and some of its values are, and tell it from others on loading.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <exception>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "jointhaz/detail/saving/json.hpp"
#include "jointhaz/model/joint_model.hpp"

namespace jointhaz::detail {

using user_function = std::function<double(double)>;

struct probed_function {
  std::string name{};
  std::vector<double> at{};
  std::vector<double> values{};
};

/// NaN if it throws, since a probe may lie where the function was never meant to go.
[[nodiscard]] inline double probe_at(const user_function& f, double x) {
  try {
    return f(x);
  } catch (const std::exception&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

/// Keeps those probes at which the function is finite.
[[nodiscard]] inline probed_function probe(const std::string& name, const user_function& f) {
  // They span the usual units of markers, and avoid round numbers, at which a threshold may sit.
  constexpr std::array points{-110.0, -11.0, -2.3, -0.7, 0.013, 0.11,   0.7,  1.3,
                              2.3,    4.7,   11.0, 37.0, 110.0, 1100.0, 1.1e5};
  probed_function result{name};
  for (const double x : points) {
    const double value = probe_at(f, x);
    if (!std::isfinite(value)) continue;
    result.at.push_back(x);
    result.values.push_back(value);
  }
  return result;
}

/// How the function differs from the saved one, or nothing.
[[nodiscard]] inline std::string difference(const probed_function& saved, const user_function& f) {
  constexpr double rounding = 1e-10;  // Another platform's exp or log may differ in its last digits.
  if (saved.at.size() != saved.values.size()) refuse_format("a function needs a value for each probe");
  for (std::size_t k = 0; k < saved.at.size(); ++k) {
    const double value = probe_at(f, saved.at[k]);
    if (std::abs(value - saved.values[k]) <= rounding * std::abs(saved.values[k])) continue;
    return concatenate("at ", saved.at[k], " it gives ", value, ", and that gave ", saved.values[k]);
  }
  return {};
}

/// Values near these, which differ from one probe to the next.
[[nodiscard]] inline std::vector<double> near(std::vector<double> values, double x) {
  for (double k = 0; double& value : values) value += 0.1 * std::cos(x * ++k);
  return values;
}

template <class Parameter>
[[nodiscard]] std::vector<double> starts_of(const std::vector<Parameter>& parameters) {
  std::vector<double> starts;
  starts.reserve(parameters.size());
  for (const Parameter& one : parameters) starts.push_back(one.start);
  return starts;
}

[[nodiscard]] inline std::vector<traced> as_traced(const std::vector<double>& values) {
  return {values.begin(), values.end()};
}

/// The same as `difference`, for a function whose parameters must have the saved names.
template <class Parameter>
[[nodiscard]] std::string difference(const probed_function& saved, const user_function& f,
                                     const std::vector<Parameter>& fitted, const std::vector<Parameter>& given) {
  const auto same_name = [](const Parameter& a, const Parameter& b) { return a.name == b.name; };
  return std::equal(fitted.begin(), fitted.end(), given.begin(), given.end(), same_name) ? difference(saved, f)
                                                                                         : "it has other parameters";
}

/// The first candidate that does not differ from what was saved. differs(x) says how, or is null if x is another thing.
template <class Candidate, class Differs>
[[nodiscard]] Candidate first_like(const std::string& what, const std::vector<Candidate>& candidates,
                                   const Differs& differs) {
  std::string mismatch;
  for (const Candidate& one : candidates) {
    const std::optional<std::string> found = differs(one);
    if (found && found->empty()) return one;
    mismatch = found.value_or(mismatch);
  }
  if (!mismatch.empty()) refuse_format(what, " is not the one that was fitted: ", mismatch);
  refuse_format(what,
                " is a function of yours, which a file cannot hold: pass a joint_model that has it as the second "
                "argument of load_model");
}

/// A model's listed markers or causes, and its default one.
template <class Part>
[[nodiscard]] std::vector<Part> with_default(std::vector<Part> listed, const Part& usual) {
  listed.push_back(usual);
  return listed;
}

[[nodiscard]] inline std::vector<link> links_in(const joint_model& model) {
  std::vector<link> all;
  for (const event_model& cause : with_default(model.events, model.event))
    all.insert(all.end(), cause.links.begin(), cause.links.end());
  return all;
}

/// The transform with the saved name and values, from any link of the model.
[[nodiscard]] inline user_function transform_like(const probed_function& saved, const joint_model& model) {
  const auto differs = [&](const link& one) -> std::optional<std::string> {
    if (!one.transform() || one.transform_name() != saved.name) return std::nullopt;
    return difference(saved, one.transform());
  };
  return first_like("the transform \"" + saved.name + "\"", links_in(model), differs).transform();
}

}  // namespace jointhaz::detail
