#include "api/rows/specs.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/batch/jobs/job_input.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batch/tasks/task_input.hpp"

namespace batchite::api::rows {
namespace {

using batch::Field;
using batch::FieldType;
using batch::Value;
using Unknowns = std::vector<Value::Unknown>;

constexpr std::string_view unknownMembers = "$unknown";

void writeValue(JsonWriter& json, const Value& value, bool isItem = false);

void writeObject(JsonWriter& json, const Value& object) {
  json.beginObject();
  for (const Value& member : object.children()) {
    if (const auto unknowns = member.get<Unknowns>()) {
      json.key(unknownMembers).beginArray();
      for (const auto& [name, content] : *unknowns) {
        json.beginArray().value(name).value(content).endArray();
      }
      json.endArray();
    } else if (member) {
      writeValue(json.key(member.name()), member);
    }
  }
  json.endObject();
}

void writeValue(JsonWriter& json, const Value& value, bool isItem) {
  if (value.field()->isList && !isItem) {
    json.beginArray();
    for (const Value& item : value.children()) writeValue(json, item, true);
    json.endArray();
  } else if (value.field()->type == FieldType::object) {
    writeObject(json, value);
  } else if (const auto flag = value.get<bool>()) {
    json.value(*flag);
  } else if (const auto number = value.get<int>()) {
    json.value(*number);
  } else if (const auto time = value.get<Time>()) {
    json.value(time->time_since_epoch().count());
  } else if (const auto duration = value.get<Duration>()) {
    json.value(duration->count());
  } else {
    json.value(value.text());
  }
}

Value readValue(const nlohmann::json& json, const Field& field) {
  if (json.is_string()) return {field, json.get<std::string>()};
  if (json.is_boolean()) return {field, json.get<bool>()};
  if (json.is_number() && field.type == FieldType::integer) return {field, json.get<int>()};
  if (json.is_number()) {
    const Duration ticks(json.get<std::int64_t>());
    return field.type == FieldType::time ? Value(field, Time(ticks)) : Value(field, ticks);
  }
  Value::Children children;
  if (json.is_array()) {
    for (const nlohmann::json& item : json) children.push_back(readValue(item, field));
    return {field, std::move(children)};
  }
  if (!json.is_object()) throw std::runtime_error("its request is missing");
  for (const Field& member : field.members) {
    const auto found = json.find(member.name);
    if (found != json.end()) children.push_back(readValue(*found, member));
  }
  if (const auto found = json.find(unknownMembers); found != json.end()) {
    Unknowns unknowns;
    for (const nlohmann::json& pair : *found) unknowns.push_back({pair.at(0), pair.at(1)});
    children.emplace_back(std::move(unknowns));
  }
  return {field, std::move(children)};
}

/// The last of a kind, since neighbouring tasks and nodes mostly share theirs.
template <class Spec>
struct SharedSpec {
  std::shared_ptr<const Spec> spec;
  std::string text;
  nlohmann::json json;

  void members(Archive& archive, std::string_view name, std::shared_ptr<const Spec>& wanted,
               const Field& model, const auto& read) {
    if (archive.loading()) {
      if (const nlohmann::json& given = archive.member(name); given != json) {
        spec = given.is_null() ? nullptr : read(readValue(given, model));
        json = given;
      }
      wanted = spec;
    } else if (wanted) {
      if (std::exchange(spec, wanted) != wanted) {
        JsonWriter writer;
        writeObject(writer, batch::fromDocument(wanted->document));
        text = writer.take();
      }
      archive.out().key(name).raw(text);
    }
  }
};

class RequestSpecs final : public Specs {
 public:
  explicit RequestSpecs(Host& host) : call_{request_, target_, exchange_, host} {}

  void members(Archive& archive, scheduler::PoolConfiguration& configuration) override {
    if (auto pool = transferRequest(archive, configuration.document, batch::bodies::addPool)) {
      configuration = batch::readPoolConfiguration(call_, pool);
    }
  }

  void members(Archive& archive, scheduler::JobSpec& spec) override {
    if (auto job = transferRequest(archive, spec.document, batch::bodies::addJob)) {
      spec = batch::readJob(call_, job, /*inSchedule=*/true);
    }
  }

  void members(Archive& archive, scheduler::ScheduleSpec& spec) override {
    if (auto schedule = transferRequest(archive, spec.document, batch::bodies::addSchedule)) {
      spec = batch::readSchedule(call_, std::move(schedule));
    }
  }

  void members(Archive& archive, std::shared_ptr<const scheduler::TaskDetails>& task) override {
    details_.members(archive, "request", task, *batch::bodies::addTask.model, [](Value request) {
      // The task's own is stored beside its details.
      request.set("requiredSlots", 1);
      return batch::readTask(std::move(request), 0).details;
    });
    if (!task) throw std::runtime_error("its request is missing");
  }

  void members(Archive& archive, std::shared_ptr<const scheduler::SpecialTask>& task) override {
    const Field& model =
        *std::ranges::find(batch::bodies::addPool.model->members, "startTask", &Field::name);
    startTask_.members(archive, model.name, task, model, [](Value request) {
      return std::make_shared<const scheduler::SpecialTask>(batch::readSpecialTask(request, 0));
    });
  }

 private:
  /// Absent when saving.
  static Value transferRequest(Archive& archive, const scheduler::Document& document,
                               const batch::Body& body) {
    if (archive.loading()) return readValue(archive.member("request"), *body.model);
    writeObject(archive.out().key("request"), batch::fromDocument(document));
    return {};
  }

  Request request_;
  Target target_;
  Exchange exchange_;
  batch::Call call_;  ///< At its most lenient: what was accepted once stays so.
  SharedSpec<scheduler::TaskDetails> details_;
  SharedSpec<scheduler::SpecialTask> startTask_;
};

}  // namespace

std::unique_ptr<Specs> makeRequestSpecs(Host& host) {
  return std::make_unique<RequestSpecs>(host);
}

}  // namespace batchite::api::rows
