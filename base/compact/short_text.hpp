#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace batchite {

/// A text of less than 4 GiB that is replaced but never edited, in half the size of a
/// `std::string`. Up to 15 bytes need no allocation.
class ShortText {
 public:
  ShortText() = default;
  template <std::convertible_to<std::string_view> Text>
  ShortText(const Text& text) {
    fill(text);
  }
  ShortText(const ShortText& other) { fill(other); }
  ShortText(ShortText&& other) noexcept
      : bytes_(other.bytes_), inPlace_(std::exchange(other.inPlace_, 0)) {}
  ShortText& operator=(ShortText other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(inPlace_, other.inPlace_);
    return *this;
  }
  ~ShortText() {
    if (inPlace_ == elsewhere) delete[] view().data();
  }

  [[nodiscard]] std::string_view view() const {
    if (inPlace_ != elsewhere) return {bytes_.data(), inPlace_};
    const char* data = nullptr;
    std::uint32_t size = 0;
    std::memcpy(static_cast<void*>(&data), bytes_.data(), sizeof data);
    std::memcpy(&size, &bytes_[sizeof data], sizeof size);
    return {data, size};
  }
  operator std::string_view() const { return view(); }
  [[nodiscard]] bool empty() const { return inPlace_ == 0; }
  bool operator==(const ShortText& other) const { return view() == other.view(); }

 private:
  static constexpr std::uint8_t elsewhere = 0xff;

  void fill(std::string_view text) {
    if (text.size() <= bytes_.size()) {
      inPlace_ = static_cast<std::uint8_t>(text.copy(bytes_.data(), bytes_.size()));
      return;
    }
    char* data = new char[text.size()];
    const auto size = static_cast<std::uint32_t>(text.copy(data, text.size()));
    std::memcpy(bytes_.data(), static_cast<const void*>(&data), sizeof data);
    std::memcpy(&bytes_[sizeof data], &size, sizeof size);
    inPlace_ = elsewhere;
  }

  std::array<char, 15> bytes_{};  ///< The text, or its address and size.
  std::uint8_t inPlace_ = 0;      ///< The size of the text in `bytes_`, or `elsewhere`.
};

}  // namespace batchite
