#pragma once

#include "api/batch/model/field.hpp"

namespace batchite::api::management::batchai::models {

extern const batch::Body putCluster;
extern const batch::Body patchCluster;
extern const batch::Body putJob;

}  // namespace batchite::api::management::batchai::models
