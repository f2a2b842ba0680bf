#include "api/control/control.hpp"

#include <array>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "api/control/rules_json.hpp"
#include "api/control/strict_json.hpp"
#include "api/json_writer.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::control {
namespace {

// Times are written with four digits of year.
constexpr Time lastTime = std::chrono::sys_days(std::chrono::year(9999) / 1 / 1);

Response objectWith(std::string_view name, const auto& value) {
  return {.headers = {{"Content-Type", "application/json"}},
          .body = JsonWriter().beginObject().member(name, value).endObject().take()};
}

void health(const Request& /*request*/, Host& /*host*/, const Reply& reply) {
  reply(objectWith("status", "ready"));
}

void readClock(const Request& /*request*/, Host& host, const Reply& reply) {
  reply(objectWith("now", host.account().now()));
}

void advanceClock(const Request& request, Host& host, const Reply& reply) {
  const nlohmann::json body = parseStrictJson(request.body);
  Duration by{};
  const auto readStep = [&](const JsonField& field) {
    by = field.duration();
    if (after(host.account().now(), by) > lastTime) field.refuse("that would pass the year 9999");
  };
  JsonField(body).readObject({{"by", readStep, true}});
  host.advance(by, [&host, reply] { reply(objectWith("now", host.account().now())); });
}

void replaceRules(const Request& request, Host& host, const Reply& reply) {
  std::vector<scheduler::Rule>& rules = host.account().settings.rules;
  rules = readRules(parseStrictJson(request.body));
  reply(objectWith("rules", rules.size()));
}

void reset(const Request& request, Host& host, const Reply& reply) {
  host.reset();
  readClock(request, host, reply);
}

struct ControlRoute {
  std::string_view method;
  std::string_view path;
  void (*handler)(const Request&, Host&, const Reply&);
};

constexpr std::string_view healthPath = "/_batchite/health";

constexpr auto controlRoutes = std::to_array<ControlRoute>({
    {"GET", healthPath, health},
    {"GET", "/_batchite/clock", readClock},
    {"POST", "/_batchite/clock/advance", advanceClock},
    {"PUT", "/_batchite/rules", replaceRules},
    {"POST", "/_batchite/reset", reset},
});

}  // namespace

bool isPublic(const Target& target) {
  return target.encodedPath == healthPath;
}

void handle(const Request& request, const Target& target, Host& host, const Reply& reply) {
  bool pathExists = false;
  for (const ControlRoute& route : controlRoutes) {
    if (route.path != target.encodedPath) continue;
    pathExists = true;
    if (route.method != request.method) continue;
    try {
      route.handler(request, host, reply);
    } catch (const std::invalid_argument& problem) {
      throw BatchError(errors::invalidRequestBody, problem.what());
    }
    return;
  }
  throw BatchError(pathExists ? errors::unsupportedHttpVerb : errors::resourceNotFound,
                   "There is no control call " + request.method + ' ' + target.encodedPath);
}

}  // namespace batchite::api::control
