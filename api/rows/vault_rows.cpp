#include "api/rows/vault_rows.hpp"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "api/rows/archive.hpp"

namespace batchite::api::rows {
namespace {

constexpr std::string_view secretKind = "secret";

void secretMembers(Archive& archive, vault::SecretVersion& version) {
  archive("id", version.id)("value", version.value)("contentType", version.contentType);
  archive("tags", version.tags)("disabled", version.disabled)("notBefore", version.notBefore);
  archive("expires", version.expires)("created", version.created);
}

void saveSecret(const vault::Vaults& vaults, const vault::Vaults::Place& place, Rows& rows) {
  const vault::Versions& versions = vaults.named(place.vault).at(place.secret);
  vault::SecretVersion version = versions.at(place.index);
  if (version.isSeed) return;
  // The number leaves out the version from the options, which the next start may not have.
  const std::size_t number = place.index - (versions.front().isSeed ? 1 : 0);
  rows.push_back(
      {.kind = secretKind,
       .owner = place.vault + '/' + place.secret,
       .id = fmt::format("{:010}", number),
       .body = Archive::save([&](Archive& archive) { secretMembers(archive, version); })});
}

}  // namespace

void saveVaultChanges(vault::Vaults& vaults, Rows& rows) {
  for (const auto& place : std::exchange(vaults.unsaved, {})) saveSecret(vaults, place, rows);
}

void saveWholeVaults(const vault::Vaults& vaults, Rows& rows) {
  for (const auto& [name, secrets] : vaults.all()) {
    for (const auto& [secret, versions] : secrets) {
      for (std::size_t at = 0; at < versions.size(); ++at)
        saveSecret(vaults, {name, secret, at}, rows);
    }
  }
}

void loadVaults(RowSource& source, vault::Vaults& vaults) {
  source.forEach("", secretKind, [&](std::string_view owner, const auto&, std::string_view body) {
    vault::SecretVersion version;
    Archive::load(body, [&](Archive& archive) { secretMembers(archive, version); });
    const std::string name(takePart(owner, "/"));
    vaults.add(name, std::string(owner), std::move(version));
  });
}

}  // namespace batchite::api::rows
