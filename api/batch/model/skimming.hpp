#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::api::batch {

/// A task whose text equals that of the task before it, except for its id and command line.
struct RepeatedItem {
  std::size_t index = 0;  ///< In the whole collection.
  std::string id;
  std::string commandLine;
};

struct SkimmedCollection {
  std::vector<RepeatedItem> repeated;
  std::string rest;  ///< The body without the repeated tasks. It is JSON only if the body is.
};

/// Most tasks of a collection differ only in id and command line. This finds them in the text, so
/// that they need not be parsed and validated one by one. It finds none in a body that is anything
/// but `{"value": [...]}` with objects in the list, or whose first tasks all differ.
SkimmedCollection skimCollection(std::string_view body);

}  // namespace batchite::api::batch
