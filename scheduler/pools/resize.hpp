#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Bringing a pool to its target size, within the account's quotas.

struct ResizeOptions {
  Duration timeout = defaultResizeTimeout;
  Deallocation deallocation = Deallocation::requeue;
};

/// A tier with no target keeps the nodes it has.
void resizePool(Account& account, Pool& pool, ByTier<std::optional<int>> target,
                ResizeOptions options);
void removeNodes(Account& account, Pool& pool, const std::vector<std::string>& nodeIds,
                 ResizeOptions options);
void stopResize(Account& account, Pool& pool);

/// Refuses if the pool is being deleted.
void requireActive(const Pool& pool);

// For the rest of the scheduler:

/// Heads for `pool.target`, replacing any resize under way.
void beginResize(Account& account, Pool& pool, ResizeOptions options);
/// Shows a steady pool as `resizing` for a while, with no node coming or going.
void beginReconfiguration(Account& account, Pool& pool, Transition transition);
/// Ends the resize, or the pool's deletion, if there is nothing left to wait for.
void reviewResize(Account& account, Pool& pool);
/// Refuses unless a client may begin a resize now.
void requireManualResize(const Pool& pool);
/// Allocates the nodes that the resize has waited for, if any.
void endHold(Account& account, Pool& pool);
void timeOutResize(Account& account, Pool& pool);
/// Has a steady pool that is short of Spot nodes try again later, unless a client stopped it.
void planSpotSearch(Account& account, Pool& pool);
void seekSpotNodes(Account& account, Pool& pool);
/// Whether the pool gets closer to having more nodes when `Pool::allocating` fires.
bool isAboutToGrow(const Pool& pool);

}  // namespace batchite::scheduler
