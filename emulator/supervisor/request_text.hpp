#pragma once

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {

inline char* takeString(char*& text) {
  char* string = text;
  text += std::strlen(text) + 1;
  return string;
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

/// It ends in a null pointer, and its strings point into the text.
using List = std::unique_ptr<char*[], Free>;  // NOLINT(modernize-avoid-c-arrays)

inline List takeList(char*& text) {
  const std::size_t count = std::strtoul(takeString(text), nullptr, 10);
  List strings(static_cast<char**>(std::calloc(count + 1, sizeof(char*))));
  if (!strings) std::abort();
  for (std::size_t index = 0; index < count; ++index) strings[index] = takeString(text);
  return strings;
}

/// Reads the next request, and returns its text. Null when there will be no more.
inline std::unique_ptr<char, Free> receive(Request& request) {
  if (!readExactly(requestDescriptor, &request, sizeof request)) return nullptr;
  std::unique_ptr<char, Free> text(static_cast<char*>(std::malloc(request.textBytes + 1)));
  if (!text) std::abort();
  return readExactly(requestDescriptor, text.get(), request.textBytes) ? std::move(text) : nullptr;
}

/// Returns false if the socket has been closed.
inline bool forward(int socket, const Request& request, const char* text) {
  std::array parts{iovec{const_cast<Request*>(&request), sizeof request},
                   iovec{const_cast<char*>(text), request.textBytes}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  // No signal can cut this short, since they are all blocked.
  return ::sendmsg(socket, &message, MSG_NOSIGNAL) ==
         static_cast<ssize_t>(sizeof request + request.textBytes);
}

}  // namespace batchite::supervisor
