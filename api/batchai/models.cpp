// Batch AI echoes what it is given, so these describe only what is read, and are open for the rest.

#include "api/batchai/models.hpp"

#include <array>

namespace batchite::api::management::batchai::models {
namespace {

using namespace batch::fields::arm;
using batch::Field;
using batch::fields::join;
using std::array;

// clang-format off

constexpr array variable{text("name").required(), text("value")};
constexpr array secretVariable{text("name").required(), text("value").secret()};
constexpr array environment{
    object("environmentVariables", variable).open().list(), object("secrets", secretVariable).open().list()};
constexpr array command{text("commandLine").required()};

constexpr Field count(std::string_view name) { return integer(name).atLeast(0); }
constexpr array manualScale{
    choice("nodeDeallocationOption", "requeue|terminate|waitforjobcompletion").byDefault("requeue"),
    count("targetNodeCount").required()};
constexpr array bounds{
    count("minimumNodeCount").required(), integer("maximumNodeCount").required(), count("initialNodeCount")};
constexpr array scaleSettings{object("manual", manualScale), object("autoScale", bounds)};
constexpr array scaleProperties{object("scaleSettings", scaleSettings)};
constexpr array userAccount{text("adminUserName").required()};
constexpr auto setupTask = join(command, environment);
constexpr array nodeSetup{object("setupTask", setupTask).open()};
constexpr auto clusterProperties = join(
    array{object("userAccountSettings", userAccount).open().byDefault("{}")}, scaleProperties, array{
    choice("vmPriority", "dedicated|lowpriority").byDefault("dedicated"),
    text("vmSize").required(),
    object("nodeSetup", nodeSetup).open(),
    anything("virtualMachineConfiguration").inert(),
    anything("subnet").inert()});
constexpr array cluster{object("properties", clusterProperties).open().byDefault("{}")};
constexpr array clusterChanges{object("properties", scaleProperties)};

constexpr array reference{text("id").required()};
constexpr array inputDirectory{text("id").required(), text("path").required()};
// Not required, since a job for another toolkit gets another refusal.
constexpr array toolkit{text("commandLine")};
constexpr array constraints{from(batch::fields::duration("maxWallClockTime")).atLeast(1).asSent().byDefault("P7D")};
constexpr auto jobProperties = join(array{
    text("stdOutErrPathPrefix").required().inert(),
    choice("schedulingPriority", "low|normal|high").byDefault("normal"),
    object("constraints", constraints).byDefault("{}"),
    object("cluster", reference).open().byDefault("{}"),
    object("inputDirectories", inputDirectory).open().list(),
    object("outputDirectories", reference).open().list(),
    object("customToolkitSettings", toolkit).open(),
    integer("nodeCount").required().atLeast(1),
    object("jobPreparation", command).open(),
    anything("containerSettings").inert(),
    anything("mountVolumes").inert()}, environment);
constexpr array job{object("properties", jobProperties).open().byDefault("{}")};

// clang-format on

}  // namespace

constexpr batch::Body putCluster{&modelOf<cluster>};
constexpr batch::Body patchCluster{&modelOf<clusterChanges>};
constexpr batch::Body putJob{&modelOf<job>};

}  // namespace batchite::api::management::batchai::models
