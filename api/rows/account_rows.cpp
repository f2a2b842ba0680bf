#include "api/rows/account_rows.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "api/rows/record_members.hpp"
#include "scheduler/restore.hpp"
#include "scheduler/tasks/dependencies.hpp"

namespace batchite::api::rows {
namespace {

using scheduler::Part;

/// Saves or loads the members of any one part. It finds the record when saving, and creates it when
/// loading.
class PartMembers {
 public:
  PartMembers(scheduler::Account& account, Specs& specs) : account_(account), specs_(specs) {}

  /// Writes nothing for a record that has been deleted. Returns the id to use in the row's key.
  std::string operator()(Archive& archive, Part part, const std::string& owner,
                         const std::string& id) {
    archive_ = &archive;
    spelling_ = &id;
    switch (part) {
      case Part::account: ofAccount(); break;
      case Part::rules: ofRules(); break;
      case Part::applications: ofApplications(); break;
      case Part::certificate: ofCertificate(id); break;
      case Part::fault: ofFault(std::stoi(id)); break;
      case Part::pool: ofPool(id); break;
      case Part::node: ofNode(owner, id); break;
      case Part::samples: ofSamples(id); break;
      case Part::usage:
        if (auto* usage = recordIn(account_.usage, id)) usage->members(archive);
        break;
      case Part::activity:
        if (auto* activity = recordIn(account_.activity, id)) activity->members(archive);
        break;
      case Part::points:
        if (auto* activity = recordIn(account_.activity, id)) activity->pointMembers(archive);
        break;
      case Part::schedule: ofSchedule(id); break;
      case Part::job: ofJob(id); break;
      case Part::preparation: ofPreparation(owner, id); break;
      case Part::task: ofTask(owner, id); break;
      case Part::sample: ofSample(owner, std::stoll(id)); break;
      case Part::usageStep:
        if (auto* usage = ownerIn(account_.usage, owner))
          usage->series().itemMembers(archive, std::stoll(id));
        break;
      case Part::point:
        if (auto* activity = ownerIn(account_.activity, owner))
          activity->series().itemMembers(archive, std::stoll(id));
        break;
      case Part::queueWait:
        if (auto* activity = ownerIn(account_.activity, owner))
          activity->queueWaitMembers(archive, Duration(std::stoll(id)));
        break;
      case Part::startTask: ofStartTask(owner, id); break;
      case Part::jobProgress:
        if (auto* job = ownerIn(account_.jobs, id)) progressMembers(archive, *job);
        break;
      case Part::scheduleProgress:
        if (auto* schedule = ownerIn(account_.schedules, id)) progressMembers(archive, *schedule);
        break;
    }
    return *spelling_;
  }

  [[nodiscard]] bool loadedFormat1() const { return format_ < 2; }

 private:
  template <class Records>
  Records::mapped_type* recordIn(Records& records, const typename Records::key_type& id) {
    if (archive_->loading()) return &records.try_emplace(records.end(), id)->second;
    return ownerIn(records, id);
  }

  template <class Records>
  Records::mapped_type* ownerIn(Records& records, const typename Records::key_type& id) {
    const auto found = records.find(id);
    if (found != records.end()) return &found->second;
    if (archive_->loading()) throw std::runtime_error("its owner is missing");
    return nullptr;
  }

  /// A row's key uses the record's own spelling of its id. The change may have been noted under the
  /// same id in another case.
  void identify(std::string& own, const std::string& key) {
    if (archive_->loading()) own = key;
    spelling_ = &own;
  }

  /// Each record stores a copy of its disk. On loading, copies with the same name become one
  /// object.
  void share(std::shared_ptr<scheduler::Disk>& disk) {
    if (archive_->loading() && disk) disk = disks_.try_emplace(disk->name, disk).first->second;
  }

  /// On loading, equal failures share one object, since tasks mostly fail in the same few ways.
  void share(std::shared_ptr<const scheduler::Problem>& failure) {
    if (!archive_->loading() || !failure) return;
    auto& last = failures_[failure->code];
    if (!last || *last != *failure) last = failure;
    failure = last;
  }

  void ofAccount() {
    Time now = account_.now();
    std::vector<scheduler::VmSize> sizes = account_.settings.vmSizes;
    (*archive_)("now", now)("vmSizes", sizes)("format", format_);
    account_.members(*archive_);
    if (!archive_->loading()) return;
    account_.timeline = scheduler::Timeline(now);
    specs_.assumeSizes(sizes);
    // Pools may have a size that the options no longer list.
    auto& known = account_.settings.vmSizes;
    for (const scheduler::VmSize& size : sizes) {
      const auto same = [&](const auto& other) { return equalNoCase(other.name, size.name); };
      if (std::ranges::none_of(known, same)) known.push_back(size);
    }
  }

  void ofRules() {
    std::optional rules = account_.settings.rules.all();
    (*archive_)("rules", rules);
    if (archive_->loading()) account_.settings.rules = std::move(rules.value());
  }

  /// An application that is still as the options gave it is not stored: the next start's options
  /// supply it.
  void ofApplications() {
    const auto storedForm = [](scheduler::Application application) {
      return Archive::save([&](Archive& archive) { members(archive, application); });
    };
    const auto& given = account_.settings.applications;
    auto own = account_.applications;
    std::erase_if(own, [&](const auto& entry) {
      return given.contains(entry.first) &&
             storedForm(given.at(entry.first)) == storedForm(entry.second);
    });
    (*archive_)("applications", own)("packageDates", account_.packageDates);
    if (!archive_->loading()) return;
    for (auto& [id, application] : own) account_.applications[id] = std::move(application);
  }

  void ofCertificate(const std::string& id) {
    if (auto* certificate = recordIn(account_.certificates, id)) {
      identify(certificate->thumbprint, id);
      members(*archive_, *certificate);
    }
  }

  void ofFault(int id) {
    if (auto* fault = recordIn(account_.faults, id)) {
      fault->id = id;
      members(*archive_, *fault);
    }
  }

  void ofPool(const std::string& id) {
    if (auto* pool = recordIn(account_.pools, id)) {
      identify(pool->id, id);
      members(*archive_, *pool);
      specs_.members(*archive_, pool->configuration);
    }
  }

  void ofNode(const std::string& poolId, const std::string& id) {
    auto* pool = ownerIn(account_.pools, poolId);
    if (auto* node = pool != nullptr ? recordIn(pool->nodes, id) : nullptr) {
      node->pool = pool;
      identify(node->id, id);
      members(*archive_, *node);
      if (archive_->loading()) specs_.members(*archive_, node->startTask);  // Format 1 has it here.
      share(node->disk);
    }
  }

  void ofStartTask(const std::string& poolId, const std::string& nodeId) {
    auto* pool = ownerIn(account_.pools, poolId);
    if (auto* node = pool != nullptr ? ownerIn(pool->nodes, nodeId) : nullptr) {
      specs_.members(*archive_, node->startTask);
    }
  }

  void ofSample(const std::string& poolId, std::int64_t number) {
    auto* pool = ownerIn(account_.pools, poolId);
    if (pool == nullptr || !pool->autoScaler) return;
    pool->autoScaler->history.series().itemMembers(*archive_, number);
  }

  void ofSamples(const std::string& poolId) {
    auto* pool = ownerIn(account_.pools, poolId);
    if (pool == nullptr || !pool->autoScaler) return;
    (*archive_)("history", pool->autoScaler->history)("next", pool->autoScaler->sampling);
  }

  void ofSchedule(const std::string& id) {
    if (auto* schedule = recordIn(account_.schedules, id)) {
      identify(schedule->id, id);
      members(*archive_, *schedule);
      specs_.members(*archive_, schedule->spec);
    }
  }

  void ofJob(const std::string& id) {
    auto* job = recordIn(account_.jobs, id);
    if (job == nullptr) return;
    identify(job->id, id);
    std::string schedule = job->schedule != nullptr ? job->schedule->id : "";
    (*archive_)("schedule", schedule);
    if (!schedule.empty()) job->schedule = ownerIn(account_.schedules, schedule);
    members(*archive_, *job);
    specs_.members(*archive_, job->spec);
  }

  void ofPreparation(const std::string& jobId, const std::string& nodeId) {
    auto* job = ownerIn(account_.jobs, jobId);
    if (auto* entry = job != nullptr ? recordIn(job->nodes, nodeId) : nullptr) {
      members(*archive_, *entry);
      share(entry->disk);
    }
  }

  void ofTask(const std::string& jobId, const std::string& id) {
    Archive& archive = *archive_;
    auto* job = ownerIn(account_.jobs, jobId);
    if (job == nullptr) return;
    // A task that has satisfied its dependents does so even after it is deleted.
    const auto found = job->tasks.find(id);
    scheduler::Task* task = found != job->tasks.end() ? &found->second : nullptr;
    bool satisfies = job->satisfiedIds.contains(id);
    bool deleted = satisfies && task == nullptr;
    archive("satisfies", satisfies)("deleted", deleted);
    if (archive.loading() && satisfies) scheduler::noteSatisfied(*job, id);
    if (archive.loading() && !deleted) task = &job->tasks.add({.id = id});
    if (task == nullptr) return;

    task->job = job;
    identify(task->spec.id, id);
    members(archive, *task);
    bool manages = task == job->manager;
    archive("manages", manages);
    if (!manages) {
      specs_.members(archive, task->spec);
    } else if (archive.loading()) {
      job->manager = task;
      task->spec.details = job->spec.manager.value().task.details;
    }
    share(task->disk);
    share(task->execution.failure);
    if (!task->extras.isHeld()) return;
    for (auto& disk : task->extras.edit().subtaskDisks) share(disk);
  }

  scheduler::Account& account_;
  Specs& specs_;
  int format_ = storedFormat;  ///< Format 1 stores no number, and so loads as 0.
  Archive* archive_ = nullptr;
  const std::string* spelling_ = nullptr;
  std::map<std::string, std::shared_ptr<scheduler::Disk>> disks_;
  std::map<std::string, std::shared_ptr<const scheduler::Problem>> failures_;  ///< By code.
};

void addIds(scheduler::Unsaved& all, Part part, const std::string& owner, const auto& records) {
  scheduler::Unsaved::Ids& ids = all.parts[part][owner];
  for (const auto& [id, record] : records) ids.insert(ids.end(), id);
}

void addItems(scheduler::Unsaved& all, Part part, const std::string& owner, const auto& series) {
  scheduler::Unsaved::Ids& ids = all.parts[part][owner];
  for (auto [number, end] = series.numbers(); number < end; ++number) {
    ids.insert(ids.end(), scheduler::numberedId(number));
  }
}

/// The parts whose rows format 1 lacks, or has in another shape.
scheduler::Unsaved reshapedPartsOf(const scheduler::Account& account) {
  scheduler::Unsaved all;
  addIds(all, Part::samples, "", account.pools);
  addIds(all, Part::usage, "", account.usage);
  addIds(all, Part::activity, "", account.activity);
  addIds(all, Part::points, "", account.activity);
  addIds(all, Part::schedule, "", account.schedules);
  addIds(all, Part::job, "", account.jobs);
  addIds(all, Part::pool, "", account.pools);
  for (const auto& [id, pool] : account.pools) {
    addIds(all, Part::node, id, pool.nodes);
    addIds(all, Part::startTask, id, pool.nodes);
    if (pool.autoScaler) addItems(all, Part::sample, id, pool.autoScaler->history.series());
  }
  for (const auto& [id, usage] : account.usage) addItems(all, Part::usageStep, id, usage.series());
  for (const auto& [id, activity] : account.activity) {
    addItems(all, Part::point, id, activity.series());
    for (const auto& [wait, tasks] : activity.queueWaits()) {
      all.parts[Part::queueWait][id].insert(scheduler::numberedId(wait.count()));
    }
  }
  return all;
}

}  // namespace

scheduler::Unsaved allPartsOf(const scheduler::Account& account) {
  scheduler::Unsaved all = reshapedPartsOf(account);
  all.parts[Part::applications][""] = {""};
  for (const auto& [id, fault] : account.faults) {
    all.parts[Part::fault][""].insert(std::to_string(id));
  }
  addIds(all, Part::certificate, "", account.certificates);
  for (const auto& [id, job] : account.jobs) {
    addIds(all, Part::preparation, id, job.nodes);
    addIds(all, Part::task, id, job.tasks);
    all.parts[Part::task][id].insert(job.satisfiedIds.begin(), job.satisfiedIds.end());
  }
  return all;
}

void saveAccount(scheduler::Account& account, const std::string& name,
                 const scheduler::Unsaved& parts, Specs& specs, Rows& rows,
                 const AfterRow& afterRow) {
  for (const std::string& job : parts.removedJobs) {
    for (const Part owned : {Part::preparation, Part::task}) {
      rows.push_back({Row::Action::eraseOwned, name, nameOf(owned), job});
    }
  }
  PartMembers membersOf(account, specs);
  Archive writer;
  const auto save = [&](Part part, const std::string& owner, const std::string& id) {
    Row& row = rows.emplace_back(Row{.account = name, .kind = nameOf(part), .owner = owner});
    const auto list = [&](Archive& archive) { row.id = membersOf(archive, part, owner, id); };
    row.body = writer.saveNext(std::cref(list));
    if (row.body == "{}") row.action = Row::Action::erase;
    if (afterRow) afterRow();
  };
  save(Part::account, "", "");
  for (const auto& [part, owners] : parts.parts) {
    if (part == Part::account) continue;
    for (const auto& [owner, ids] : owners) {
      for (const std::string& id : ids) {
        save(part, owner, id);
        if (part == Part::job) save(Part::jobProgress, owner, id);
        if (part == Part::schedule) save(Part::scheduleProgress, owner, id);
      }
    }
  }
}

scheduler::Unsaved loadAccount(scheduler::Account& account, const std::string& name,
                               RowSource& source, Specs& specs) {
  account.faults.clear();
  account.outbox = {};
  PartMembers membersOf(account, specs);
  for (const std::string_view kind : scheduler::Spelling<Part>::names) {
    const Part part = *scheduler::enumNamed<Part>(kind);
    source.forEach(name, kind, [&](const auto& owner, const auto& id, std::string_view body) {
      const auto list = [&](Archive& archive) { membersOf(archive, part, owner, id); };
      Archive::load(body, list, &account.timeline);
    });
  }
  scheduler::relink(account);
  return membersOf.loadedFormat1() ? reshapedPartsOf(account) : scheduler::Unsaved{};
}

}  // namespace batchite::api::rows
