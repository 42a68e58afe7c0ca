// Paths for events that come millions of times. A hash of the return addresses finds the path that
// an earlier, full walk of the same stack has made.
//
// Only the innermost frames are followed by their rules. For the others, the last stack that began
// alike says where to look. If that guess is wrong, no path has the hash, and they are followed
// too.
#ifndef RT_SERVICES_QUICK_PATHS_H
#define RT_SERVICES_QUICK_PATHS_H

#include "services/paths.h"

enum { QUICK_RULE_BITS = 14, QUICK_LAYOUT_BITS = 14, QUICK_PATH_BITS = 16 };

// Three caches, whose words any thread may replace at any time. A zeroed one is empty.
typedef struct {
  uint64_t seed;
  uint64_t rules[1 << QUICK_RULE_BITS], paths[1 << QUICK_PATH_BITS];
  const struct StackLayout *layouts[1 << QUICK_LAYOUT_BITS];
} QuickPaths;

// The number of the calling thread's path, without our frames. `start` is one of those.
uint32_t quick_path_here(QuickPaths *caches, const Registers *start, const KitTool *kit,
                         const ToolThread *bound);
// Other code may come to lie at addresses that the caches know.
void quick_paths_forget(QuickPaths *caches);

#endif
