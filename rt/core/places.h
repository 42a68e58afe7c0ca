// The store's record of a site, which outlives the site's library.
#ifndef RT_CORE_PLACES_H
#define RT_CORE_PLACES_H

#include "core/process.h"

// In the `hook` of a site that was made at run time. Its `flags` hold its category.
enum { LABEL_HOOK = -1 };

// The word before a site's state remembers it.
typedef union {
  struct {
    Ref ref;
    uint32_t generation : 31;
    // INSTRUMENTOR_SELECTED_REGIONS names its function, or is not set.
    uint32_t is_selected : 1;
  };
  uint64_t word;
} Place;

// Needs the process's lock, and is 0 if there is no room.
Ref place_intern(Store *store, StorePlace place);
// Needs the process's lock. The ref is 0 if there is no room.
Place place_record(Process *process, const struct instrumentor_site *site);
// Takes the lock.
Place place_record_locking(Process *process, const struct instrumentor_site *site);

static inline uint64_t *place_memory(const struct instrumentor_site *site) {
  return (uint64_t *)site->state - 1;
}

// Locks only the first time, unless the site has no state to remember its place in.
static inline Place place_of(Process *process, uint32_t generation,
                             const struct instrumentor_site *site) {
  Place place = {.word = LIKELY(site->state) ? __atomic_load_n(place_memory(site), __ATOMIC_RELAXED)
                                             : 0};
  return LIKELY(place.generation == generation) ? place : place_record_locking(process, site);
}

#endif
