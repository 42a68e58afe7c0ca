// Labels: sites that are made while the program runs, for the frames that are no instrumented
// function. Those are calls into libraries, and regions.
#ifndef RT_SERVICES_LABELS_H
#define RT_SERVICES_LABELS_H

#include "abi/categories.h"
#include "core/places.h"

typedef struct {
  struct instrumentor_site site;
  // As before the state of any site.
  uint64_t place;
  // The library's function has hooks of its own, so it needs no label.
  bool is_instrumented;
  char name[];
} Label;

// One name and category always give the same label. Null if there is no memory.
Label *label_find(Process *process, const char *name, int32_t category);
// The same, but quicker, for a name that is a constant. `salt` is that of the frames.
Label *label_find_constant(Process *process, const char *name, int32_t category, uintptr_t salt);

// A copy of the site's place that outlives its library; the same for equal places. Null if there
// is no memory. `generation` is that of the recording.
const struct instrumentor_site *label_copy_site(Process *process, uint32_t generation,
                                                const struct instrumentor_site *site);

static inline bool site_is_label(const struct instrumentor_site *site) {
  return site->hook == LABEL_HOOK;
}

static inline Label *label_of(const struct instrumentor_site *site) {
  return (Label *)site;
}

static inline int32_t site_category(const struct instrumentor_site *site) {
  return site_is_label(site) ? (int32_t)site->flags : INSTRUMENTOR_CATEGORY_NONE;
}

// A region begins and ends by name, and so need not end in the call that began it.
static inline bool site_is_region(const struct instrumentor_site *site) {
  int32_t category = site_category(site);
  return category == INSTRUMENTOR_CATEGORY_REGION || category == INSTRUMENTOR_CATEGORY_KOKKOS ||
         category == INSTRUMENTOR_CATEGORY_OPENMP;
}

static inline bool site_is_library_call(const struct instrumentor_site *site) {
  return site_is_label(site) && !site_is_region(site);
}

#endif
