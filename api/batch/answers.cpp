#include "api/batch/answers.hpp"

#include "base/quick_text.hpp"

namespace batchite::api::batch {

Response emptyAnswer(int status, std::optional<Time> modified) {
  Response response{.status = status};
  constexpr std::size_t usualHeaderCount = 10;  // With those that every answer gets.
  response.headers.reserve(usualHeaderCount);
  if (modified) {
    response.headers.push_back({"ETag", eTagOf(*modified)});
    response.headers.push_back({"Last-Modified", formatHttpDate(*modified)});
  }
  return response;
}

Response changedAnswer(const Call& call, int status, std::optional<Time> modified) {
  Response response = emptyAnswer(status, modified);
  response.headers.push_back({"DataServiceId", call.base() + call.target.encodedPath});
  return response;
}

Response createdAnswer(const Call& call, const std::string& path, std::optional<Time> modified) {
  Response response = emptyAnswer(201, modified);
  response.headers.push_back({"Location", call.base() + path});
  response.headers.push_back({"DataServiceId", call.base() + path});
  return response;
}

JsonWriter beginAnswer(const std::string& base, std::string_view entitySet) {
  JsonWriter json;
  json.beginObject().member("odata.metadata", concatenate({base, "/$metadata#", entitySet}));
  return json;
}

Response finishAnswer(JsonWriter& json, std::optional<Time> modified) {
  Response response = emptyAnswer(200, modified);
  response.headers.push_back({"Content-Type", std::string(jsonContentType)});
  response.body = json.endObject().take();
  return response;
}

}  // namespace batchite::api::batch
