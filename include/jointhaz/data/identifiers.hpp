// Subjects' ids, as integers of any width or as text, and the look-up from an id to its row.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "jointhaz/core/sequence.hpp"

namespace jointhaz {

/// Floating-point ids, as R and many files hold them, must be whole numbers that the type counts exactly.
template <class T>
concept identifier = std::is_arithmetic_v<T> || std::convertible_to<const T&, std::string_view>;

template <class S>
concept identifier_sequence = sequence<S> && identifier<element_t<S>>;

namespace detail {
class id_index;
}

/// A column of ids. Any sequence of them converts to it, and so does a braced list.
class identifiers {
 public:
  template <identifier_sequence Ids>
  identifiers(const Ids& ids)
      : is_text_{!std::is_arithmetic_v<element_t<Ids>>}, is_signed_{!std::is_unsigned_v<element_t<Ids>>} {
    using Id = element_t<Ids>;
    constexpr const char* who = "ids";
    if constexpr (std::is_arithmetic_v<Id>) {
      numbers_ = detail::map_to_vector(who, "id", ids, [&](Id id) {
        if constexpr (std::floating_point<Id>) {
          constexpr int most_bits = 62;  // So that it fits a signed 64-bit integer.
          const bool exact = std::abs(id) <= std::ldexp(Id{1}, std::min(std::numeric_limits<Id>::digits, most_bits));
          if (!exact || std::trunc(id) != id) {
            detail::fail(who, "id must be a whole number that its type counts exactly, got ", id);
          }
          return static_cast<std::uint64_t>(static_cast<std::int64_t>(id));
        } else {
          return static_cast<std::uint64_t>(id);
        }
      });
    } else {
      texts_ = detail::map_to_vector(who, "id", ids, [](const Id& id) { return std::string{std::string_view{id}}; });
    }
  }

  identifiers(std::initializer_list<std::int64_t> ids) : identifiers(std::span{ids}) {}
  identifiers(std::initializer_list<std::string_view> ids) : identifiers(std::span{ids}) {}

  [[nodiscard]] std::size_t size() const { return is_text_ ? texts_.size() : numbers_.size(); }

  [[nodiscard]] std::string text(std::size_t i) const {
    if (is_text_) return texts_[i];
    return is_signed_ ? std::to_string(static_cast<std::int64_t>(numbers_[i])) : std::to_string(numbers_[i]);
  }

  /// Those at these places.
  [[nodiscard]] identifiers subset(const std::vector<Eigen::Index>& places) const {
    identifiers result{std::span<const int>{}};
    result.is_text_ = is_text_;
    result.is_signed_ = is_signed_;
    for (const Eigen::Index i : places) {
      if (is_text_) {
        result.texts_.push_back(detail::nth(texts_, i));
      } else {
        result.numbers_.push_back(detail::nth(numbers_, i));
      }
    }
    return result;
  }

  /// The place at which each id first appears.
  [[nodiscard]] std::vector<Eigen::Index> first_appearances() const {
    std::unordered_map<std::string_view, Eigen::Index> seen;
    std::vector<Eigen::Index> places;
    for (std::size_t i = 0; i < size(); ++i) {
      const std::string_view key =
          is_text_ ? std::string_view{texts_[i]}
                   : std::string_view{reinterpret_cast<const char*>(&numbers_[i]), sizeof(std::uint64_t)};
      if (seen.emplace(key, 0).second) places.push_back(static_cast<Eigen::Index>(i));
    }
    return places;
  }

  [[nodiscard]] std::string label(std::size_t i) const {
    return is_text_ ? detail::concatenate("id \"", text(i), "\"") : detail::concatenate("id ", text(i));
  }

 private:
  friend class detail::id_index;

  bool is_text_;
  bool is_signed_;
  std::vector<std::uint64_t> numbers_;
  std::vector<std::string> texts_;
};

namespace detail {

/// Finds rows by id. It refers to the identifiers that it was made from.
class id_index {
 public:
  static constexpr Eigen::Index missing = -1;

  explicit id_index(const identifiers& ids) : ids_{ids} {
    const auto skips = [](std::uint64_t id, std::uint64_t next) { return next != id + 1; };
    is_count_ = !ids.numbers_.empty() &&
                std::adjacent_find(ids.numbers_.begin(), ids.numbers_.end(), skips) == ids.numbers_.end();
    if (is_count_) return;
    by_number_.reserve(ids.numbers_.size());
    by_text_.reserve(ids.texts_.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const auto row = static_cast<Eigen::Index>(i);
      const Eigen::Index first = ids.is_text_ ? by_text_.emplace(ids.texts_[i], row).first->second
                                              : by_number_.emplace(ids.numbers_[i], row).first->second;
      if (first != row) {
        fail<std::invalid_argument>("subjects", ids.label(i), " is repeated, in rows ", first, " and ", row);
      }
    }
  }

  /// The row of others[i], or `missing`.
  [[nodiscard]] Eigen::Index find(const identifiers& others, std::size_t i) const {
    if (others.is_text_ != ids_.is_text_) {
      fail<std::invalid_argument>("subjects", "ids must be all numbers or all text, but ", others.label(i),
                                  " is not of the subjects' kind");
    }
    const auto row_in = [](const auto& map, const auto& key) {
      const auto found = map.find(key);
      return found == map.end() ? missing : found->second;
    };
    if (ids_.is_text_) return row_in(by_text_, others.texts_[i]);
    const bool sign_bit = static_cast<std::int64_t>(others.numbers_[i]) < 0;
    if (sign_bit && others.is_signed_ != ids_.is_signed_) return missing;
    if (!is_count_) return row_in(by_number_, others.numbers_[i]);
    const std::uint64_t row = others.numbers_[i] - ids_.numbers_.front();
    return row < ids_.size() ? static_cast<Eigen::Index>(row) : missing;
  }

 private:
  const identifiers& ids_;
  bool is_count_;  // Ids that count up by 1 need no table.
  std::unordered_map<std::uint64_t, Eigen::Index> by_number_;
  std::unordered_map<std::string_view, Eigen::Index> by_text_;
};

}  // namespace detail
}  // namespace jointhaz
