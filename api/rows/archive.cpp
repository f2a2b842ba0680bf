#include "api/rows/archive.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

namespace batchite::api::rows {
namespace {

template <class Scalar>
void transferScalar(const nlohmann::json* in, JsonWriter& out, Scalar& value) {
  if (in == nullptr) {
    out.value(value);
  } else {
    value = in->is_null() ? Scalar{} : in->get<Scalar>();
  }
}

}  // namespace

std::string Archive::save(const Members& members) {
  return Archive().saveNext(members);
}

std::string Archive::saveNext(const Members& members) {
  out_.cutTo(0);
  out_.beginObject();
  members(*this);
  // Copy the text, so that it has no spare capacity: a million rows may be held at once.
  return std::string(out_.endObject().text());
}

void Archive::load(std::string_view body, const Members& members, scheduler::Timeline* timeline) {
  const nlohmann::json root = nlohmann::json::parse(body);
  Archive archive;
  archive.in_ = &root;
  archive.timeline_ = timeline;
  members(archive);
}

const nlohmann::json& Archive::member(std::string_view name) const {
  static const nlohmann::json missing;
  const auto found = in_->find(name);
  return found != in_->end() ? *found : missing;
}

bool Archive::isNull() const {
  return in_->is_null();
}

std::size_t Archive::itemCount() const {
  return in_->size();
}

const nlohmann::json& Archive::item(std::size_t index) const {
  return in_->at(index);
}

void Archive::transfer(bool& flag) {
  transferScalar(in_, out_, flag);
}

void Archive::transfer(std::int64_t& number) {
  transferScalar(in_, out_, number);
}

void Archive::transfer(std::uint64_t& number) {
  transferScalar(in_, out_, number);
}

void Archive::transfer(double& number) {
  // JSON has no number for infinity or NaN.
  if (loading() && in_->is_string()) {
    number = parseNumber<double>(in_->get<std::string>()).value();
  } else if (!loading() && !std::isfinite(number)) {
    out_.value(std::to_string(number));
  } else {
    transferScalar(in_, out_, number);
  }
}

void Archive::transfer(std::string& text) {
  transferScalar(in_, out_, text);
}

void Archive::transfer(ShortText& text) {
  if (loading()) {
    text = isNull() ? ShortText() : ShortText(in_->get_ref<const std::string&>());
  } else {
    out_.value(text.view());
  }
}

void Archive::transfer(Duration& duration) {
  std::int64_t ticks = duration.count();
  transfer(ticks);
  duration = Duration(ticks);
}

void Archive::transfer(Time& time) {
  Duration sinceEpoch = time.time_since_epoch();
  transfer(sinceEpoch);
  time = Time(sinceEpoch);
}

void Archive::transfer(OptionalTime& time) {
  std::optional<Time> held = time.get();
  transfer(held);
  time = held ? OptionalTime(*held) : OptionalTime();
}

void Archive::transfer(scheduler::Timer& timer) {
  scheduler::Due due = timer.place();
  if (!loading()) {
    out_.beginArray().value(due.time.time_since_epoch().count()).value(false).value(due.order);
    if (due.yields) out_.value(true);
    out_.endArray();
  } else if (!isNull()) {
    transferFrom(item(0), due.time);
    // Older data has no order. Its timers then fire in the order in which they are loaded.
    if (itemCount() > 2) transferFrom(item(2), due.order);
    if (itemCount() > 3) transferFrom(item(3), due.yields);
    timeline_->restore(timer, due);
  }
}

}  // namespace batchite::api::rows
