// Reads the tables that ship with the examples and tests: commas, one header row, no quoting.
// It is not a general CSV reader, and refuses what it does not understand. The library itself reads no files.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

class table {
 public:
  explicit table(const std::string& path) : path_{path} {
    std::ifstream file{path};
    std::string line;
    if (!std::getline(file, line)) throw std::runtime_error{"cannot read " + path};
    names_ = split(line);
    while (std::getline(file, line)) {
      rows_.push_back(split(line));
      if (rows_.back().size() != names_.size()) refuse(size() - 1, "does not have one cell for each column");
    }
  }

  [[nodiscard]] Eigen::Index size() const { return std::ssize(rows_); }

  [[nodiscard]] const std::string& text(Eigen::Index row, const std::string& name) const {
    const auto found = std::find(names_.begin(), names_.end(), name);
    if (found == names_.end()) throw std::runtime_error{path_ + " has no column " + name + " in its first line"};
    return rows_.at(static_cast<std::size_t>(row))[static_cast<std::size_t>(found - names_.begin())];
  }

  [[nodiscard]] double number(Eigen::Index row, const std::string& name) const {
    const std::string& cell = text(row, name);
    char* end = nullptr;
    const double value = std::strtod(cell.c_str(), &end);
    if (cell.empty() || *end != '\0') refuse(row, "has \"" + cell + "\" for " + name + ", which is not a number");
    return value;
  }

  [[nodiscard]] Eigen::ArrayXd operator[](const std::string& name) const {
    return Eigen::ArrayXd::NullaryExpr(size(), [&](Eigen::Index row) { return number(row, name); });
  }

 private:
  [[nodiscard]] static std::vector<std::string> split(const std::string& line) {
    std::vector<std::string> cells;
    std::istringstream stream{line.substr(0, line.find('\r'))};
    for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
    return cells;
  }

  [[noreturn]] void refuse(Eigen::Index row, const std::string& why) const {
    throw std::runtime_error{path_ + ", line " + std::to_string(row + 2) + ", " + why};
  }

  std::string path_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> rows_;
};
