#include "api/control/prices.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

namespace batchite::api {
namespace {

using scheduler::Tier;

constexpr double maxPrice = 1e9;

struct ListPrice {
  std::string_view vmSize;
  double dollarsPerHour;
};

constexpr std::string_view listPriceSource =
    "pay-as-you-go in eastus on 2026-06-18, from Azure/karpenter-provider-azure";

// Of dedicated nodes. Spot prices change by the day, so none is listed.
constexpr auto listPrices = std::to_array<ListPrice>({
    {"Standard_A1_v2", 0.043},          {"Standard_A2_v2", 0.0903},
    {"Standard_A4_v2", 0.191},          {"Standard_A8_v2", 0.399},
    {"Standard_D2s_v3", 0.096},         {"Standard_D4s_v3", 0.192},
    {"Standard_D8s_v3", 0.384},         {"Standard_D16s_v3", 0.768},
    {"Standard_D32s_v3", 1.536},        {"Standard_D64s_v3", 3.072},
    {"Standard_D2s_v5", 0.096},         {"Standard_D4s_v5", 0.192},
    {"Standard_D8s_v5", 0.384},         {"Standard_D16s_v5", 0.768},
    {"Standard_D32s_v5", 1.536},        {"Standard_D64s_v5", 3.072},
    {"Standard_D96s_v5", 4.608},        {"Standard_D2ds_v5", 0.113},
    {"Standard_D4ds_v5", 0.226},        {"Standard_D8ds_v5", 0.452},
    {"Standard_D16ds_v5", 0.904},       {"Standard_D32ds_v5", 1.808},
    {"Standard_D64ds_v5", 3.616},       {"Standard_F2s_v2", 0.0846},
    {"Standard_F4s_v2", 0.169},         {"Standard_F8s_v2", 0.338},
    {"Standard_F16s_v2", 0.677},        {"Standard_F32s_v2", 1.353},
    {"Standard_F64s_v2", 2.706},        {"Standard_F72s_v2", 3.045},
    {"Standard_HB120rs_v2", 3.6},       {"Standard_HB120rs_v3", 3.6},
    {"Standard_HB176rs_v4", 7.2},       {"Standard_HC44rs", 3.168},
    {"Standard_HX176rs", 8.64},         {"Standard_NC4as_T4_v3", 0.526},
    {"Standard_NC16as_T4_v3", 1.204},   {"Standard_NC24ads_A100_v4", 3.673},
    {"Standard_NC40ads_H100_v5", 6.98}, {"Standard_ND96asr_v4", 27.197},
});

double readPrice(const JsonField& field) {
  const double price = field.number();
  if (price < 0 || price > maxPrice) field.expected("a price from 0 to 1000000000");
  return price;
}

std::string readCurrency(const JsonField& field) {
  const std::string& code = field.text();
  const auto capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  if (code.size() != 3 || !std::ranges::all_of(code, capital)) {
    field.expected("three capitals such as USD or EUR");
  }
  return code;
}

void readPricesBySize(const JsonField& field, Prices& prices) {
  for (const auto& [size, member] : field.members()) {
    if (prices.perNodeHour.contains(size)) member.refuse("this size is given twice");
    auto& price = prices.perNodeHour[size];
    member.readObject({
        {"dedicated", [&](const JsonField& it) { price.dedicated = readPrice(it); }},
        {"spot", [&](const JsonField& it) { price.lowPriority = readPrice(it); }},
    });
  }
}

nlohmann::json findPrice(const Prices& prices, std::string_view size, Tier tier) {
  const auto own = prices.perNodeHour.find(size);
  if (own != prices.perNodeHour.end() && own->second[tier]) {
    return {{"perNodeHour", *own->second[tier]}, {"source", prices.source}, {"byUser", true}};
  }
  const auto* listed = std::ranges::find(listPrices, size, &ListPrice::vmSize);
  if (listed == listPrices.end() || tier != Tier::dedicated || prices.currency != "USD") return {};
  return {{"perNodeHour", listed->dollarsPerHour}, {"source", listPriceSource}, {"byUser", false}};
}

}  // namespace

Prices readPrices(const JsonField& field) {
  Prices prices;
  field.readObject({
      {"currency", [&](const JsonField& it) { prices.currency = readCurrency(it); }},
      {"source", [&](const JsonField& it) { prices.source = it.text(); }},
      {"perNodeHour", [&](const JsonField& it) { readPricesBySize(it, prices); }, true},
  });
  return prices;
}

void priceResult(nlohmann::json& result, const Prices& prices) {
  const std::string size = result.at("pool").value("vmSize", "");
  double cost = 0;
  bool anyPrice = false;
  bool anyMissing = false;
  for (const Tier tier : scheduler::tiers) {
    const char* name = tier == Tier::dedicated ? "dedicated" : "spot";
    const double hours = result.at("nodeHours").at(name);
    const nlohmann::json& price = result["prices"][name] = findPrice(prices, size, tier);
    if (price.is_null()) {
      anyMissing = anyMissing || hours > 0;
    } else {
      anyPrice = true;
      cost += hours * price.at("perNodeHour").get<double>();
    }
  }
  result["currency"] = prices.currency;
  result["cost"] = nullptr;
  if (anyPrice && !anyMissing) result["cost"] = std::round(cost * 1e4) / 1e4;
}

}  // namespace batchite::api
