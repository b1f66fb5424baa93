// Hashes of numbers that are the same on every platform.
#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace jointhaz::detail {

/// A hash with one more word in it, by SplitMix64's mixing function.
[[nodiscard]] inline std::uint64_t hashed(std::uint64_t hash, std::uint64_t word) {
  std::uint64_t x = (hash ^ word) + 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

[[nodiscard]] inline std::uint64_t hashed(std::uint64_t hash, double x) {
  return hashed(hash, std::bit_cast<std::uint64_t>(x == 0 ? 0.0 : x));  // -0 is 0.
}

[[nodiscard]] inline std::uint64_t hashed(std::uint64_t hash, const std::string& text) {
  for (const char letter : text) hash = hashed(hash, std::uint64_t{static_cast<unsigned char>(letter)});
  return hash;
}

}  // namespace jointhaz::detail
