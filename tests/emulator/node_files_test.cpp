#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>

#include "tests/emulator/test_node.hpp"

namespace batchite::emulator {
namespace {

TEST_CASE("Files in memory and on disk behave alike", "[isolated]") {
  const bool real = GENERATE(false, true);
  INFO("real: " << real);
  const TestNode node({.real = real});
  const Names standard{"applications", "fsmounts",         "shared",   "startup",
                       "volatile",     "volatile/startup", "workitems"};
  CHECK(node.list("", {.recursive = true}) == standard);

  const std::string task = taskPath(0);
  node.leave(task, {"some output", "oops", {{"a/x", "1"}, {"a.txt", "2"}, {"a/y/z", "3"}}});
  const Names all{"certs",  "stderr.txt", "stdout.txt", "wd",      "wd/a",
                  "wd/a/x", "wd/a/y",     "wd/a/y/z",   "wd/a.txt"};

  SECTION("reading") {
    CHECK(node.read(task + "/stdout.txt") == "some output");
    CHECK(node.read(task + "/stdout.txt", 5) == "output");
    CHECK(node.read(task + "/stdout.txt", UINT64_MAX) == "");
    CHECK(node.read(task + "/wd/a/y/z") == "3");
    const auto file = node.open(task + "/stderr.txt").value_or(api::OpenFile{}).info;
    CHECK((file.size == 4 && file.mode == 0100644 && !file.isDirectory));
    CHECK((file.modified == leftAt && file.created == leftAt));
    const auto folder = node.open(task + "/wd").value_or(api::OpenFile{});
    CHECK((folder.info.isDirectory && folder.info.mode == 040755 && !folder.content));
    for (const std::string& missing :
         Names{"/no", "/stdout.txt/x", "/../t0", "/STDOUT.TXT", std::string("/wd\0x", 5),
               '/' + std::string(300, 'x')}) {
      CHECK_FALSE(node.open(task + missing));
    }
  }
  SECTION("prefixes") {
    CHECK(node.list(task) == Names{"certs", "stderr.txt", "stdout.txt", "wd"});
    CHECK(node.list(task, {.prefix = "std"}) == Names{"stderr.txt", "stdout.txt"});
    CHECK(node.list(task, {.prefix = "wd/"}) == Names{"wd/a", "wd/a.txt"});
    CHECK(node.list(task, {true, "wd/a/y"}) == Names{"wd/a/y", "wd/a/y/z"});
    for (const char* prefix : {"../", "/", "wd//", "./", "no/", "stdout.txt/"}) {
      CHECK(node.list(task, {true, prefix}).empty());
    }
  }
  SECTION("paging") {
    for (const std::size_t limit : {1, 2, 4, 100}) {
      Names seen = node.list(task, {.recursive = true, .limit = limit});
      CHECK(seen.size() == std::min(limit, all.size()));
      for (Names page; !(page = node.list(task, {true, "", seen.back(), limit})).empty();) {
        seen.insert(seen.end(), page.begin(), page.end());
      }
      CHECK(seen == all);
    }
    CHECK(node.list(task, {true, "", "wd/a/xx/gone"}) == Names{"wd/a/y", "wd/a/y/z", "wd/a.txt"});
    CHECK(node.list(task, {false, "wd/", "certs"}) == Names{"wd/a", "wd/a.txt"});
    CHECK(node.list(task, {false, "wd/", "wd/a"}) == Names{"wd/a.txt"});
    CHECK(node.list(task, {false, "wd/", "x"}).empty());
  }
  SECTION("paging a big folder that changes") {
    scheduler::SimulatedOutput output;
    for (int name = 1000; name < 2200; ++name) output.files.push_back({std::to_string(name), ""});
    node.leave(task, output);
    CHECK(node.list(task + "/wd", {.limit = 2}) == Names{"1000", "1001"});
    CHECK(node.list(task + "/wd", {.after = "1001", .limit = 1}) == Names{"1002"});
    CHECK(node.remove(task + "/wd/1003") == api::Removal::removed);
    CHECK(node.list(task + "/wd", {.after = "1002", .limit = 1}) == Names{"1004"});
  }
  SECTION("removing") {
    const auto held = node.open(task + "/stdout.txt").value_or(api::OpenFile{}).content;
    CHECK(node.remove(task + "/stdout.txt") == api::Removal::removed);
    CHECK(node.remove(task + "/stdout.txt") == api::Removal::notFound);
    CHECK(node.remove(task + "/certs") == api::Removal::removed);
    CHECK(node.remove(task + "/wd") == api::Removal::notEmpty);
    CHECK(node.remove(task + "/wd/a", true) == api::Removal::removed);
    CHECK(node.list(task, {.recursive = true}) == Names{"stderr.txt", "wd", "wd/a.txt"});
    std::array<char, 64> buffer{};
    REQUIRE(held);
    CHECK(held->read(buffer) == 11);
  }
  SECTION("a second attempt starts empty, and Windows has no certs") {
    node.leave(task, {}, OperatingSystem::windows);
    CHECK(node.list(task, {.recursive = true}) == Names{"stderr.txt", "stdout.txt", "wd"});
  }
  SECTION("simulated files that cannot exist are left out") {
    node.leave(task,
               {"", "", {{"../x", ""}, {"", ""}, {"a", ""}, {"a/b", ""}, {"c/d", ""}, {"c", ""}}});
    CHECK(node.list(task + "/wd", {.recursive = true}) == Names{"a", "c", "c/d"});
    CHECK_FALSE(node.open(task + "/x"));
  }
  SECTION("a job's folders go with its last task") {
    node.leave(taskPath(1));
    node.host->apply(scheduler::RemoveFiles{{"disk", task}});
    CHECK(node.list("workitems/j/job-1") == Names{"t1"});
    node.host->apply(scheduler::RemoveFiles{{"disk", taskPath(1)}});
    CHECK(node.list("", {.recursive = true}) == standard);
  }
  SECTION("a whole disk goes") {
    node.leave("startup");
    CHECK(node.read("startup/stdout.txt") == "");
    node.host->apply(scheduler::RemoveFiles{{"disk", ""}});
    CHECK(node.list("", {.recursive = true}) == standard);
  }
}

TEST_CASE("Links work inside a disk, and nothing else odd is served") {
  TestNode node(onHost);
  const std::filesystem::path outside = node.scratch() / "outside";
  const RunId run = node.startScript(
      "cd $AZ_BATCH_NODE_SHARED_DIR; mkdir d ../../outside; echo in > d/f; echo out > "
      "../../outside/f;"
      "ln -s d/f near; ln -s $PWD/d far; ln -s .. up; ln -s loop loop; ln -s no dangling;"
      "ln -s ../../outside out; ln -s " +
      outside.string() + " abs; ln -s $PWD/../../outside/f sly; mkfifo pipe; ln -s pipe topipe");
  node.output(run);

  CHECK(node.read("shared/near") == "in\n");
  CHECK(node.read("shared/up/shared/far/f") == "in\n");
  CHECK(node.list("shared", {.recursive = true}) == Names{"d", "d/f", "far", "near", "up"});
  CHECK(node.list("shared", {.prefix = "far/"}) == Names{"far/f"});
  for (const std::string name : {"out", "out/f", "abs", "abs/f", "sly", "loop", "pipe", "topipe"}) {
    INFO(name);
    CHECK_FALSE(node.open("shared/" + name));
    CHECK(node.list("shared/" + name).empty());
    CHECK(node.remove("shared/" + name, true) == api::Removal::notFound);
  }
  CHECK(node.await(node.start({.directory = {.path = "shared/out/t"}, .commandLine = "true"}))
            .outcome == decltype(ProcessEnded::outcome)(LaunchFault::launchFailed));
  CHECK(node.remove("shared/far", true) == api::Removal::removed);
  CHECK(node.read("shared/d/f") == "in\n");
  CHECK(node.remove("shared", true) == api::Removal::removed);
  CHECK(comesTrue([&] { return countEntries(outside.parent_path()) == 2; }));
  CHECK(std::filesystem::exists(outside / "f"));
}

}  // namespace
}  // namespace batchite::emulator
