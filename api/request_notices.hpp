#pragma once

#include <string_view>

#include "api/http/message.hpp"
#include "api/ports/notice_board.hpp"

namespace batchite::api {

/// Posts the notices that a request has raised, unless `response` refuses it. It is null if the
/// answer is still to come.
void settleNotices(NoticeBoard& board, std::string_view target, const Response* response);

}  // namespace batchite::api
