#pragma once

#include <memory>
#include <utility>

namespace batchite {

/// For a member that usually equals `Value{}`. It is only a null pointer until it is given another
/// value, which goes on the heap.
template <class Value>
class Boxed {
 public:
  Boxed() = default;
  explicit Boxed(Value value) {
    if (value != Value{}) held_ = std::make_unique<Value>(std::move(value));
  }
  Boxed(const Boxed& other) : held_(other.held_ ? std::make_unique<Value>(*other) : nullptr) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    held_ = std::move(other.held_);
    return *this;
  }
  ~Boxed() = default;

  /// Whether a value has been allocated. If not, it reads as `Value{}`.
  [[nodiscard]] bool isHeld() const { return held_ != nullptr; }

  const Value& operator*() const {
    static const Value usual{};
    return held_ ? *held_ : usual;
  }
  const Value* operator->() const { return &**this; }

  /// Allocates the value if need be. The reference is valid until the box is assigned to.
  Value& edit() {
    if (!held_) held_ = std::make_unique<Value>();
    return *held_;
  }

 private:
  std::unique_ptr<Value> held_;
};

}  // namespace batchite
