#include "emulator/persistence/committer.hpp"

#include <exception>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/platform/temporary_folder.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::emulator {
namespace {

/// A committer whose subject makes numbered rows.
class RowMaker : Committer::Subject {
 public:
  RowMaker() {
    committer_.database().accept();
    loop_.start([](const std::exception&) { std::terminate(); });
  }
  ~RowMaker() override { loop_.stop(); }

  /// Returns the cause of the loss, or nothing if the rows were saved.
  std::string save(int rows, bool thenThrows = false) {
    const auto outcome = std::make_shared<std::promise<std::string>>();
    std::future<std::string> cause = outcome->get_future();
    loop_.post([this, rows, thenThrows, outcome] {
      unsaved_ = rows;
      throws_ = thenThrows;
      committer_.whenSettled(committer_.mark(), [outcome](const Durability::Loss* loss) {
        outcome->set_value(loss != nullptr ? loss->cause : "");
      });
    });
    return cause.get();
  }

  int storedRows() {
    int count = 0;
    committer_.database().forEach(
        "", "thing", [&](const std::string&, const std::string&, std::string_view) { ++count; });
    return count;
  }

  int rowsAtReload = -1;

 private:
  [[nodiscard]] bool hasChanges() const override { return unsaved_ > 0; }
  void takeChanges(api::rows::Rows& rows, const api::rows::AfterRow& afterRow) override {
    for (; unsaved_ > 0; --unsaved_) {
      rows.push_back({.kind = "thing", .id = std::to_string(++made_), .body = "{}"});
      if (afterRow) afterRow();
    }
    if (std::exchange(throws_, false)) throw std::runtime_error("no more rows");
  }
  void reload(const std::string& /*cause*/) override { rowsAtReload = storedRows(); }
  void resume() override {}

  int unsaved_ = 0;
  int made_ = 0;
  bool throws_ = false;
  TemporaryFolder folder_;
  EventLoop loop_;
  Committer committer_{folder_.path() + "/state.db", loop_, *this};
};

TEST_CASE("a commit stores every row, however they fall into batches") {
  const int rows = GENERATE(1, 19, 20, 21, 40, 1005);
  RowMaker maker;
  CHECK(maker.save(rows).empty());
  CHECK(maker.save(rows).empty());
  CHECK(maker.storedRows() == 2 * rows);
}

TEST_CASE("a failure while rows are made is reported as a loss, and none of them is stored") {
  const int rows = GENERATE(1, 45);
  RowMaker maker;
  CHECK(maker.save(3).empty());
  CHECK(maker.save(rows, /*thenThrows=*/true) == "no more rows");
  CHECK(maker.rowsAtReload == 3);
  CHECK(maker.save(30).empty());
  CHECK(maker.storedRows() == 33);
}

}  // namespace
}  // namespace batchite::emulator
