// The whole text of a saved model: its format, its version and its checksum.
#pragma once

#include <string>

#include "jointhaz/detail/saving/conversion.hpp"
#include "jointhaz/detail/saving/parsing.hpp"

namespace jointhaz::detail {

[[nodiscard]] inline std::string checksum_text(const json& contents) { return hexadecimal(checksum(contents), 16); }

/// The text of an object, with its checksum as one more member.
[[nodiscard]] inline std::string sealed(json contents) {
  contents.items.push_back({.kind = json::type::string, .text = checksum_text(contents), .key = "checksum"});
  std::string text;
  append_json(contents, 0, text);
  return text += '\n';
}

/// The object without its checksum. The version is checked first, since a later one may have another checksum.
[[nodiscard]] inline json unsealed(json document) {
  const json* format = document.find("format");
  const json* version = document.find("version");
  if (format == nullptr || format->text != saved_format || version == nullptr || version->number < 1) {
    refuse_format("the text is JSON, but lacks the format \"", saved_format, "\" or its version");
  }
  if (version->number > saved_version) {
    refuse_format("the format's version is ", version->number, ", and this release reads up to ", saved_version,
                  ": it needs a newer release of jointhaz");
  }
  const json* member = document.find("checksum");
  if (member == nullptr) refuse_format("the checksum is missing");
  const std::string claimed = member->text;
  document.items.erase(document.items.begin() + (member - document.items.data()));
  if (claimed != checksum_text(document)) {
    refuse_format("the checksum does not match: since it was saved, the model was damaged, edited or rounded");
  }
  return document;
}

}  // namespace jointhaz::detail
