// A vector and a span that take signed indexes, as Eigen's containers do.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <new>
#include <span>
#include <utility>

namespace jointhaz::detail {

template <class T>
class slice {
 public:
  slice() = default;
  slice(T* data, std::ptrdiff_t size) : data_{data}, size_{size} {}
  operator slice<const T>() const { return {data_, size_}; }
  operator std::span<T>() const { return {data_, static_cast<std::size_t>(size_)}; }

  [[nodiscard]] std::ptrdiff_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  [[nodiscard]] T& operator[](std::ptrdiff_t k) const {
    assert(k >= 0 && k < size_);
    return data_[k];
  }
  [[nodiscard]] slice part(std::ptrdiff_t first, std::ptrdiff_t size) const {
    assert(first >= 0 && size >= 0 && first + size <= size_);
    return {data_ + first, size};
  }
  [[nodiscard]] slice from(std::ptrdiff_t first) const { return part(first, size_ - first); }

 private:
  T* data_ = nullptr;
  std::ptrdiff_t size_ = 0;
};

/// The aligned forms of new and delete are slower, so they are taken only where they are needed.
[[nodiscard]] inline void* allocate_bytes(std::size_t bytes, std::size_t alignment) {
  if (alignment > alignof(std::max_align_t)) return ::operator new(bytes, std::align_val_t{alignment});
  return ::operator new(bytes);
}

/// As a conditional expression, clang 14 would call both.
inline void release_bytes(void* memory, std::size_t alignment) {
  if (alignment > alignof(std::max_align_t)) return ::operator delete(memory, std::align_val_t{alignment});
  ::operator delete(memory);
}

/// The engine has lists of over a hundred types. As std::vectors, with their allocators and iterators, they took a
/// third of the time to compile it. Growing moves the entries, so their moves must not throw.
template <class T>
class list {
 public:
  using value_type = T;

  list() = default;
  explicit list(std::ptrdiff_t size) : list{} { resize(size); }
  list(std::ptrdiff_t size, const T& value) : list{} {
    reserve(size);
    while (size_ < size) emplace_back(value);
  }
  list(const list& other) : list{} { append(other.begin(), other.end()); }
  list(list&& other) noexcept { swap(other); }

  /// It keeps its memory.
  list& operator=(const list& other) {
    if (this == &other) return *this;
    clear();
    append(other.begin(), other.end());
    return *this;
  }

  /// It frees the old entries itself. In a template, clang 14 does not destroy the temporary of `a = {size, value}`.
  list& operator=(list&& other) noexcept {
    list taken{std::move(other)};
    swap(taken);
    return *this;
  }

  ~list() {
    clear();
    release_bytes(data_, alignof(T));
  }

  operator slice<T>() { return all(); }
  operator slice<const T>() const { return all(); }

  [[nodiscard]] std::ptrdiff_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] slice<T> all() { return {data_, size_}; }
  [[nodiscard]] slice<const T> all() const { return {data_, size_}; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] T& operator[](std::ptrdiff_t k) { return data_[checked(k)]; }
  [[nodiscard]] const T& operator[](std::ptrdiff_t k) const { return data_[checked(k)]; }
  [[nodiscard]] T& back() { return data_[checked(size_ - 1)]; }
  [[nodiscard]] const T& back() const { return data_[checked(size_ - 1)]; }

  [[gnu::noinline]] void reserve(std::ptrdiff_t capacity) {
    if (capacity <= capacity_) return;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    const std::size_t bytes = static_cast<std::size_t>(capacity) * sizeof(T);
    T* wider = static_cast<T*>(allocate_bytes(bytes, alignof(T)));
    for (std::ptrdiff_t k = 0; k < size_; ++k) {
      ::new (wider + k) T(std::move(data_[k]));
      data_[k].~T();
    }
    release_bytes(std::exchange(data_, wider), alignof(T));
    capacity_ = capacity;
  }

  void resize(std::ptrdiff_t size) {
    truncate(size);
    if (size > capacity_) grow(size);
    for (; size_ < size; ++size_) ::new (end()) T();
  }

  /// The arguments may not refer to entries.
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) grow(size_ + 1);
    ::new (end()) T(std::forward<Arguments>(arguments)...);
    return data_[size_++];
  }

  void push_back(T value) { emplace_back(std::move(value)); }
  void pop_back() { truncate(size_ - 1); }
  void clear() { truncate(0); }

  /// The range may not be of entries.
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    if (const std::ptrdiff_t size = size_ + (last - first); size > capacity_) grow(size);
    for (; first != last; ++size_) ::new (end()) T(*first++);
  }

  void insert(const T* place, T value) {
    const std::ptrdiff_t k = place - data_;
    push_back(std::move(value));
    for (std::ptrdiff_t j = size_ - 1; j > k; --j) std::swap(data_[j], data_[j - 1]);
  }

  /// Drops the entries from `size` on.
  void truncate(std::ptrdiff_t size) {
    while (size_ > size) data_[--size_].~T();
  }

  /// The others keep their order.
  template <class Predicate>
  void erase_if(const Predicate& is_unwanted) {
    std::ptrdiff_t kept = 0;
    for (T& entry : *this) {
      if (is_unwanted(entry)) continue;
      if (&entry != data_ + kept) data_[kept] = std::move(entry);
      ++kept;
    }
    truncate(kept);
  }

  friend bool operator==(const list& a, const list& b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

 private:
  [[nodiscard]] std::ptrdiff_t checked(std::ptrdiff_t k) const {
    assert(k >= 0 && k < size_);
    return k;
  }

  void grow(std::ptrdiff_t size) { reserve(std::max(size, 2 * capacity_)); }

  void swap(list& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::ptrdiff_t size_ = 0;
  std::ptrdiff_t capacity_ = 0;
};

}  // namespace jointhaz::detail
