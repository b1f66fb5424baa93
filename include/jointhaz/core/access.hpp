// How the library's own functions reach what a public class keeps private.
#pragma once

#include <utility>

namespace jointhaz::detail {

/// A class that befriends this has a private `contents()`, and may have private constructors.
struct access {
  template <class Public>
  [[nodiscard]] static decltype(auto) contents(const Public& object) {
    return object.contents();
  }

  template <class Public, class... Parts>
  [[nodiscard]] static Public make(Parts&&... parts) {
    return Public(std::forward<Parts>(parts)...);
  }
};

}  // namespace jointhaz::detail
