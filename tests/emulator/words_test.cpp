#include "base/words.hpp"

#include "fixtures/catch2.hpp"

TEST_CASE("Each dialect reads quotes and backslashes in its own way") {
  using batchite::splitWords;
  using batchite::Words;
  constexpr const char* text = R"(a\ b "c\d\"" 'e\' '' #f)";
  CHECK(splitWords(text, batchite::posixWords).words == Words{"a b", R"(c\d")", R"(e\)", "", "#f"});
  CHECK(splitWords(R"("c\d" 'e\'' #f)",
                   {.backslash = batchite::WordDialect::Backslash::escapes, .hasComments = true})
            .words == Words{"cd", "e'"});
  CHECK(splitWords(R"(a\ "b c")", {.keepsQuotes = true}).words == Words{R"(a\)", R"("b c")"});
  CHECK(splitWords("a[1,2],,b", {.separators = ",", .quotes = "[", .keepsQuotes = true}).words ==
        Words{"a[1,2]", "b"});

  CHECK(splitWords(text, batchite::posixWords).unfinished == 0);
  CHECK(splitWords(R"(a\)", batchite::posixWords).unfinished == '\\');
  CHECK(splitWords(R"("a\)", batchite::posixWords).unfinished == '"');
}
