#include "emulator/simulation/record.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace batchite::simulation {
namespace {

using nlohmann::json;

void appendIndented(std::string& text, const json& value, const std::string& indent) {
  const auto isNumber = [](const json& item) { return item.is_number(); };
  if (!value.is_structured() || value.empty() ||
      (value.is_array() && std::all_of(value.begin(), value.end(), isNumber))) {
    text += value.dump(-1, ' ', false, json::error_handler_t::replace);
    return;
  }
  const std::string deeper = indent + "  ";
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    text.append(item == value.begin() ? "\n" : ",\n").append(deeper);
    if (value.is_object()) {
      appendIndented(text, item.key(), deeper);
      text += ": ";
    }
    appendIndented(text, *item, deeper);
  }
  text.append("\n").append(indent).append(value.is_array() ? "]" : "}");
}

}  // namespace

std::string recordText(const json& record) {
  std::string text;
  appendIndented(text, record, "");
  return text + '\n';
}

}  // namespace batchite::simulation
