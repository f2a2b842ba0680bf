// The C++ interface. It is all in this header, over the C one, so that no string or exception
// passes between your C++ library and the one inside libbatchite.

#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "batchite/batchite.h"

namespace batchite {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  ///< Path and query, escaped as on the wire.
  std::string body{};
  Headers headers{};
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;

  /// The header's value, with its name in any case; empty if it is absent.
  [[nodiscard]] std::string header(std::string_view name) const;
};

/// Something that was assumed, simulated or only echoed, or is due to be retired.
struct ListedNotice {
  std::string code;    ///< Such as `UnlistedImage`.
  std::string record;  ///< Such as `pool p`.
  std::string message;
  std::string cure;
};

/// A running Azure Batch account. Many can live in one process, and any thread may call one.
/// Destroying it leaves no process, thread or file.
class Emulator {
 public:
  /// `options` is the config file's JSON, such as `{"clock": "manual"}`. Unless they name a port, a
  /// free one is used. Throws `std::invalid_argument` for a bad option, and `std::runtime_error` if
  /// it cannot listen.
  explicit Emulator(std::string_view options = "{}");

  /// Such as `http://127.0.0.1:40123`.
  [[nodiscard]] const std::string& endpoint() const { return running_->endpoint; }
  [[nodiscard]] const std::string& account() const { return running_->account; }
  [[nodiscard]] const std::string& key() const { return running_->key; }
  /// The link that opens the dashboard. It holds a token, but not the key.
  [[nodiscard]] std::string dashboardUrl() const { return batchite_dashboard_url(handle()); }
  /// The variables that point a client at this emulator, sign it in and make it trust the `https`
  /// endpoint. The files that they name last as long as the emulator. Throws `std::runtime_error`
  /// if those cannot be written.
  [[nodiscard]] std::map<std::string, std::string> environment() const;

  /// Answers a Batch request or a control call without a socket. One with no `Authorization` header
  /// is given the account's credential.
  Response send(const Request& request);

  [[nodiscard]] std::chrono::system_clock::time_point now();
  /// Moves the clock forwards, and returns once all that fell due has happened.
  void advance(std::chrono::microseconds by) { check(batchite_advance(handle(), by.count())); }
  /// Replaces the rules by this JSON array. Throws `std::invalid_argument` if it is bad.
  void setRules(std::string_view rules) {
    check(batchite_set_rules(handle(), cText(std::string(rules))));
  }
  /// Adds the fault that this JSON object describes, and returns its id. Throws
  /// `std::invalid_argument` if it is bad.
  int addFault(std::string_view fault);
  /// What it has done stays done. Throws `std::runtime_error` if there is no such fault.
  void removeFault(int id) { check(batchite_remove_fault(handle(), id)); }
  void clearFaults() { check(batchite_clear_faults(handle())); }
  /// Returns once nothing is under way. Throws `std::runtime_error`, saying what still is, after
  /// `timeout` of real time.
  void waitUntilAtRest(std::chrono::milliseconds timeout = std::chrono::seconds(30)) {
    check(batchite_wait_until_at_rest(handle(), timeout.count()));
  }
  /// Kills all tasks and goes back to the state at start.
  void reset() { check(batchite_reset(handle())); }
  /// Those since the start or the last reset.
  [[nodiscard]] std::vector<ListedNotice> notices();
  /// With the option `strict`, throws `std::runtime_error` if there has been a notice that
  /// `allowNotice` does not name. Call it at the end of a test.
  void checkStrict() {
    if (running_) check(batchite_check_strict(handle()));
  }

 private:
  template <class Value>
  using Owned = std::unique_ptr<Value, void (*)(Value*)>;

  struct Running {
    Owned<batchite_emulator> handle;
    std::string endpoint;
    std::string account;
    std::string key;
  };

  [[nodiscard]] batchite_emulator* handle() const { return running_->handle.get(); }

  static void check(batchite_error* result) {
    const Owned<batchite_error> error(result, batchite_error_free);
    if (!error) return;
    if (error->code == BATCHITE_INVALID_ARGUMENT) throw std::invalid_argument(error->message);
    throw std::runtime_error(error->message);
  }

  static const char* cText(const std::string& text) {
    if (text.find('\0') == std::string::npos) return text.c_str();
    throw std::invalid_argument("only a request's body can hold a zero byte");
  }

  std::unique_ptr<Running> running_;
};

/// Such as `0.1.0`.
inline std::string_view version() {
  return batchite_version();
}

inline std::string Response::header(std::string_view name) const {
  const auto sameLetter = [](char one, char other) {
    const auto small = [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    return small(one) == small(other);
  };
  for (const auto& [given, value] : headers) {
    if (std::equal(given.begin(), given.end(), name.begin(), name.end(), sameLetter)) return value;
  }
  return {};
}

inline Emulator::Emulator(std::string_view options) {
  batchite_emulator* made = nullptr;
  check(batchite_create(cText(std::string(options)), &made));
  running_ = std::make_unique<Running>(Running{{made, batchite_destroy},
                                               batchite_endpoint(made),
                                               batchite_account(made),
                                               batchite_key(made)});
}

inline std::map<std::string, std::string> Emulator::environment() const {
  const batchite_pair* pair = nullptr;
  check(batchite_environment(handle(), &pair));
  std::map<std::string, std::string> variables;
  for (; pair->name != nullptr; ++pair) variables.emplace(pair->name, pair->value);
  return variables;
}

inline Response Emulator::send(const Request& request) {
  std::vector<batchite_pair> headers;
  headers.reserve(request.headers.size() + 1);
  for (const auto& [name, value] : request.headers) headers.push_back({cText(name), cText(value)});
  headers.push_back({nullptr, nullptr});

  batchite_response* made = nullptr;
  check(batchite_send(handle(), cText(request.method), cText(request.target), headers.data(),
                      request.body.data(), request.body.size(), &made));
  const Owned<batchite_response> answer(made, batchite_response_free);
  Response response{answer->status, {}, {answer->body, answer->body_size}};
  for (const batchite_pair* pair = answer->headers; pair->name != nullptr; ++pair) {
    response.headers.emplace_back(pair->name, pair->value);
  }
  return response;
}

inline std::chrono::system_clock::time_point Emulator::now() {
  using Clock = std::chrono::system_clock;
  batchite_time time{};
  check(batchite_now(handle(), &time));
  return Clock::time_point(std::chrono::seconds(time.seconds)) +
         std::chrono::duration_cast<Clock::duration>(std::chrono::nanoseconds(time.nanoseconds));
}

inline int Emulator::addFault(std::string_view fault) {
  int id = 0;
  check(batchite_add_fault(handle(), cText(std::string(fault)), &id));
  return id;
}

inline std::vector<ListedNotice> Emulator::notices() {
  batchite_notice* made = nullptr;
  check(batchite_notices(handle(), &made));
  const Owned<batchite_notice> first(made, batchite_notices_free);
  std::vector<ListedNotice> listed;
  for (const batchite_notice* it = first.get(); it != nullptr; it = it->next) {
    listed.push_back({it->code, it->record, it->message, it->cure});
  }
  return listed;
}

}  // namespace batchite
