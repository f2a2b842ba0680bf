#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace batchite {

/// Copies `text` to `at`, and returns where it ends.
inline char* putText(char* at, std::string_view text) {
  if (!text.empty()) std::memcpy(at, text.data(), text.size());
  return at + text.size();
}

/// Builds text from many small pieces, faster than `std::string::append`, which is not inlined. It
/// allocates at least `UsualBytes` at first use.
template <std::size_t UsualBytes>
class TextBuffer {
 public:
  TextBuffer() = default;
  TextBuffer(const TextBuffer&) = default;
  TextBuffer& operator=(const TextBuffer&) = default;
  TextBuffer(TextBuffer&& other) noexcept
      : bytes_(std::move(other.bytes_)), size_(std::exchange(other.size_, 0)) {}
  TextBuffer& operator=(TextBuffer&& other) noexcept {
    bytes_ = std::move(other.bytes_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// Returns the end of the text, where up to `bytes` may be written. Then call `endAt` with the
  /// new end.
  char* room(std::size_t bytes) {
    if (bytes_.size() - size_ < bytes) grow(bytes);
    return bytes_.data() + size_;
  }
  void endAt(const char* end) { size_ = static_cast<std::size_t>(end - bytes_.data()); }

  /// Each part is a character, or something that converts to `std::string_view`.
  void append(const auto&... parts) { appendViews(viewOf(parts)...); }
  void cutTo(std::size_t size) { size_ = size; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::string take() {
    bytes_.resize(std::exchange(size_, 0));
    return std::exchange(bytes_, {});
  }

 private:
  static std::string_view viewOf(std::string_view text) { return text; }
  static std::string_view viewOf(const char& letter) { return {&letter, 1}; }

  void appendViews(auto... parts) {
    char* at = room((parts.size() + ...));
    ((at = putText(at, parts)), ...);
    endAt(at);
  }

  [[gnu::noinline]] void grow(std::size_t bytes) {
    bytes_.resize(std::max(UsualBytes, 2 * (size_ + bytes)));
  }

  std::string bytes_;  ///< The text is its first `size_` bytes.
  std::size_t size_ = 0;
};

}  // namespace batchite
