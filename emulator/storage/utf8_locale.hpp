#pragma once

#include <clocale>

namespace batchite::emulator {

/// Makes this thread take file names as UTF-8, whatever the host program's locale.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    ::uselocale(earlier_);
    if (locale_ != nullptr) ::freelocale(locale_);
  }

 private:
  locale_t locale_ = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t earlier_ = ::uselocale(locale_);
};

}  // namespace batchite::emulator
