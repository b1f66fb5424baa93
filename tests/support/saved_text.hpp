// Saved models as text, and edits to them that keep the checksum right.
#pragma once

#include <cmath>
#include <fstream>
#include <jointhaz/detail/saving/document.hpp>
#include <jointhaz/jointhaz.hpp>
#include <sstream>
#include <string>

#include "check.hpp"

namespace saved_text {

inline std::string text_of(const jh::fitted_model& fit) {
  std::ostringstream out;
  jh::save(fit, out);
  return out.str();
}

inline jh::fitted_model loaded(const std::string& text, const jh::joint_model& with_functions = {}) {
  std::istringstream in{text};
  return jh::load_model(in, with_functions);
}

/// A file of version 1. It must never be rewritten.
inline std::string kept_text() {
  std::ostringstream text;
  text << std::ifstream{std::string{JOINTHAZ_TEST_DATA} + "/saved_version_1.json"}.rdbuf();
  return text.str();
}

/// It has the transform that that file asks for.
inline jh::joint_model with_tanh() {
  return {.event = {.links = {jh::transformed(jh::link::value, [](double m) { return std::tanh(m); }, "tanh")}}};
}

/// With the first `old` replaced.
inline std::string edited(std::string text, const std::string& old, const std::string& replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

inline jh::detail::json contents_of(const std::string& text) {
  jh::detail::json document = jh::detail::parse_json(text);
  document.items.pop_back();  // The checksum.
  return document;
}

/// The same edit, with a checksum to match.
inline std::string forged(const std::string& text, const std::string& old, const std::string& replacement) {
  return jh::detail::sealed(contents_of(edited(text, old, replacement)));
}

}  // namespace saved_text
