#pragma once

#include <string>

#include "api/http/message.hpp"
#include "emulator/config/options.hpp"
#include "emulator/engine/engine.hpp"
#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

/// An engine on a thread of its own, which any other thread may call.
class Embedded {
 public:
  explicit Embedded(Options options);
  ~Embedded() { loop_.stop(); }

  [[nodiscard]] Engine& engine() { return engine_; }

  api::Response send(api::Request request);
  /// Makes a control call, and returns its body. Throws `std::invalid_argument` if the call is bad,
  /// and `std::runtime_error` if it fails.
  std::string control(std::string method, const std::string& path, std::string body = {});

 private:
  EventLoop loop_;
  Engine engine_;
};

}  // namespace batchite::emulator
