// A cohort's conditional log-likelihood with its analytic derivatives, in one pass.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "jointhaz/cohort/block_evaluator.hpp"
#include "jointhaz/core/threads.hpp"

namespace jointhaz {

/// The caller's memory for the derivatives; an empty span is not computed. With n subjects, P shared parameters and
/// p coefficients in each marker, matrices are column-major with a row for each subject.
///
/// The shared parameters are the baseline's, then gamma if the model has a matrix of covariates, then alpha if it has
/// a marker. The baseline's are (log lambda, log rho), (log lambda, growth), the log rates, or a spline's coefficients.
struct gradient_buffers {
  std::span<double> parameters{};        // P
  std::span<double> linear_predictor{};  // n: in each subject's gamma'x
  std::span<double> markers{};           // n by p
  std::span<double> scores{};            // n by P: each subject's part of `parameters`
  std::span<double> hessians{};          // n by p * p: second derivatives in the subject's own coefficients
};

/// A column-major Eigen matrix or array, or a standard container, as one of those buffers.
template <class Plain>
  requires requires(Plain& plain) {
    { plain.data() } -> std::same_as<double*>;
    requires !eigen_dense<Plain> || std::same_as<Plain, typename Plain::PlainObject>;
    requires !requires { requires Plain::IsRowMajor != 0 && Plain::IsVectorAtCompileTime == 0; };
  }
[[nodiscard]] std::span<double> buffer(Plain& plain) {
  return {plain.data(), static_cast<std::size_t>(plain.size())};
}

/// P, the number of shared parameters.
template <vectorised_model M>
[[nodiscard]] Eigen::Index parameter_count(const M& model) {
  const detail::model_parts<M> parts{model};
  const detail::hazard_form form = parts.form();
  return static_cast<Eigen::Index>(form.baseline.parameters()) + parts.covariates() + (form.coefficients() > 0 ? 1 : 0);
}

namespace detail {

/// Writes one segment's rows of the buffers, and its sums: of each shared derivative, then of the log-likelihood.
template <depth Wanted, vectorised_model M>
void differentiate_rows(const M& model, const cohort& data, Eigen::Index begin, Eigen::Index end,
                        const gradient_buffers& out, std::span<double> sums) {
  const Eigen::Index n = data.size();
  const model_parts<M> parts{model};
  block_evaluator<M, Wanted> evaluator{model, data};
  const hazard_form& form = evaluator.form();
  const std::size_t p = form.coefficients();
  arena_blocks totals{sums.size(), evaluator.memory()};
  evaluator.run([&] {
    set_zero(totals);

    for (Eigen::Index first = begin; first < end; first += lanes) {
      const auto write = [&](std::span<double> matrix, std::size_t column, const block& values) {
        if (!matrix.empty()) store(values, &matrix[column * static_cast<std::size_t>(n)], first, n);
      };
      std::size_t next = 0;
      const auto score = [&](const block& values) {
        totals[next] += values;
        write(out.scores, next++, values);
      };
      totals.back() += evaluator.evaluate(first);
      const std::span<const block> terms = evaluator.terms();
      for (std::size_t k = 0; k < form.baseline.parameters(); ++k) score(terms[hazard_form::baseline_column(k)]);
      for (Eigen::Index k = 0; k < parts.covariates(); ++k) {
        block x;
        parts.load_covariate(first, k, x);
        score(x * terms[0]);
      }
      write(out.linear_predictor, 0, terms[0]);
      block by_alpha = 0.0;
      for (std::size_t k = 0; k < p; ++k) {
        by_alpha += evaluator.coefficients()[k] * terms[form.marker_column(k)];
        write(out.markers, k, form.alpha * terms[form.marker_column(k)]);
      }
      if (p > 0) score(by_alpha);
      if constexpr (Wanted == depth::hessian) {
        for (std::size_t k = 0; k < p * p; ++k) {
          write(out.hessians, k, form.alpha * (form.alpha * terms[form.pair_column(0, k)]));
        }
      }
    }
    return sum_of(totals.back());
  });
  std::transform(totals.begin(), totals.end(), sums.begin(), [](const block& total) { return sum_of(total); });
}

}  // namespace detail

/// Returns the log-likelihood and fills the buffers. On one thread it allocates nothing, extreme subjects apart.
/// A subject whose contribution is below -1e280 adds nothing to the derivatives. After an error the buffers' contents
/// are unspecified.
template <vectorised_model M>
double log_likelihood_gradient(const M& model, const cohort& data, const gradient_buffers& out, threads team = {}) {
  constexpr const char* who = "log_likelihood_gradient";
  detail::require_same_size(who, model, data);
  const auto n = static_cast<std::size_t>(data.size());
  const auto shared = static_cast<std::size_t>(parameter_count(model));
  const std::size_t p = detail::model_parts<M>{model}.form().coefficients();
  const auto require_buffer = [](const char* name, std::span<double> given, std::size_t needed) {
    if (!given.empty()) detail::require_size(who, name, given.size(), "the result", needed);
  };
  require_buffer("parameters", out.parameters, shared);
  require_buffer("linear_predictor", out.linear_predictor, n);
  require_buffer("markers", out.markers, n * p);
  require_buffer("scores", out.scores, n * shared);
  require_buffer("hessians", out.hessians, n * p * p);

  const detail::segments parts{data.size(), detail::cohort_grain};
  const auto count = static_cast<std::size_t>(parts.count());
  detail::arena<4> memory;
  std::pmr::vector<double> sums((count + 1) * (shared + 1), memory.resource());
  const auto sums_of = [&](std::size_t segment) { return std::span{sums}.subspan(segment * (shared + 1), shared + 1); };
  detail::for_each_segment(parts.count(), team, [&](Eigen::Index segment) {
    const auto differentiate = out.hessians.empty() ? &detail::differentiate_rows<detail::depth::gradient, M>
                                                    : &detail::differentiate_rows<detail::depth::hessian, M>;
    differentiate(model, data, parts.begin(segment), parts.end(segment), out,
                  sums_of(static_cast<std::size_t>(segment)));
  });
  const std::span<double> total = sums_of(count);
  for (std::size_t segment = 0; segment < count; ++segment) {
    std::transform(total.begin(), total.end(), sums_of(segment).begin(), total.begin(), std::plus<>{});
  }
  if (std::any_of(total.begin(), total.end(), [](double sum) { return detail::is_nan(sum); })) {
    detail::fail(who, "the derivatives overflow in opposite directions");
  }
  std::copy_n(total.begin(), out.parameters.size(), out.parameters.begin());
  return total.back();
}

/// The log-likelihood and the derivatives that gradient_buffers describes.
struct cohort_gradient {
  double log_likelihood = 0;
  Eigen::VectorXd parameters;
  Eigen::VectorXd linear_predictor;
  Eigen::MatrixXd markers;
};

template <vectorised_model M>
[[nodiscard]] cohort_gradient log_likelihood_gradient(const M& model, const cohort& data, threads team = {}) {
  const auto p = static_cast<Eigen::Index>(detail::model_parts<M>{model}.form().coefficients());
  cohort_gradient result{0, Eigen::VectorXd(parameter_count(model)), Eigen::VectorXd(data.size()),
                         Eigen::MatrixXd(data.size(), p)};
  const gradient_buffers out{buffer(result.parameters), buffer(result.linear_predictor), buffer(result.markers)};
  result.log_likelihood = log_likelihood_gradient(model, data, out, team);
  return result;
}

/// Makes the compiler's first error say why a model has no analytic gradient.
template <cohort_model M>
  requires(!vectorised_model<M>)
cohort_gradient log_likelihood_gradient(const M& /*model*/, const cohort& /*data*/, const auto&... /*rest*/) {
  static_assert(vectorised_model<M>,
                "an analytic gradient needs doubles, a Weibull, Gompertz, piecewise or spline baseline, markers on a "
                "basis and the "
                "default policy; for any other model, pass dual numbers to log_likelihood");
  return {};
}

}  // namespace jointhaz
