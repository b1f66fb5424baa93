// Eigen::AutoDiffScalar with derivatives of dynamic size, made safe to mix with constants.
#pragma once

namespace jointhaz::detail {

/// Such a constant has no derivatives at all. Eigen pads it with zeros when it meets a variable, but cannot pad an
/// expression of constants, and then reads out of bounds. This type is the caller's own, except that each operation
/// is evaluated at once.
template <class Dual, class Real>
struct eager_dual : Dual {
  using Dual::Dual;

  eager_dual() = default;
  eager_dual(const Dual& x) : Dual(x) {}

  friend eager_dual operator-(const eager_dual& a) { return -a.base(); }

  friend eager_dual operator+(const eager_dual& a, const eager_dual& b) { return a.base() + b.base(); }
  friend eager_dual operator-(const eager_dual& a, const eager_dual& b) { return a.base() - b.base(); }
  friend eager_dual operator*(const eager_dual& a, const eager_dual& b) { return a.base() * b.base(); }
  friend eager_dual operator/(const eager_dual& a, const eager_dual& b) { return a.base() / b.base(); }

  friend eager_dual operator+(const eager_dual& a, const Real& b) { return a.base() + b; }
  friend eager_dual operator-(const eager_dual& a, const Real& b) { return a.base() - b; }
  friend eager_dual operator*(const eager_dual& a, const Real& b) { return a.base() * b; }
  friend eager_dual operator/(const eager_dual& a, const Real& b) { return a.base() / b; }

  friend eager_dual operator+(const Real& a, const eager_dual& b) { return a + b.base(); }
  friend eager_dual operator-(const Real& a, const eager_dual& b) { return a - b.base(); }
  friend eager_dual operator*(const Real& a, const eager_dual& b) { return a * b.base(); }
  friend eager_dual operator/(const Real& a, const eager_dual& b) { return a / b.base(); }

  friend eager_dual exp(const eager_dual& a) { return exp(a.base()); }
  friend eager_dual log(const eager_dual& a) { return log(a.base()); }

  [[nodiscard]] const Dual& base() const { return *this; }
};

}  // namespace jointhaz::detail
