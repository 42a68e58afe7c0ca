// Entries and trips for each loop of the source, and how deep it is nested.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(loops, entries, trips, least_trips, most_trips, nesting);
INSTRUMENTOR_WEIGHT(trips);
INSTRUMENTOR_LEAST(least_trips);
INSTRUMENTOR_MEAN(mean_trips, trips, entries);
INSTRUMENTOR_MOST(most_trips);
INSTRUMENTOR_MOST(nesting);
// The loops are still the source's own, whatever the optimiser will make of them.
INSTRUMENTOR_OPTION(stage, "mid");

void __instrumentor_pre_loop(const struct instrumentor_site *site) {
  instrumentor_count(site, entries, 1);
}

void __instrumentor_pre_iteration(const struct instrumentor_site *site) {
  instrumentor_count(site, trips, 1);
}

#if !INSTRUMENTOR_ON_GPU
// What the result has already. Threads may overwrite each other's, which only costs another look.
typedef struct {
  uint64_t least, most, epoch;
} Known;

INSTRUMENTOR_OPTION(site_state_size, (uint64_t)sizeof(Known));

INSTRUMENTOR_SELDOM void observe(const struct instrumentor_site *site, int32_t depth,
                                 uint64_t count) {
  instrumentor_observe(site, least_trips, count);
  instrumentor_observe(site, most_trips, count);
  instrumentor_observe(site, nesting, (uint64_t)depth);
  volatile Known *known = site->state;
  bool is_first = known->epoch != instrumentor_epoch();
  if (is_first || count < known->least)
    known->least = count;
  if (is_first || count > known->most)
    known->most = count;
  known->epoch = instrumentor_epoch();
}

void __instrumentor_post_loop(int32_t depth, int64_t trip_count,
                              const struct instrumentor_site *site) {
  const Known *known = site->state;
  uint64_t count = (uint64_t)trip_count;
  if (__builtin_expect(
          count < known->least || count > known->most || known->epoch != instrumentor_epoch(), 0))
    observe(site, depth, count);
}
#endif
