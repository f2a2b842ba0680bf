#include "api/rows/specs.hpp"

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/batch/model/models.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::api::rows {
namespace {

using batch::Field;
using batch::FieldType;
using nlohmann::json;

struct PlacedField {
  json::json_pointer place;
  const Field* field;
};

/// A stored value with every member that its model knows, and so against many rules. Its choices
/// are ones that the model lacks.
json everyMemberOf(const Field& field, json::json_pointer place, std::vector<PlacedField>& all) {
  if (field.isList) place /= 0;
  json one = "retired";
  if (field.type == FieldType::object) {
    one = json::object();
    for (const Field& member : field.members) {
      const std::string name(member.name);
      all.push_back({place / name, &member});
      one[name] = everyMemberOf(member, place / name, all);
    }
  } else if (field.type == FieldType::flag) {
    one = field.fallback != "true";
  } else if (field.type == FieldType::integer || field.type == FieldType::time ||
             field.type == FieldType::duration) {
    one = 5000;
  }
  return field.isList ? json::array({one}) : one;
}

/// The row as it is saved after it has been loaded.
template <class Spec>
json reloaded(const json& row, const std::vector<scheduler::VmSize>& customSizes = {}) {
  Spec spec;
  const auto specs = makeRequestSpecs();
  specs->assumeSizes(customSizes);
  const auto list = [&](Archive& archive) { specs->members(archive, spec); };
  Archive::load(row.dump(), list);
  return json::parse(Archive::save(list));
}

void checkIsDefault(const json& stored, const Field& field) {
  if (field.type == FieldType::object) {
    CHECK(stored.is_object());
  } else if (field.type == FieldType::duration) {
    CHECK(Duration(stored.get<std::int64_t>()) == parseDuration(field.fallback).value());
  } else {
    CHECK((stored.is_string() ? stored.get<std::string>() : stored.dump()) == field.fallback);
  }
}

template <class Spec>
void checkWithoutEachMember(const batch::Body& body) {
  std::vector<PlacedField> members;
  const json whole{
      {"request", everyMemberOf(*body.model, json::json_pointer("/request"), members)}};
  // Some members are the record's to store.
  const json kept = reloaded<Spec>(whole);
  REQUIRE(kept.at("request").size() > 4);
  for (const auto& [place, field] : members) {
    INFO(place.to_string());
    json row = whole;
    row.at(place.parent_pointer()).erase(place.back());
    json loaded;
    REQUIRE_NOTHROW(loaded = reloaded<Spec>(row));
    if (!field->fallback.empty() && kept.contains(place)) checkIsDefault(loaded.at(place), *field);
  }
}

}  // namespace

TEST_CASE("A row loads without any one of its members, and a default takes its place") {
  checkWithoutEachMember<scheduler::TaskSpec>(batch::bodies::addTask);
  checkWithoutEachMember<scheduler::PoolConfiguration>(batch::bodies::addPool);
  checkWithoutEachMember<scheduler::JobSpec>(batch::bodies::addJob);
  checkWithoutEachMember<scheduler::ScheduleSpec>(batch::bodies::addSchedule);
}

TEST_CASE("A row loads with members that its model no longer has") {
  const json row = json::parse(R"({"request": {"vmSize": "standard_d2s_v3", "retired": 1,
                                               "mountConfiguration": [{"retired": {}}]}})");
  CHECK_FALSE(reloaded<scheduler::PoolConfiguration>(row).at("request").contains("retired"));
}

TEST_CASE("A pool's size is the stored one, or else is found by its name") {
  const auto coresOf = [](const char* row) {
    const std::vector<scheduler::VmSize> custom{{.name = "X8", .cores = 8}};
    return reloaded<scheduler::PoolConfiguration>(json::parse(row), custom)["vmSize"]["cores"];
  };
  CHECK(coresOf(R"({"request": {"vmSize": "x8"}, "vmSize": {"name": "X8", "cores": 6}})") == 6);
  CHECK(coresOf(R"({"request": {"vmSize": "x8"}})") == 8);
  CHECK(coresOf(R"({"request": {"vmSize": "standard_d4s_v3"}})") == 4);
  CHECK(coresOf(R"({"request": {"vmSize": "medium"}})") == 2);
  CHECK(coresOf(R"({"request": {"vmSkuProfile": {"vmSizes": [{"name": "X8"}]}}})") == 8);
  CHECK(coresOf(R"({"request": {"vmSize": "unknown", "taskSlotsPerNode": 9}})") == 3);
}

}  // namespace batchite::api::rows
