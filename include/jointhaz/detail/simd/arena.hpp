// Working memory that comes from the stack, unless the model is very large.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <vector>

#include "jointhaz/detail/simd/block.hpp"

namespace jointhaz::detail {

/// Keep them small: under musl a thread's whole stack is 128 KiB.
template <std::size_t Kibibytes>
class arena {
 public:
  arena() {}  // NOLINT(modernize-use-equals-default): the buffer must not be zeroed.

  [[nodiscard]] std::pmr::memory_resource* resource() { return &resource_; }

 private:
  alignas(64) std::array<std::byte, 1024 * Kibibytes> buffer_;
  std::pmr::monotonic_buffer_resource resource_{buffer_.data(), buffer_.size()};
};

using arena_blocks = std::pmr::vector<block>;

}  // namespace jointhaz::detail
