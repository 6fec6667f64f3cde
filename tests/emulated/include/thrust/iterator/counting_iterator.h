#pragma once

// The part of Thrust that Syncline uses. The names are Thrust's.

namespace thrust {

template <class T>
class counting_iterator {
 public:
  explicit counting_iterator(T first) : first_(first) {}
  T operator[](T offset) const { return first_ + offset; }

 private:
  T first_;
};

}  // namespace thrust
