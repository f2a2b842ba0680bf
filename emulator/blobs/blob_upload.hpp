#pragma once

#include <string>

#include "emulator/blobs/storage_client.hpp"

namespace batchite::emulator {

/// Makes a block blob of the body of `content`, with its headers, in blocks if it is large. Throws
/// `TransferError` for a refusal, and `HttpError`.
void uploadBlob(StorageClient& http, const std::string& url, const HttpCall& content);

}  // namespace batchite::emulator
