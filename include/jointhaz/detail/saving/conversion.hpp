// Turns the types of fields.hpp into JSON values, and back with every value checked.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "jointhaz/detail/saving/fields.hpp"

namespace jointhaz::detail {

template <class T>
concept json_number = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

template <class T>
concept json_optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept json_array = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
concept has_saved_form = requires(const T& value) {
  { restored(saved_form(value)) } -> std::same_as<T>;
};

/// It may hold a function of the user's, which loading asks for again.
template <class T>
concept has_saved_function = requires(const T& value, const joint_model& with_functions) {
  { restored(saved_form(value), with_functions) } -> std::same_as<T>;
};

/// -0 is written as 0, since the checksum does not tell them apart.
[[nodiscard]] double saved_number(auto value) { return static_cast<double>(value) + 0.0; }

// NOLINTBEGIN(misc-no-recursion): each call is for another type.

template <class T>
[[nodiscard]] json to_json(const T& value) {
  json result;
  if constexpr (std::is_arithmetic_v<T>) {
    result = {json_number<T> ? json::type::number : json::type::boolean, saved_number(value)};
  } else if constexpr (std::same_as<T, std::string>) {
    if (!is_utf8(value)) refuse_format("names must be in UTF-8, but \"", value, "\" is not");
    result = {json::type::string, 0, value};
  } else if constexpr (std::is_enum_v<T>) {
    result = {json::type::string, 0, words_for(value).at(static_cast<std::size_t>(value))};
  } else if constexpr (json_optional<T>) {
    if (value) result = to_json(*value);
  } else if constexpr (json_array<T>) {
    result.kind = json::type::array;
    for (const auto& item : value) {
      if constexpr (json_number<typename T::value_type>) {
        result.numbers.push_back(saved_number(item));
      } else {
        result.items.push_back(to_json(item));
      }
    }
  } else if constexpr (has_saved_form<T> || has_saved_function<T>) {
    result = to_json(saved_form(value));
  } else {
    result.kind = json::type::object;
    const auto add = [&result](const char* key, const auto& member) {
      result.items.push_back(to_json(member));
      result.items.back().key = key;
    };
    T fields = value;  // list_fields also serves reading, so it takes no constant.
    list_fields(add, fields);
  }
  return result;
}

class json_reader {
 public:
  explicit json_reader(const joint_model& with_functions) : with_functions_{with_functions} {}

  /// An error gains the place at which it was found, as in model.events[0].links[1].
  template <class T>
  [[nodiscard]] T read_whole(const json& value) {
    try {
      return read<T>(value);
    } catch (const std::logic_error& error) {
      refuse_format(error.what(), place_.empty() ? "" : concatenate(" (in ", place_.substr(1), ")"));
    }
  }

 private:
  static void require_kind(const json& value, json::type kind, const char* words) {
    if (value.kind != kind) refuse_format("expected ", words);
  }

  /// Every integer in a file is a count or an index.
  template <json_number T>
  [[nodiscard]] static T number(double x) {
    if (std::integral<T> && !(x >= 0 && x <= std::numeric_limits<int>::max() && x == std::floor(x))) {
      refuse_format("expected a count or an index, got ", x);
    }
    return static_cast<T>(x);
  }

  template <class T>
  [[nodiscard]] T read(const json& value) {
    if constexpr (std::same_as<T, bool>) {
      require_kind(value, json::type::boolean, "true or false");
      return value.number != 0;
    } else if constexpr (json_number<T>) {
      require_kind(value, json::type::number, "a number");
      return number<T>(value.number);
    } else if constexpr (std::same_as<T, std::string>) {
      require_kind(value, json::type::string, "a string");
      return value.text;
    } else if constexpr (std::is_enum_v<T>) {
      return read_word<T>(read<std::string>(value));
    } else if constexpr (json_optional<T>) {
      return value.kind == json::type::null ? T{} : T{read<typename T::value_type>(value)};
    } else if constexpr (json_array<T>) {
      return read_array<typename T::value_type>(value);
    } else if constexpr (has_saved_function<T>) {
      return restored(read<decltype(saved_form(std::declval<T>()))>(value), with_functions_);
    } else if constexpr (has_saved_form<T>) {
      return restored(read<decltype(saved_form(std::declval<T>()))>(value));
    } else {
      return read_object<T>(value);
    }
  }

  template <class T>
  [[nodiscard]] T read_at(const std::string& step, const json& value) {
    place_ += step;
    T result = read<T>(value);
    place_.resize(place_.size() - step.size());
    return result;
  }

  template <class T>
  [[nodiscard]] static T read_word(const std::string& text) {
    constexpr auto words = words_for(T{});
    for (std::size_t k = 0; k < words.size(); ++k) {
      if (text == words[k]) return static_cast<T>(k);
    }
    refuse_format("\"", text, "\" is unknown, and may need a newer release of jointhaz");
  }

  template <class Item>
  [[nodiscard]] std::vector<Item> read_array(const json& value) {
    require_kind(value, json::type::array, "an array");
    std::vector<Item> items;
    items.reserve(value.numbers.size() + value.items.size());
    if constexpr (json_number<Item>) {
      if (!value.items.empty()) refuse_format("expected only numbers");
      for (const double x : value.numbers) items.push_back(number<Item>(x));
    } else {
      if (!value.numbers.empty()) refuse_format("expected no numbers");
      for (const json& item : value.items) items.push_back(read_at<Item>(concatenate("[", items.size(), "]"), item));
    }
    return items;
  }

  template <class T>
  [[nodiscard]] T read_object(const json& value) {
    require_kind(value, json::type::object, "an object");
    T result{};
    for (const json& item : value.items) {
      if (value.find(item.key) != &item) refuse_format("the field \"", item.key, "\" is repeated");
      bool is_known = false;
      const auto take = [&]<class Member>(const char* key, Member& member) {
        if (item.key != key) return;
        member = read_at<Member>(concatenate(".", key), item);
        is_known = true;
      };
      list_fields(take, result);
      if (!is_known) refuse_format("the field \"", item.key, "\" is unknown, and may need a newer release of jointhaz");
    }
    return result;
  }

  const joint_model& with_functions_;
  std::string place_;
};

// NOLINTEND(misc-no-recursion)

}  // namespace jointhaz::detail
