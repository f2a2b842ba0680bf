#pragma once

#include "api/batch/model/field.hpp"

/// The body of each operation that takes one.
namespace batchite::api::batch::bodies {

extern const Body addPool;
extern const Body patchPool;
extern const Body patchEmptyPool;  ///< From 2024-07-01, with the members that need an empty pool.
extern const Body replacePool;
extern const Body armPool;  ///< Sent to Resource Manager, by PUT or PATCH.
extern const Body resizePool;
extern const Body removeNodes;
extern const Body enableAutoScale;
extern const Body evaluateAutoScale;

extern const Body rebootNode;
extern const Body reimageNode;
extern const Body deallocateNode;
extern const Body disableScheduling;
extern const Body addNodeUser;
extern const Body replaceNodeUser;
extern const Body uploadLogs;

extern const Body addJob;
extern const Body patchJob;
extern const Body patchJobAndNetwork;  ///< From 2024-07-01.
extern const Body replaceJob;
extern const Body disableJob;
extern const Body terminateJob;

extern const Body addTask;
extern const Body replaceTask;

extern const Body addSchedule;
extern const Body patchSchedule;
extern const Body replaceSchedule;

extern const Body addCertificate;

}  // namespace batchite::api::batch::bodies
