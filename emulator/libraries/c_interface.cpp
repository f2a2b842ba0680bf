#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/dashboard.hpp"
#include "base/time.hpp"
#include "batchite/batchite.h"
#include "emulator/libraries/embedded.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct batchite_emulator : batchite::emulator::Embedded {
  using Embedded::Embedded;

  const std::string endpoint = engine().access().httpUrlOf(engine().port());
  const std::string account = engine().options().account;
  const std::string key = engine().options().key;
  const std::string dashboardUrl = batchite::api::dashboardLink(endpoint, key);

  std::mutex environmentMutex;
  std::map<std::string, std::string> environment;
  std::vector<batchite_pair> environmentList;
};

namespace {

template <class Pairs>
std::vector<batchite_pair> listOf(const Pairs& pairs) {
  std::vector<batchite_pair> list;
  list.reserve(pairs.size() + 1);
  for (const auto& [name, value] : pairs) list.push_back({name.c_str(), value.c_str()});
  list.push_back({nullptr, nullptr});
  return list;
}

// The caller sees the base of each of these, whose pointers lead to the members beside it.

struct OwnedError : batchite_error {
  OwnedError(int kind, const char* cause) : batchite_error{kind, nullptr}, text(cause) {
    message = text.c_str();
  }

  std::string text;
};

struct OwnedResponse : batchite_response {
  OwnedResponse(batchite::api::Response answer, bool withBody) : batchite_response{} {
    if (answer.stream) {
      answer.body = batchite::api::readUpTo(*answer.stream, answer.length.value_or(0));
    }
    for (auto& [name, value] : answer.headers.list()) {
      fields.emplace_back(std::move(name), std::move(value));
    }
    fields.emplace_back("Content-Length",
                        std::to_string(answer.length.value_or(answer.body.size())));
    fieldList = listOf(fields);
    if (withBody) content = std::move(answer.body);
    status = answer.status;
    headers = fieldList.data();
    body = content.c_str();
    body_size = content.size();
  }

  std::vector<std::pair<std::string, std::string>> fields;
  std::vector<batchite_pair> fieldList;
  std::string content;
};

/// The first notice, which owns the rest.
struct OwnedNotices : batchite_notice {
  explicit OwnedNotices(nlohmann::json given)
      : batchite_notice{}, listed(std::move(given)), rest(listed.size() - 1) {
    batchite_notice* notice = this;
    for (std::size_t index = 0; notice != nullptr; ++index) {
      const auto text = [&](const char* name) {
        return listed[index].at(name).get_ref<const std::string&>().c_str();
      };
      batchite_notice* following = index < rest.size() ? &rest[index] : nullptr;
      *notice = {following, text("code"), text("record"), text("message"), text("cure")};
      notice = following;
    }
  }

  nlohmann::json listed;
  std::vector<batchite_notice> rest;
};

constexpr batchite_error outOfMemory{BATCHITE_FAILURE, "out of memory"};

batchite_error* makeError(int code, const char* message) noexcept {
  try {
    return new OwnedError(code, message);
  } catch (...) {
    return const_cast<batchite_error*>(&outOfMemory);
  }
}

template <class Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is NULL");
  return pointer;
}

/// Runs `work`. Returns its exception as an error, or null if it succeeds.
batchite_error* attempt(auto work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::invalid_argument& error) {
    return makeError(BATCHITE_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return makeError(BATCHITE_FAILURE, error.what());
  } catch (...) {
    return makeError(BATCHITE_FAILURE, "an exception of unknown type");
  }
}

/// Stores what `make` returns, or returns what it throws.
template <class Result>
batchite_error* produce(Result* result, auto make) noexcept {
  return attempt([&] {
    *required(result, "result") = {};
    *result = make();
  });
}

std::string callControl(batchite_emulator* emulator, const char* method, const std::string& path,
                        std::string body = {}) {
  return required(emulator, "emulator")->control(method, path, std::move(body));
}

nlohmann::json readControl(batchite_emulator* emulator, const std::string& path) {
  return nlohmann::json::parse(callControl(emulator, "GET", path));
}

template <class Length>
std::string bodyWithDuration(const char* name, Length length) {
  // Without the limit, a huge length would overflow into one that the call might accept.
  constexpr auto longest = std::chrono::duration_cast<Length>(batchite::forever);
  const batchite::Duration duration = std::clamp(length, -longest, longest);
  return nlohmann::json{{name, batchite::formatDuration(duration)}}.dump();
}

}  // namespace

const char* batchite_version() {
  return BATCHITE_VERSION;
}

batchite_error* batchite_create(const char* options, batchite_emulator** result) {
  return produce(result, [&] {
    const std::string_view text = options != nullptr ? options : "{}";
    return new batchite_emulator(batchite::emulator::parseOptions(text));
  });
}

void batchite_destroy(batchite_emulator* emulator) {
  delete emulator;
}

const char* batchite_endpoint(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->endpoint.c_str() : nullptr;
}

const char* batchite_account(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->account.c_str() : nullptr;
}

const char* batchite_key(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->key.c_str() : nullptr;
}

const char* batchite_dashboard_url(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->dashboardUrl.c_str() : nullptr;
}

batchite_error* batchite_environment(batchite_emulator* emulator, const batchite_pair** result) {
  return produce(result, [&] {
    const std::scoped_lock lock(required(emulator, "emulator")->environmentMutex);
    if (emulator->environmentList.empty()) {
      emulator->environment =
          emulator->engine().access().clientVariables(emulator->engine().port());
      emulator->environmentList = listOf(emulator->environment);
    }
    return emulator->environmentList.data();
  });
}

batchite_error* batchite_send(batchite_emulator* emulator, const char* method, const char* target,
                              const batchite_pair* headers, const char* body, size_t body_size,
                              batchite_response** result) {
  return produce(result, [&] {
    required(emulator, "emulator");
    batchite::api::Request request{required(method, "method"), required(target, "target")};
    if (body_size != 0) request.body.assign(required(body, "body"), body_size);
    for (; headers != nullptr && headers->name != nullptr; ++headers) {
      request.headers.push_back({headers->name, required(headers->value, "a header's value")});
    }
    const bool withBody = request.method != "HEAD";
    return new OwnedResponse(emulator->send(std::move(request)), withBody);
  });
}

batchite_error* batchite_now(batchite_emulator* emulator, batchite_time* result) {
  return produce(result, [&] {
    const std::string text = readControl(emulator, "clock").at("now");
    const auto now = batchite::parseTime(text).value().time_since_epoch();
    const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
    const std::chrono::nanoseconds rest = now - seconds;
    return batchite_time{seconds.count(), static_cast<int32_t>(rest.count())};
  });
}

batchite_error* batchite_advance(batchite_emulator* emulator, int64_t microseconds) {
  return attempt([&] {
    const std::chrono::microseconds by(microseconds);
    callControl(emulator, "POST", "clock/advance", bodyWithDuration("by", by));
  });
}

batchite_error* batchite_set_rules(batchite_emulator* emulator, const char* rules) {
  return attempt([&] { callControl(emulator, "PUT", "rules", required(rules, "rules")); });
}

batchite_error* batchite_add_fault(batchite_emulator* emulator, const char* fault, int* result) {
  return produce(result, [&] {
    const std::string added = callControl(emulator, "POST", "faults", required(fault, "fault"));
    return nlohmann::json::parse(added).at("id").get<int>();
  });
}

batchite_error* batchite_remove_fault(batchite_emulator* emulator, int id) {
  return attempt([&] { callControl(emulator, "DELETE", "faults/" + std::to_string(id)); });
}

batchite_error* batchite_clear_faults(batchite_emulator* emulator) {
  return attempt([&] { callControl(emulator, "DELETE", "faults"); });
}

batchite_error* batchite_wait_until_at_rest(batchite_emulator* emulator, int64_t milliseconds) {
  return attempt([&] {
    const std::chrono::milliseconds timeout(milliseconds);
    callControl(emulator, "POST", "wait", bodyWithDuration("timeout", timeout));
  });
}

batchite_error* batchite_reset(batchite_emulator* emulator) {
  return attempt([&] { callControl(emulator, "POST", "reset"); });
}

batchite_error* batchite_notices(batchite_emulator* emulator, batchite_notice** result) {
  return produce(result, [&] {
    nlohmann::json listed = readControl(emulator, "notices").at("value");
    return listed.empty() ? nullptr : new OwnedNotices(std::move(listed));
  });
}

batchite_error* batchite_check_strict(batchite_emulator* emulator) {
  return attempt([&] {
    const nlohmann::json verdict = readControl(emulator, "verdict");
    if (!verdict.at("failsStrict")) return;
    std::string text = "strict allows no notices:";
    for (const nlohmann::json& line : verdict.at("notices")) text += '\n' + line.get<std::string>();
    throw std::runtime_error(text);
  });
}

void batchite_response_free(batchite_response* response) {
  delete static_cast<OwnedResponse*>(response);
}

void batchite_notices_free(batchite_notice* first) {
  delete static_cast<OwnedNotices*>(first);
}

void batchite_error_free(batchite_error* error) {
  if (error != &outOfMemory) delete static_cast<OwnedError*>(error);
}

// NOLINTEND(readability-identifier-naming)
