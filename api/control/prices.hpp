#pragma once

#include <optional>
#include <string>

#include "base/json/strict.hpp"
#include "base/text.hpp"
#include "scheduler/records/node.hpp"

namespace batchite::api {

/// The user's own prices. They win over the built-in list, which serves only for US dollars.
struct Prices {
  std::string currency = "USD";
  std::string source = "your own figure";
  ById<scheduler::ByTier<std::optional<double>>> perNodeHour;  ///< By VM size.
};

Prices readPrices(const JsonField& field);

/// Sets `prices`, `currency` and `cost` in one result of a record. What is not known is null.
void priceResult(nlohmann::json& result, const Prices& prices);

}  // namespace batchite::api
