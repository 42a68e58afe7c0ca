#include "abi/walk_events.h"

#include "abi/categories.h"

void walk_stored_event(Walk *walk, uint32_t pid, StoreEvent event) {
  // A ring may be overwriting it just now.
  if (event.end < event.start)
    return;
  // A stream has no end of events, and following these links cannot go round in circles.
  uint64_t steps = walk->steps;
  const StorePlace *place = walk_stored_place(walk, event.place);
  walk->take_event(walk,
                   &(ResultEvent){place->kind == PLACE_OF_METER ? EVENT_VALUE : EVENT_CALL,
                                  walk_text(walk, place->function), category_name(place->kind), pid,
                                  event.tid, walk_instant_ns(walk, event.start),
                                  walk_instant_ns(walk, event.end), event.amount,
                                  event.is_continued, walk_text(walk, place->file), place->line});
  walk->steps = steps + 1;
}

// A running thread may end an open call meanwhile. The open calls are therefore copied after the
// ended ones have been handed on, which can lose a call of that instant but never repeats one.
void walk_timeline(Walk *walk, const StoreTrack *track) {
  uint32_t count;
  uint64_t latest = track->last_ticks;
  for (const StoreChunk *chunk = walk_chunk(walk, track->events, sizeof(StoreEvent), &count); chunk;
       chunk = walk_chunk(walk, chunk->next, sizeof(StoreEvent), &count))
    for (uint32_t i = 0; i < count; i++) {
      StoreEvent event = ((const StoreEvent *)chunk->items)[i];
      latest = event.end > latest ? event.end : latest;
      walk_stored_event(walk, track->pid, event);
    }
  latest = walk_end_of(walk, track, latest);
  const StoreChunk *open = walk_chunk(walk, track->open_calls, sizeof(StoreEvent), &count);
  while (open && count--) {
    StoreEvent event = ((const StoreEvent *)open->items)[count];
    event.end = latest;
    walk_stored_event(walk, track->pid, event);
  }
}

static void walk_loss(Walk *walk, const StoreTrack *track) {
  uint64_t end = walk_end_of(walk, track, track->last_ticks);
  if (track->lost_until && track->lost_tid)
    walk->take_event(walk,
                     &(ResultEvent){EVENT_LOSS, RESULT_LOSS, "", track->pid, track->lost_tid,
                                    walk_instant_ns(walk, track->lost_from),
                                    .end_ns = walk_instant_ns(
                                        walk, track->lost_until < end ? track->lost_until : end),
                                    .file = ""});
}

void walk_losses(Walk *walk, const StoreTool *tool) {
  WALK_LIST (StoreTrack, track, walk, tool->tracks)
    if (track->window == store_header(walk->store)->window)
      walk_loss(walk, track);
}
