// Mutates JSON as a tree. Changed bytes alone would seldom get past the JSON parser.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);
// NOLINTEND(readability-identifier-naming)

namespace {

using Json = nlohmann::json;
using Random = std::minstd_rand;

const Json& edgeValues() {
  static const Json values = Json::parse(R"([
    null, true, false, 0, 1, 2, -1, 0.5, 100, 2147483647, -2147483648, 4294967296, 1e308, [], {},
    "", " ", "..", "../x", "\u0000", "é", "*", "PT0S", "PT1S", "PT5M", "-PT1S", "P36500D",
    "P10675199DT2H48M5.4775807S", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.9999999Z"])");
  return values;
}

void collect(Json& value, std::vector<Json*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& part : value) collect(part, all);
}

Json& anyPartOf(Json& whole, Random& random) {
  std::vector<Json*> all;
  collect(whole, all);
  return *all[random() % all.size()];
}

Json::iterator anyChildOf(Json& parent, Random& random) {
  return std::next(parent.begin(), static_cast<std::ptrdiff_t>(random() % parent.size()));
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

void mutate(Json& value, Random& random) {
  if (value.is_string() && random() % 3 != 0) {
    value = mutated(value.get<std::string>());
  } else if (!value.is_structured() || value.empty() || random() % 8 == 0) {
    value = edgeValues()[random() % edgeValues().size()];
  } else if (random() % 3 == 0) {
    value.erase(anyChildOf(value, random));
  } else if (value.is_array()) {
    const Json copy = *anyChildOf(value, random);
    value.insert(anyChildOf(value, random), copy);
  } else {
    const auto member = anyChildOf(value, random);
    value[mutated(member.key())] = Json(member.value());
  }
}

Json read(const std::uint8_t* data, std::size_t size) {
  return Json::parse(data, data + size, nullptr, false, true);
}

/// Returns the size, or 0 if it does not fit.
std::size_t write(const Json& value, std::uint8_t* out, std::size_t most) {
  const std::string text = value.dump(-1, ' ', false, Json::error_handler_t::ignore);
  if (text.size() > most) return 0;
  std::ranges::copy(text, out);
  return text.size();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  Random random(seed);
  Json whole = read(data, size);
  if (whole.is_discarded() || random() % 20 == 0) return LLVMFuzzerMutate(data, size, most);
  mutate(anyPartOf(whole, random), random);
  const std::size_t written = write(whole, data, most);
  return written != 0 ? written : size;
}

/// Moves one item or member of the second input into the first.
extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t firstSize,
                                                 const std::uint8_t* second, std::size_t secondSize,
                                                 std::uint8_t* out, std::size_t most,
                                                 unsigned seed) {
  Random random(seed);
  Json whole = read(first, firstSize);
  Json other = read(second, secondSize);
  const bool atTheTop = random() % 2 == 0;
  Json& to = atTheTop ? whole : anyPartOf(whole, random);
  Json& from = atTheTop ? other : anyPartOf(other, random);
  if (to.type() != from.type() || !to.is_structured() || to.empty() || from.empty()) return 0;
  const auto part = anyChildOf(from, random);
  if (to.is_array()) {
    to.insert(anyChildOf(to, random), *part);
  } else {
    to[part.key()] = part.value();
  }
  return write(whole, out, most);
}
// NOLINTEND(readability-identifier-naming)
