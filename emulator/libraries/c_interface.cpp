#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "batchite/batchite.h"
#include "batchite/emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct batchite_emulator {
  explicit batchite_emulator(const char* options) : emulator(options) {}

  batchite::Emulator emulator;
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
  explicit OwnedResponse(batchite::Response given)
      : batchite_response{}, response(std::move(given)), headerList(listOf(response.headers)) {
    status = response.status;
    headers = headerList.data();
    body = response.body.c_str();
    body_size = response.body.size();
  }

  batchite::Response response;
  std::vector<batchite_pair> headerList;
};

constexpr batchite_error outOfMemory{BATCHITE_FAILURE, "out of memory"};

batchite_error* makeError(int code, const char* message) noexcept {
  try {
    return new OwnedError(code, message);
  } catch (...) {
    return const_cast<batchite_error*>(&outOfMemory);
  }
}

void requireGiven(const void* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is NULL");
}

/// Stores what `make` returns, or returns what it throws.
template <class Result, class Make>
batchite_error* produce(Result** result, Make make) noexcept {
  try {
    requireGiven(static_cast<const void*>(result), "result");
    *result = nullptr;
    *result = make();
    return nullptr;
  } catch (const std::invalid_argument& error) {
    return makeError(BATCHITE_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return makeError(BATCHITE_FAILURE, error.what());
  } catch (...) {
    return makeError(BATCHITE_FAILURE, "an exception of unknown type");
  }
}

}  // namespace

const char* batchite_version() {
  return BATCHITE_VERSION;
}

batchite_error* batchite_create(const char* options, batchite_emulator** result) {
  return produce(result,
                 [&] { return new batchite_emulator(options != nullptr ? options : "{}"); });
}

void batchite_destroy(batchite_emulator* emulator) {
  delete emulator;
}

const char* batchite_endpoint(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->emulator.endpoint().c_str() : nullptr;
}

const char* batchite_account(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->emulator.account().c_str() : nullptr;
}

const char* batchite_key(const batchite_emulator* emulator) {
  return emulator != nullptr ? emulator->emulator.key().c_str() : nullptr;
}

batchite_error* batchite_environment(batchite_emulator* emulator, const batchite_pair** result) {
  return produce(result, [&] {
    requireGiven(emulator, "emulator");
    const std::scoped_lock lock(emulator->environmentMutex);
    if (emulator->environmentList.empty()) {
      emulator->environment = emulator->emulator.environment();
      emulator->environmentList = listOf(emulator->environment);
    }
    return emulator->environmentList.data();
  });
}

batchite_error* batchite_send(batchite_emulator* emulator, const char* method, const char* target,
                              const batchite_pair* headers, const char* body, size_t body_size,
                              batchite_response** result) {
  return produce(result, [&] {
    requireGiven(emulator, "emulator");
    requireGiven(method, "method");
    requireGiven(target, "target");
    batchite::Request request{method, target};
    if (body_size != 0) {
      requireGiven(body, "body");
      request.body.assign(body, body_size);
    }
    for (; headers != nullptr && headers->name != nullptr; ++headers) {
      requireGiven(headers->value, "a header's value");
      request.headers.emplace_back(headers->name, headers->value);
    }
    return new OwnedResponse(emulator->emulator.send(std::move(request)));
  });
}

void batchite_response_free(batchite_response* response) {
  delete static_cast<OwnedResponse*>(response);
}

void batchite_error_free(batchite_error* error) {
  if (error != &outOfMemory) delete static_cast<OwnedError*>(error);
}

// NOLINTEND(readability-identifier-naming)
