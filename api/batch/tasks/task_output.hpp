#pragma once

#include "api/batch/listing.hpp"

namespace batchite::api::batch {

void writeTask(JsonWriter& json, const Call& call, const scheduler::Task& task);
extern const Listing<scheduler::Task> taskListing;

/// The one on `task.subtaskDisks[index]`.
void writeSubtask(JsonWriter& json, const Call& call, const scheduler::Task& task,
                  std::size_t index);

/// The member `executionInfo`.
void writeTaskExecution(JsonWriter& json, const scheduler::Task& task);

}  // namespace batchite::api::batch
