#pragma once

#include <functional>
#include <map>
#include <string>

namespace batchite::emulator::tls {

using Variables = std::map<std::string, std::string>;

/// Those of this process's variables that `withTrustAndProxy` builds on.
Variables userNetworkVariables();

/// To the emulator's own variables, adds what makes each runtime trust `BATCHITE_CA_FILE`, reach
/// `IDENTITY_ENDPOINT` and `AZURE_AUTHORITY_HOST` with no proxy, and use `HTTPS_PROXY` and
/// `HTTP_PROXY` if they are among them. What the system and `user` trust stays trusted. Given its
/// own result as `user`, it gives that again.
///
/// It writes bundles beside `BATCHITE_CA_FILE`, and throws `std::runtime_error` if it cannot.
Variables withTrustAndProxy(const std::function<Variables()>& makeOwn, const Variables& user);

/// Adds only what concerns proxies, which needs no file.
Variables withProxy(Variables own, const Variables& user);

}  // namespace batchite::emulator::tls
