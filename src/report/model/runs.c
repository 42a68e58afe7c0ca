#include "report/model/runs.h"

unsigned runs_add_known(Runs *runs, unsigned run) {
  if (!map_get(&runs->known, map_number(run)))
    map_put(&runs->known, map_number(run), map_number(runs->known.count + 1));
  return (unsigned)(uintptr_t)map_get(&runs->known, map_number(run)) - 1;
}

Profile *runs_batch_of(Runs *runs, const Layout *layout, unsigned position) {
  while (runs->batches.count <= position % MOST_BATCHES)
    vector_push(&runs->batches, profile_create(layout, layout->metrics.count));
  return &runs->batches.items[position % MOST_BATCHES];
}

uint64_t runs_in_batch(const Runs *runs, size_t batch) {
  return runs->known.count / MOST_BATCHES + (batch < runs->known.count % MOST_BATCHES);
}

typedef struct {
  const char *host;
  uint64_t pid;
} ProcessKey;

// How often one rank of a program was started from outside.
typedef struct {
  const char *program;
  int64_t rank;
  uint64_t count;
} Starts;

// Results that have piled up do not say where one run ends. They are of N runs if each rank of each
// program was started N times. UINT64_MAX if that cannot be told.
static uint64_t count_piled_runs(const Owners *owners) {
  Pool processes = {sizeof(ProcessKey), .item_size = sizeof(ProcessKey)},
       starts = {offsetof(Starts, count), .item_size = sizeof(Starts)};
  size_t orphan_count = 0;
  FOR_EACH (process, &owners->processes)
    if ((*process)->is_piled)
      pool_get(&processes, &(ProcessKey){(*process)->host, (*process)->pid});
  FOR_EACH (each, &owners->processes) {
    const Process *process = *each;
    orphan_count += process->is_piled && !process->parent_pid;
    if (process->is_piled &&
        (!process->parent_pid ||
         !pool_find(&processes, &(ProcessKey){process->host, process->parent_pid})))
      ((Starts *)pool_get(&starts, &(Starts){process->program, process->rank, 0}))->count++;
  }
  uint64_t count = 0;
  FOR_EACH_IN_POOL (const Starts, each, &starts)
    count = !count || count == each->count ? each->count : UINT64_MAX;
  pool_finish(&processes);
  pool_finish(&starts);
  // Earlier releases do not name the parent, so their children look like runs.
  return orphan_count && count > 1 ? UINT64_MAX : count;
}

uint64_t runs_count(const Runs *runs, const Owners *owners) {
  uint64_t piled_count = count_piled_runs(owners);
  return runs->has_uncounted || piled_count == UINT64_MAX
             ? 0
             : runs->known.count + runs->reported_count + piled_count;
}

void runs_finish(Runs *runs) {
  map_finish(&runs->known);
  FOR_EACH (batch, &runs->batches)
    profile_finish(batch);
  vector_finish(&runs->batches);
}
