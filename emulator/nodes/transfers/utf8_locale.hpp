#pragma once

#include <clocale>

namespace batchite::emulator {

/// Makes this thread take file names as UTF-8, whatever the host program's locale.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(earlier_); }

 private:
  /// Kept for good, since freeing a locale unloads its files.
  static locale_t shared() {
    static locale_t locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t earlier_ = ::uselocale(shared());
};

}  // namespace batchite::emulator
