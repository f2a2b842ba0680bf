#include <array>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "api/batch/tasks/task_input.hpp"
#include "api/batch/tasks/task_output.hpp"
#include "api/batch/tasks/task_spec.hpp"
#include "scheduler/faults/strikes.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Job;
using scheduler::Task;

constexpr std::size_t maxTasksPerCollection = 100;

scheduler::TaskSpec readNextTask(Value task, const Job& job) {
  const Task* newest = job.tasks.newest();
  return readTask(std::move(task), job.spec.maxTaskRetries,
                  newest != nullptr ? &newest->spec : nullptr);
}

Response addTask(const Call& call) {
  Value body = readBody(call, bodies::addTask);
  const Job& job = call.job();
  const Task& task =
      call.commands().run(scheduler::addTask, job, readNextTask(std::move(body), job));
  return createdAnswer(call, taskPath(job.id, task.spec.id), task.modified);
}

/// Makes tasks of a collection's items, in their order.
class CollectionReader {
 public:
  explicit CollectionReader(const Job& job) : job_(job) {}

  scheduler::TaskSpec read(CollectionItem& item) {
    if (auto* error = std::get_if<BatchError>(&item.content)) throw BatchError(std::move(*error));
    if (auto* value = std::get_if<Value>(&item.content)) {
      try {
        last_ = readNextTask(std::move(*value), job_);
      } catch (const BatchError& error) {
        last_ = error;
      }
    }
    if (const auto* error = std::get_if<BatchError>(&last_)) throw BatchError(*error);
    auto& spec = std::get<scheduler::TaskSpec>(last_);
    if (const auto* repetition = std::get_if<Repetition>(&item.content)) {
      prepareToRepeat(spec);
      spec.id = item.id;
      spec.commandLine = repetition->commandLine;
    }
    return spec;
  }

 private:
  const Job& job_;
  std::variant<std::monostate, scheduler::TaskSpec, BatchError> last_;
};

const Task& addUnlessStruck(const Call& call, const Job& job, scheduler::TaskSpec spec) {
  const auto* fault = call.commands().run(scheduler::strikeAddedTask, job.id, spec.id);
  if (fault == nullptr) return call.commands().run(scheduler::addTask, job, std::move(spec));
  if (fault->afterWrite) call.commands().run(scheduler::addTask, job, std::move(spec));
  throw BatchError(errors::serverBusy);
}

Response addTaskCollection(const Call& call) {
  std::vector<CollectionItem> items = readCollection(call, bodies::addTask, maxTasksPerCollection);
  const Job& job = call.job();
  scheduler::requireLive(job);

  JsonWriter json = beginAnswer(call.base(), "taskaddresult");
  json.key("value").beginArray();
  CollectionReader reader(job);
  std::string failures;
  for (CollectionItem& item : items) {
    const std::string& id = item.id;
    json.beginObject();
    try {
      const Task& task = addUnlessStruck(call, job, reader.read(item));
      json.member("status", "Success").member("taskId", id).member("eTag", eTagOf(task.modified));
      json.member("lastModified", task.modified);
      json.joined("location", {call.base(), "/jobs/", job.id, "/tasks/", id});
    } catch (const BatchError& error) {
      failures += fmt::format("{}task {}: {}", failures.empty() ? "" : ", ", id, describe(error));
      // The Java client looks for another spelling of the status, and so misses these errors.
      const bool isClients = error.kind->status < 500;
      if (isClients)
        call.host.warn(fmt::format("task {}/{} was not added: {}", job.id, id, describe(error)));
      json.member("status", isClients ? "ClientError" : "ServerError");
      json.member("taskId", id).key("error").beginObject();
      writeErrorMembers(json, error, call.exchange);
      json.endObject();
    }
    json.endObject();
  }
  Response response = finishAnswer(json.endArray());
  response.note = std::move(failures);
  return response;
}

Response listTasks(const Call& call) {
  return listAnswer(call, taskListing, call.job().tasks);
}

Response getTask(const Call& call) {
  return recordAnswer(call, "tasks", call.ifConditionsHold(call.task()), writeTask);
}

Response replaceTask(const Call& call) {
  const Value body = readBody(call, bodies::replaceTask);
  const Task& task = call.ifConditionsHold(call.task());
  call.commands().run(scheduler::updateTask, task,
                      toConstraints(body["constraints"], task.job->spec.maxTaskRetries));
  return changedAnswer(call, 200, task.modified);
}

Response deleteTask(const Call& call) {
  call.commands().run(scheduler::deleteTask, call.ifConditionsHold(call.task()));
  return emptyAnswer(200);
}

Response terminateTask(const Call& call) {
  const Task& task = call.ifConditionsHold(call.task());
  call.commands().run(scheduler::terminateTask, task);
  return changedAnswer(call, 204, task.modified);
}

Response reactivateTask(const Call& call) {
  const Task& task = call.ifConditionsHold(call.task());
  call.commands().run(scheduler::reactivateTask, task);
  return emptyAnswer(204, task.modified);
}

Response listSubtasks(const Call& call) {
  const Task& task = call.task();
  Page page(call, "subtaskinfo");
  for (std::size_t index = 0; index < task.extras->subtaskDisks.size() && page.room() > 0;
       ++index) {
    if (task.life.state != scheduler::TaskState::active)
      writeSubtask(page.addItem(), call, task, index);
  }
  return page.finish();
}

}  // namespace

std::span<const Route<Operation>> taskOperations() {
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"GET", "/jobs/{}/tasks/{}", {"Task_Get", getTask}},
      {"GET", "/jobs/{}/tasks", {"Task_List", listTasks}},
      {"POST", "/jobs/{}/tasks", {"Task_Add", addTask}},
      {"POST", "/jobs/{}/addtaskcollection", {"Task_AddCollection", addTaskCollection}},
      {"PUT", "/jobs/{}/tasks/{}", {"Task_Update", replaceTask}},
      {"DELETE", "/jobs/{}/tasks/{}", {"Task_Delete", deleteTask}},
      {"POST", "/jobs/{}/tasks/{}/terminate", {"Task_Terminate", terminateTask}},
      {"POST", "/jobs/{}/tasks/{}/reactivate", {"Task_Reactivate", reactivateTask}},
      {"GET", "/jobs/{}/tasks/{}/subtasksinfo", {"Task_ListSubtasks", listSubtasks}},
  });
  return operations;
}

}  // namespace batchite::api::batch
