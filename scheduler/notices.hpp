#pragma once

#include <span>

#include "scheduler/records/notice.hpp"

// Every kind of notice. `docs/testing/notices.md` lists them too, and a test compares the two.

// clang-format off
namespace batchite::notices {

// Assumed
inline constexpr NoticeKind unlistedImage{"UnlistedImage", "Check that Azure has the image for this agent and size, or use one from /supportedimages."};
inline constexpr NoticeKind unlistedAgent{"UnlistedAgent", "Check that Azure has the node agent, or use one from /supportedimages."};
inline constexpr NoticeKind unlistedSize{"UnlistedSize", "Check that Azure Batch has the size, and add it to \"vmSizes\"."};
inline constexpr NoticeKind assumedRole{"AssumedRole", "Assign the identity its role, or name the role with --identity-role."};
inline constexpr NoticeKind uncheckedRole{"UncheckedRole", "Check on Azure that the identity has a role for that data."};
inline constexpr NoticeKind unlistedRole{"UnlistedRole", "Check that Azure has a role of this name."};
inline constexpr NoticeKind newerApiVersion{"NewerApiVersion", "Use an api-version that batchite knows, or update batchite."};
inline constexpr NoticeKind unreadCertificate{"UnreadCertificate", "Send a PFX file that OpenSSL can read."};
inline constexpr NoticeKind unusualContentType{"UnusualContentType", "Send Content-Type: application/json; odata=minimalmetadata."};
inline constexpr NoticeKind uncheckedStorageKey{"UncheckedStorageKey", "Give the account's key with --storage-name NAME:KEY, or sign with the linked account's."};
inline constexpr NoticeKind assumedStorageAccount{"AssumedStorageAccount", "Name the account with --storage-name."};

// Simulated or skipped
inline constexpr NoticeKind blobNotMounted{"BlobNotMounted", "Rename or delete the blob."};
inline constexpr NoticeKind commandSimulated{"CommandSimulated", "Run tasks for real, with no rule that matches them."};
inline constexpr NoticeKind startTaskSkipped{"StartTaskSkipped", "Use --admin-start-tasks run."};
inline constexpr NoticeKind commandsHeldBack{"CommandsHeldBack", "Raise maxProcesses."};
inline constexpr NoticeKind confinedNodes{"ConfinedNodes", "`batchite doctor` says how to allow machine nodes. To accept confined ones, use --nodes confined."};
inline constexpr NoticeKind namesNotGuarded{"NamesNotGuarded", "`batchite doctor` says how to allow namespaces. Or else run without a network, and use --no-name-guard."};
inline constexpr NoticeKind hostSystemUsed{"HostSystemUsed", "Add the node agent to \"systems\"."};
inline constexpr NoticeKind containerSkipped{"ContainerSkipped", "Install docker or podman, and drop --containers host."};
inline constexpr NoticeKind sshProvided{"SshProvided", "For Azure, set up keys between the nodes, and pass variables with mpirun -x."};
inline constexpr NoticeKind imagesNotFetched{"ImagesNotFetched", "Install docker or podman."};
inline constexpr NoticeKind cmdShimUsed{"CmdShimUsed", "Start the command line with /bin/sh -c, or use a Windows pool."};
inline constexpr NoticeKind linuxProgramOnWindows{"LinuxProgramOnWindows", "Check that the pool's image or start task gives Azure's nodes that program."};
inline constexpr NoticeKind emptyMount{"EmptyMount", "Give the mount a folder of yours in \"mounts\". For a blob mount, --azurite or --storage will do."};
inline constexpr NoticeKind emptyPackage{"EmptyPackage", "Link a storage account with --azurite or --storage."};
inline constexpr NoticeKind eventsNotStored{"EventsNotStored", "Link a storage account with --azurite or --storage."};

// Only echoed
inline constexpr NoticeKind onlyEchoed{"OnlyEchoed", "Test what depends on it against Azure."};

// Retired, or due to be
inline constexpr NoticeKind endOfLife{"EndOfLife", "Move to a newer one before Azure refuses it."};
inline constexpr NoticeKind retiredFeature{"RetiredFeature", "Stop using it."};

// Ordered by the test
inline constexpr NoticeKind faultNeverStruck{"FaultNeverStruck", "Check what the fault matches and when it starts, or do not add it."};

/// Each of the above.
std::span<const NoticeKind> all();

}  // namespace batchite::notices
// clang-format on
