#include "api/rows/specs.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/batch/jobs/job_spec.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/pools/pool_spec.hpp"
#include "api/batch/tasks/task_spec.hpp"
#include "api/rows/record_members.hpp"

namespace batchite::api::rows {
namespace {

using batch::Field;
using batch::FieldType;
using batch::Value;
using scheduler::VmSize;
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

/// A field's default as a row would hold it.
nlohmann::json storedDefault(const Field& field) {
  if (field.isList) return nlohmann::json::parse(field.fallback);
  switch (field.type) {
    case FieldType::object:
    case FieldType::integer:
    case FieldType::flag: return nlohmann::json::parse(field.fallback);
    case FieldType::duration: return parseDuration(field.fallback).value().count();
    default: return field.fallback;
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
    if (const auto found = json.find(member.name); found != json.end()) {
      children.push_back(readValue(*found, member));
    } else if (!member.fallback.empty()) {
      children.push_back(readValue(storedDefault(member), member));
    }
  }
  if (const auto found = json.find(unknownMembers); found != json.end()) {
    Unknowns unknowns;
    for (const nlohmann::json& pair : *found) unknowns.push_back({pair.at(0), pair.at(1)});
    children.emplace_back(std::move(unknowns));
  }
  return {field, std::move(children)};
}

std::string storedText(const Value& request) {
  JsonWriter writer;
  writeObject(writer, request);
  return writer.take();
}

/// Neighbouring nodes mostly have the same start task, and neighbouring tasks the same request.
template <class Spec>
struct LastSpec {
  Spec loaded;
  nlohmann::json json;  ///< Of `loaded`.
  scheduler::Document saved;
  std::string text;  ///< Of `saved`.

  const std::string& textOf(const scheduler::Document& request) {
    if (saved != request) {
      text = storedText(batch::fromDocument(request));
      saved = request;
    }
    return text;
  }
};

const Value& autoPoolIn(const Value& job) {
  return job["poolInfo"]["autoPoolSpecification"]["pool"];
}

class RequestSpecs final : public Specs {
 public:
  void members(Archive& archive, scheduler::PoolConfiguration& configuration) override {
    if (!archive.loading()) return save(archive, configuration.document, &configuration);
    Value pool = readValue(archive.member("request"), *batch::bodies::addPool.model);
    configuration = batch::toPoolConfiguration(pool, loadSize(archive, pool));
  }

  void members(Archive& archive, scheduler::JobSpec& spec) override {
    if (!archive.loading()) return save(archive, spec.document, batch::autoPoolOf(spec));
    Value job = readValue(archive.member("request"), *batch::bodies::addJob.model);
    spec = batch::toJobSpec(job, loadSize(archive, autoPoolIn(job)));
  }

  void members(Archive& archive, scheduler::ScheduleSpec& spec) override {
    if (!archive.loading()) return save(archive, spec.document, batch::autoPoolOf(spec.job));
    Value schedule = readValue(archive.member("request"), *batch::bodies::addSchedule.model);
    const VmSize size = loadSize(archive, autoPoolIn(schedule["jobSpecification"]));
    spec = batch::toScheduleSpec(std::move(schedule), size);
  }

  void members(Archive& archive, scheduler::TaskSpec& task) override {
    if (archive.loading()) {
      const scheduler::TaskSpec& loaded = loadTask(archive.member("request"));
      task.details = loaded.details;
      task.differences = loaded.differences;
    } else if (task.differences->empty()) {
      archive.out().key("request").raw(task_.textOf(task.details->document));
    } else {
      writeObject(archive.out().key("request"), *batch::documentOf(task));
    }
  }

  void members(Archive& archive, std::shared_ptr<const scheduler::SpecialTask>& task) override {
    if (archive.loading()) {
      task = loadStartTask(archive.member("startTask"));
    } else if (task) {
      archive.out().key("startTask").raw(startTask_.textOf(task->document));
    }
  }

  void assumeSizes(const std::vector<VmSize>& sizes) override { customSizes_ = sizes; }
  [[nodiscard]] bool hasAssumedSizes() const override { return hasAssumedSizes_; }

 private:
  static void save(Archive& archive, const scheduler::Document& request,
                   const scheduler::PoolConfiguration* pool) {
    writeObject(archive.out().key("request"), batch::fromDocument(request));
    if (pool == nullptr) return;
    VmSize size = pool->size;
    archive("vmSize", size);
  }

  const scheduler::TaskSpec& loadTask(const nlohmann::json& stored) {
    if (!stored.is_object()) throw std::runtime_error("its request is missing");
    scheduler::TaskSpec& last = task_.loaded;
    if (stored == task_.json) {
      batch::prepareToRepeat(last);
    } else {
      last = batch::toTaskSpec(readValue(stored, *batch::bodies::addTask.model), 0,
                               last.details ? &last : nullptr);
      task_.json = stored;
    }
    return last;
  }

  std::shared_ptr<const scheduler::SpecialTask> loadStartTask(const nlohmann::json& stored) {
    if (stored.is_null()) return nullptr;
    if (stored != startTask_.json) {
      const auto fields = batch::bodies::addPool.model->members;
      Value request = readValue(stored, *std::ranges::find(fields, "startTask", &Field::name));
      startTask_.loaded = batch::toSpecialTask(&request, 0);
      startTask_.json = stored;
    }
    return startTask_.loaded;
  }

  VmSize loadSize(Archive& archive, const Value& pool) {
    std::optional<VmSize> stored;
    archive("vmSize", stored);
    if (stored || !pool) return stored.value_or(VmSize());
    // Early rows have only the name. If that is unknown, the size has the fewest cores that the
    // pool's slots allow.
    hasAssumedSizes_ = true;
    const auto mix = pool["vmSkuProfile"]["vmSizes"].children();
    const std::string& name = (mix.empty() ? pool["vmSize"] : mix.front()["name"]).text();
    return scheduler::findCloudServiceSize(name, customSizes_)
        .value_or(VmSize{.name = name, .cores = (pool["taskSlotsPerNode"].integer() + 3) / 4});
  }

  std::vector<VmSize> customSizes_;
  bool hasAssumedSizes_ = false;
  LastSpec<scheduler::TaskSpec> task_;
  LastSpec<std::shared_ptr<const scheduler::SpecialTask>> startTask_;
};

}  // namespace

std::unique_ptr<Specs> makeRequestSpecs() {
  return std::make_unique<RequestSpecs>();
}

}  // namespace batchite::api::rows
