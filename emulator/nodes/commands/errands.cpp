#include "emulator/nodes/commands/errands.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <variant>

#include <fmt/format.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "base/printable.hpp"

namespace batchite::emulator {
namespace {

std::string takeContent(const std::string& file) {
  std::string content = readIfPossible(file);
  ::unlink(file.c_str());
  return content;
}

std::string lastWords(std::string_view errors) {
  constexpr std::size_t most = 768;
  errors = errors.substr(0, errors.find_last_not_of(" \r\n") + 1);
  return printable(errors.substr(errors.size() - std::min(errors.size(), most)));
}

}  // namespace

void Errands::run(const std::string& purpose, const std::string& folder, Launch plan, Resume resume,
                  Then then) {
  auto errand = std::ranges::find_if(
      underWay_, [&](const auto& other) { return other.second.purpose == purpose; });
  if (errand == underWay_.end()) {
    std::filesystem::create_directories(folder);
    plan.run = nextId_++;
    plan.workingDirectory = folder;
    plan.outputFile = fmt::format("{}/{}.out", folder, plan.run - firstId);
    plan.errorFile = fmt::format("{}/{}.err", folder, plan.run - firstId);
    launch_(plan);
    errand = underWay_.emplace(plan.run, Errand{purpose, plan.outputFile, plan.errorFile}).first;
  }
  errand->second.waiting.emplace_back(std::move(resume), std::move(then));
}

bool Errands::takeEnd(const scheduler::ProcessEnded& ended) {
  if (ended.run < firstId) return false;
  const std::scoped_lock lock(mutex_);
  if (!closed_) post_([this, ended] { finish(ended); });
  return true;
}

void Errands::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

void Errands::finish(const scheduler::ProcessEnded& ended) {
  const auto entry = underWay_.extract(ended.run);
  if (!entry) return;
  const Errand& errand = entry.mapped();
  const int* exitCode = std::get_if<int>(&ended.outcome);
  Outcome outcome{exitCode != nullptr && *exitCode == 0, takeContent(errand.outputFile)};
  const std::string errors = takeContent(errand.errorFile);
  if (!outcome.succeeded) outcome.printed = exitCode != nullptr ? lastWords(errors) : ended.reason;
  for (const auto& waiter : errand.waiting) waiter.first([&] { waiter.second(outcome); });
}

}  // namespace batchite::emulator
