#include "api/batch/answers.hpp"

namespace batchite::api::batch {

Response emptyAnswer(int status, std::optional<Time> modified) {
  Response response{.status = status};
  if (modified) {
    response.headers.add({"ETag", eTagOf(*modified)});
    response.headers.addDate("Last-Modified", *modified);
  }
  return response;
}

Response changedAnswer(const Call& call, int status, std::optional<Time> modified) {
  Response response = emptyAnswer(status, modified);
  response.headers.add({"DataServiceId", call.base() + call.target.encodedPath});
  return response;
}

Response createdAnswer(const Call& call, const std::string& path, std::optional<Time> modified) {
  Response response = emptyAnswer(201, modified);
  response.headers.add({"Location", call.base() + path});
  response.headers.add({"DataServiceId", call.base() + path});
  response.createdPath = path;
  return response;
}

JsonWriter beginAnswer(const std::string& base, std::string_view entitySet, std::string_view part) {
  JsonWriter json;
  json.beginObject().joined("odata.metadata", {base, "/$metadata#", entitySet, part});
  return json;
}

Response finishAnswer(JsonWriter& json, std::optional<Time> modified) {
  Response response = emptyAnswer(200, modified);
  response.headers.add({"Content-Type", jsonContentType});
  response.body = json.endObject().take();
  return response;
}

}  // namespace batchite::api::batch
