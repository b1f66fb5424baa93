// Reads the fields of R's lists, and makes R's vectors and matrices.
#pragma once

#include <Rcpp/Lightest>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <jointhaz/jointhaz.hpp>
#include <string>
#include <vector>

namespace glue {

namespace jh = jointhaz;
using Rcpp::List;
using Rcpp::Named;
using Rcpp::NumericVector;
using strings = std::vector<std::string>;

/// A named list. A field that is absent is NULL, as in R.
class fields {
 public:
  fields(SEXP list) : list_(list) {}  // In braces it would be the only entry of a new list.

  [[nodiscard]] SEXP operator[](const char* name) const {
    return list_.containsElementNamed(name) ? SEXP{list_[name]} : R_NilValue;
  }
  [[nodiscard]] bool has(const char* name) const { return Rf_length((*this)[name]) > 0; }
  [[nodiscard]] bool flag(const char* name) const { return Rcpp::as<bool>((*this)[name]); }
  [[nodiscard]] int integer(const char* name) const { return Rcpp::as<int>((*this)[name]); }
  [[nodiscard]] double number(const char* name) const { return Rcpp::as<double>((*this)[name]); }
  [[nodiscard]] std::uint64_t seed() const { return static_cast<std::uint64_t>(integer("seed")); }
  [[nodiscard]] NumericVector numbers(const char* name) const {
    return has(name) ? NumericVector{(*this)[name]} : NumericVector(0);
  }
  [[nodiscard]] std::string text(const char* name) const { return has(name) ? texts(name)[0] : ""; }

  /// In UTF-8. NA is the empty text, which the library takes as missing.
  [[nodiscard]] strings texts(const char* name) const { return has(name) ? utf8((*this)[name]) : strings{}; }
  [[nodiscard]] strings names() const { return list_.size() > 0 ? utf8(list_.names()) : strings{}; }

  /// The entries of a list, each as a T.
  template <class T = fields>
  [[nodiscard]] std::vector<T> each(const char* name) const {
    std::vector<T> entries;
    SEXP list = (*this)[name];
    entries.reserve(static_cast<std::size_t>(Rf_xlength(list)));
    for (R_xlen_t k = 0; k < Rf_xlength(list); ++k) entries.emplace_back(VECTOR_ELT(list, k));
    return entries;
  }

 private:
  [[nodiscard]] static strings utf8(const Rcpp::CharacterVector& given) {
    strings all;
    all.reserve(static_cast<std::size_t>(given.size()));
    for (SEXP one : given) all.emplace_back(one == NA_STRING ? "" : Rf_translateCharUTF8(one));
    return all;
  }

  List list_;
};

[[nodiscard]] inline Rcpp::CharacterVector to_r(const strings& texts) {
  Rcpp::CharacterVector result(texts.size());
  for (R_xlen_t k = 0; const std::string& text : texts) SET_STRING_ELT(result, k++, Rf_mkCharCE(text.c_str(), CE_UTF8));
  return result;
}

/// An Eigen vector as a vector, and a matrix as a matrix. Both keep their entries by columns.
template <jh::eigen_dense Array>
[[nodiscard]] NumericVector to_r(const Array& values) {
  NumericVector result(values.data(), values.data() + values.size());
  if (!Array::IsVectorAtCompileTime)
    result.attr("dim") = Rcpp::IntegerVector{static_cast<int>(values.rows()), static_cast<int>(values.cols())};
  return result;
}

/// A number from each of some records.
template <class Records, class Read>
[[nodiscard]] NumericVector column_of(const Records& records, const Read& read) {
  NumericVector result(std::ssize(records));
  std::transform(records.begin(), records.end(), result.begin(),
                 [&](const auto& record) { return static_cast<double>(std::invoke(read, record)); });
  return result;
}

}  // namespace glue
