// Working memory that is costly to make, kept between uses.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "jointhaz/core/list.hpp"

namespace jointhaz::detail {

/// Threads may share one. It comes to hold as many items as were ever in use at once.
template <class Item>
class pool {
 public:
  /// Calls use(item) with an idle item, or with a new one from make(). If `use` throws, its item is discarded.
  template <class Make, class Use>
  void lend(const Make& make, const Use& use) {
    std::unique_ptr<Item> item;
    if (const std::lock_guard<std::mutex> lock{mutex_}; !idle_.empty()) {
      item = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!item) item = make();
    use(*item);
    const std::lock_guard<std::mutex> lock{mutex_};
    idle_.push_back(std::move(item));
  }

  /// None may be in use.
  void clear() { idle_.clear(); }

 private:
  std::mutex mutex_;
  list<std::unique_ptr<Item>> idle_;
};

/// make_shared, for what owns a pool. In any file that releases a shared_ptr, g++ optimises the destructor of each type
/// that was given to make_shared, and every virtual function of its members. A deleter's pointer hides them.
template <class Owner, class... Arguments>
[[nodiscard]] std::shared_ptr<Owner> share_new(Arguments&&... arguments) {
  return {new Owner{std::forward<Arguments>(arguments)...}, +[](Owner* owner) { delete owner; }};
}

}  // namespace jointhaz::detail
