// Connects a cohort model to the vectorised kernels, one block of rows at a time.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <memory_resource>
#include <span>
#include <type_traits>

#include "jointhaz/cohort/cohort.hpp"
#include "jointhaz/cohort/model_parts.hpp"
#include "jointhaz/detail/simd/block_terms.hpp"
#include "jointhaz/event/contribution.hpp"

namespace jointhaz::detail {

template <cohort_model M>
void require_same_size(const char* who, const M& model, const cohort& data) {
  if constexpr (per_subject<M>) require_size(who, "the cohort", data.size(), "the model", model.size());
}

/// The weighted log-contribution of one row, by the scalar path.
template <cohort_model M>
[[nodiscard]] auto row_contribution(const M& model, const cohort& data, Eigen::Index row) {
  return naming_row(row, [&] {
    const auto each = log_contribution(of_subject(model, row), data.subject(row));
    return weighted<std::remove_const_t<decltype(each)>>(data.weight(row), each);
  });
}

template <vectorised_model M, depth Wanted>
class block_evaluator {
 public:
  block_evaluator(const M& model, const cohort& data)
      : model_{model},
        parts_{model},
        data_{data},
        form_{parts_.form()},
        kernel_{form_, memory_.resource(), Wanted == depth::value ? 1e-10 : 1e-11},
        storage_{form_.coefficients() + 2 * form_.columns(Wanted), memory_.resource()},
        coefficients_{std::span{storage_}.first(form_.coefficients())},
        terms_{std::span{storage_}.subspan(form_.coefficients(), form_.columns(Wanted))},
        scratch_{std::span{storage_}.last(form_.columns(Wanted))} {}

  [[nodiscard]] const hazard_form& form() const { return form_; }
  [[nodiscard]] std::pmr::memory_resource* memory() { return memory_.resource(); }
  [[nodiscard]] std::span<const block> coefficients() const { return coefficients_; }

  /// The weighted derivatives from the latest evaluation. A row below -largest_cumulative_hazard has zeros.
  [[nodiscard]] std::span<const block> terms() const { return terms_; }

  /// Runs `pass`, which evaluates some blocks and returns their sum. Looking at every lane would take a tenth of the
  /// time, so that is done, in a second pass, only if the sum shows that one needs it.
  template <class Pass>
  double run(const Pass& pass) {
    for (careful_ = false;; careful_ = true) {
      if (const double sum = pass(); careful_ || std::abs(sum) < largest_cumulative_hazard) return sum;
    }
  }

  /// The weighted log-contributions of the rows from `first` on. Lanes past the last row are 0.
  [[nodiscard, gnu::flatten, gnu::noinline]] block evaluate(Eigen::Index first) {
    const event_table& table = table_of(data_);
    block eta;
    parts_.load(first, eta, coefficients_);
    block result =
        log_contributions<Wanted>(kernel_, {eta, coefficients_}, outcomes_from(table, first), terms_, scratch_);
    if (!table.weights().empty()) {
      const block weights = block::load(table.weights().data() + first);
      result *= weights;
      if constexpr (Wanted != depth::value) {
        for (block& column : terms_) column *= weights;
      }
    }
    for (Eigen::Index i = data_.size() - first; i < lanes; ++i) {
      result[i] = 0;
      clear_terms(i);
    }
    if (careful_) repair(first, result);
    return result;
  }

 private:
  void clear_terms(Eigen::Index lane) {
    if constexpr (Wanted != depth::value) {
      for (block& column : terms_) column[lane] = 0;
    }
  }

  /// The scalar path gives the limit, or the error that names the cause.
  [[gnu::noinline]] void repair(Eigen::Index first, block& result) {
    for (Eigen::Index i = 0; i < lanes; ++i) {
      if (std::abs(result[i]) < largest_cumulative_hazard) continue;
      result[i] = row_contribution(model_, data_, first + i);
      if (result[i] <= -largest_cumulative_hazard || data_.weight(first + i) == 0) clear_terms(i);
      if (Wanted != depth::value && is_nan(terms_[0][i])) {
        fail<convergence_error>("log_likelihood_gradient", "the derivatives cannot be computed (row ", first + i, ")");
      }
    }
  }

  const M& model_;
  model_parts<M> parts_;
  const cohort& data_;
  hazard_form form_;
  arena<28> memory_;
  hazard_kernel<Wanted> kernel_;
  arena_blocks storage_;
  std::span<block> coefficients_;
  std::span<block> terms_;
  std::span<block> scratch_;
  bool careful_ = false;
};

/// Rows for each segment: enough that setting up an evaluator costs nothing beside them.
inline constexpr Eigen::Index cohort_grain = 4096;

}  // namespace jointhaz::detail
