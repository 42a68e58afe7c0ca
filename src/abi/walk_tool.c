#include "abi/walk_tool.h"

#include "abi/clock.h"
#include "abi/walk_counts.h"
#include "abi/walk_paths.h"

static const ToolShape *intact_shape(const Walk *walk, const StoreTool *tool) {
  return (const ToolShape *)((const StoreEntry *)store_at(walk->store, tool->shape))->bytes;
}

static void add_dropped(ResultTotals *totals, DropCause cause, uint64_t count) {
  totals->dropped += count;
  totals->dropped_for[cause] += count;
}

static void walk_track(Walk *walk, const StoreTool *tool, const StoreTrack *track,
                       ResultTotals *totals) {
  const ToolShape *shape = intact_shape(walk, tool);
  if (shape_has(shape, USES_TIMELINE))
    walk_timeline(walk, track);
  else
    totals->own_cost_ns += walk_paths(walk, tool, shape, track);
  add_dropped(totals, shape_has(shape, USES_TIMELINE) ? DROP_FOR_BUFFER : DROP_FOR_MEMORY,
              track->dropped);
  totals->samples += track->samples + track->waits;
  totals->has_folded_paths |= track->has_folded_paths != 0;
}

static ResultRecording recording_of(const Walk *walk, const StoreHistory *history) {
  uint32_t count = __atomic_load_n(&history->count, __ATOMIC_ACQUIRE);
  uint64_t start_ns = walk_instant_ns(walk, 0);
  return (ResultRecording){
      history->peak,
      history->last,
      start_ns,
      walk_instant_ns(walk, history->peak_ticks),
      walk_instant_ns(walk, history->last_ticks),
      clock_scale(history->interval_ticks, store_header(walk->store)->tick_length),
      {history->totals, count <= HISTORY_MOMENTS ? count : 0}};
}

ResultTotals walk_records(Walk *walk, const StoreTool *tool) {
  const StoreHeader *header = store_header(walk->store);
  const ToolShape *shape = intact_shape(walk, tool);
  ResultTotals totals = {tool->earlier_dropped, .saw_mixed_code = tool->saw_mixed_code};
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
    add_dropped(&totals, cause, tool->dropped[cause]);
  bool has_windows = shape_has(shape, MEASURES_TIME);
  if (has_windows && header->awaits_attach && header->saved_window == header->window)
    return totals;
  const StoreHistory *history = walk_look_up(walk, tool->history, sizeof *history);
  ResultRecording recording = history ? recording_of(walk, history) : (ResultRecording){0};
  walk->recording = history ? &recording : NULL;
  walk->moment_count = (uint32_t)recording.totals.count;
  WALK_LIST (StoreTrack, track, walk, tool->tracks)
    if (!has_windows || track->window == header->window)
      walk_track(walk, tool, track, &totals);
  WALK_LIST (StoreModule, module, walk, shape->column_count ? header->tables : 0)
    walk_counts(walk, shape, module);
  walk->recording = NULL;
  return totals;
}

static void walk_finding(Walk *walk, const StoreFinding *finding, FindingKind kind) {
  ResultPlace *path = walk_allocate(walk, finding->depth, sizeof *path);
  if (!path)
    return;
  for (uint32_t i = 0; i < finding->depth; i++)
    path[i] = walk_place(walk, finding->path[i]);
  const uint64_t *amount = walk_look_up(walk, finding->amount, sizeof *amount);
  walk->take_finding(walk, &(ResultFinding){walk_place(walk, finding->place),
                                            walk_text(walk, finding->format),
                                            walk_text(walk, finding->message),
                                            finding->count,
                                            {path, finding->depth},
                                            amount ? kind : FINDING_AT_SITE,
                                            amount ? *amount : 0});
  walk->release(walk, path);
}

// Those with an amount are of this kind.
static void walk_list_of_findings(Walk *walk, Ref ref, FindingKind kind) {
  WALK_LIST (StoreFinding, finding, walk, ref) {
    if (walk_look_up(walk, ref, sizeof *finding + (uint64_t)finding->depth * sizeof(Ref)))
      walk_finding(walk, finding, kind);
    ref = finding->next;
  }
}

void walk_findings(Walk *walk, const StoreTool *tool) {
  walk_list_of_findings(walk, tool->findings, FINDING_OF_BLOCKS);
}

static Ref in_window(const Walk *walk, const StoreTool *tool, Ref list) {
  return tool->listed_window == store_header(walk->store)->window ? list : 0;
}

void walk_holders(Walk *walk, const StoreTool *tool) {
  walk_list_of_findings(walk, in_window(walk, tool, tool->holders), FINDING_OF_HOLDER);
}

void walk_traffic(Walk *walk, const StoreTool *tool) {
  WALK_LIST (StoreTraffic, traffic, walk, in_window(walk, tool, tool->traffic))
    walk->take_traffic(
        walk, &(ResultTraffic){traffic->from, traffic->to, traffic->count, traffic->bytes});
}

void walk_cautions(Walk *walk, const StoreTool *tool) {
  WALK_LIST (StoreCaution, caution, walk, tool->cautions)
    walk->take_caution(walk, walk_text(walk, caution->text));
}

void walk_threads(Walk *walk) {
  WALK_LIST (StoreThread, thread, walk, store_header(walk->store)->threads)
    walk->take_thread(walk, thread->id, WALK_TERMINATED(thread->name));
}
