#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "api/batch/model/value.hpp"
#include "api/management/call.hpp"

namespace batchite::api::management {

using batch::Value;

/// The model of each operation's body. The pool's model is defined with the data plane's.
namespace bodies {

extern const batch::Body putLocated;  ///< A resource group, or a workspace.
extern const batch::Body patchTags;
extern const batch::Body putAccount;
extern const batch::Body patchAccount;
extern const batch::Body regenerateKey;
extern const batch::Body checkName;
extern const batch::Body putApplication;
extern const batch::Body putPackage;
extern const batch::Body activatePackage;
extern const batch::Body putCertificate;
extern const batch::Body putCluster;
extern const batch::Body patchCluster;
extern const batch::Body putJob;

}  // namespace bodies

/// Parses the request's body, checks it against its model and fills in the defaults. `version` and
/// `host` are for the data plane's fields in it.
Value readBody(const Call& call, const batch::Body& body, batch::Version version = batch::later,
               Host* host = nullptr);

/// What Batch's resource provider reads a body as.
struct BodyType {
  std::string_view name;
  /// The `properties` that only answers have, joined by `|`. A client may send back what it read.
  std::string_view answered;
};

/// Refuses a member, at any depth, that the model lacks, unless the call's api-version is newer
/// than those known.
void refuseUnknownMembers(const Call& call, const batch::Body& body, BodyType type);
/// Calls `refuseUnknownMembers`, and then `readBody`.
Value readBatchBody(const Call& call, const batch::Body& body, BodyType type);
/// `path` ends in the member's name.
BatchError unknownMember(std::string_view path, std::string_view type);

/// The body of a resource that has no model. Only its `location` and `tags` are checked.
nlohmann::json readAnyResource(const Call& call);

/// A region as ARM writes it: `eastus` for `East US`. Refuses what cannot be one.
std::string regionName(std::string_view given);

}  // namespace batchite::api::management
