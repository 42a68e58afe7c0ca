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
  totals->own_cost_ns += clock_scale((uint64_t)track->setup_units * TICKS_IN_SETUP_UNIT,
                                     store_header(walk->store)->tick_length);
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
  ResultTotals totals = {tool->earlier_dropped,
                         .samples = tool->earlier_samples,
                         .sampled_us = tool->sampled_us,
                         .squared_us = tool->squared_us,
                         .own_cost_ns = tool->earlier_own_cost_ns,
                         .has_folded_paths = tool->had_folded_paths,
                         .saw_mixed_code = tool->saw_mixed_code,
                         .is_slowed = tool->is_slowed};
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++) {
    totals.dropped_for[cause] = tool->earlier_dropped_for[cause];
    add_dropped(&totals, cause, tool->dropped[cause]);
  }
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

// The records of a timeline's paths have only the lines of calls.
void walk_call_paths(Walk *walk, const StoreTool *tool) {
  const ToolShape *shape = intact_shape(walk, tool);
  WALK_LIST (StoreTrack, track, walk, shape_has(shape, USES_TIMELINE) ? tool->tracks : 0)
    if (track->window == store_header(walk->store)->window)
      walk_paths(walk, tool, shape, track);
}

// The caller releases the items, which are null if the store does not hold them.
static ResultPath path_at(Walk *walk, Ref ref, size_t offset, uint32_t depth) {
  const char *holder = walk_look_up(walk, ref, offset + (uint64_t)depth * sizeof(Ref));
  ResultPlace *places = holder && depth ? walk_allocate(walk, depth, sizeof *places) : NULL;
  for (uint32_t i = 0; places && i < depth; i++)
    places[i] = walk_place(walk, ((const Ref *)(holder + offset))[i]);
  return (ResultPath){places, places ? depth : 0};
}

// A running thread may add to the list meanwhile.
static ResultMentions list_mentions(Walk *walk, Ref ref) {
  size_t most = 0, count = 0;
  WALK_LIST (StoreMention, mention, walk, ref)
    most++;
  ResultMention *items = most ? walk_allocate(walk, most, sizeof *items) : NULL;
  WALK_LIST (StoreMention, mention, walk, items ? ref : 0) {
    if (count < most)
      items[count++] =
          (ResultMention){walk_text(walk, mention->text), walk_place(walk, mention->place),
                          path_at(walk, ref, sizeof *mention, mention->depth)};
    ref = mention->next;
  }
  return (ResultMentions){items, count};
}

static void release_mentions(Walk *walk, ResultMentions mentions) {
  for (size_t i = 0; i < mentions.count; i++)
    walk->release(walk, (void *)mentions.items[i].path.items);
  walk->release(walk, (void *)mentions.items);
}

static void walk_finding(Walk *walk, Ref ref, const StoreFinding *finding, FindingKind kind) {
  const StoreFindingDetails *stored = walk_look_up(walk, finding->details, sizeof *stored);
  StoreFindingDetails details = stored ? *stored : (StoreFindingDetails){0};
  ResultFinding found = {walk_place(walk, finding->place),
                         walk_text(walk, finding->format),
                         walk_text(walk, finding->message),
                         finding->count,
                         path_at(walk, ref, sizeof *finding, finding->depth),
                         details.has_amount ? kind : FINDING_AT_SITE,
                         details.amount,
                         details.key,
                         list_mentions(walk, details.notes)};
  walk->take_finding(walk, &found);
  walk->release(walk, (void *)found.path.items);
  release_mentions(walk, found.notes);
}

// The findings that have an amount are of this kind.
static void walk_list_of_findings(Walk *walk, Ref ref, FindingKind kind) {
  WALK_LIST (StoreFinding, finding, walk, ref) {
    walk_finding(walk, ref, finding, kind);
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

void walk_own_rows(Walk *walk, const StoreTool *tool) {
  Ref ref = tool->own_rows;
  WALK_LIST (StoreOwnRow, stored, walk, ref) {
    uint32_t count = stored->column_count;
    ResultOwnRow row = {walk_text(walk, stored->table),
                        list_mentions(walk, stored->keys),
                        {stored->columns, count}};
    if (walk_look_up(walk, ref, sizeof *stored + (uint64_t)count * sizeof *stored->columns))
      walk->take_own_row(walk, &row);
    release_mentions(walk, row.keys);
    ref = stored->next;
  }
}

// Each failed exec would otherwise repeat them.
void walk_cautions(Walk *walk, const StoreTool *tool) {
  WALK_LIST (StoreCaution, caution, walk, tool->cautions)
    if (!text_after_first(walk_text(walk, tool->earlier_cautions), walk_text(walk, caution->text)))
      walk->take_caution(walk, walk_text(walk, caution->text));
}

void walk_threads(Walk *walk) {
  WALK_LIST (StoreThread, thread, walk, store_header(walk->store)->threads)
    walk->take_thread(walk, thread->id, WALK_TERMINATED(thread->name));
}
