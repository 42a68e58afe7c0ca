// The calls that one thread records in order of time. Each is written when it ends.
#ifndef RT_SERVICES_TIMELINE_H
#define RT_SERVICES_TIMELINE_H

#include "core/track.h"

typedef struct {
  Track *track;
  // The next event goes to this position of this chunk.
  StoreChunk *chunk, *open_calls;
  uint32_t position;
  // The chunks have room for `room` events, and `admitted` have been let in.
  uint64_t room, most_events, admitted;
  // A shorter call is left out.
  uint64_t least_ticks;
  FillPolicy policy;
  // It has dropped a call, and will let in no more.
  bool is_full;
  // Where a chunk is packed for the stream.
  unsigned char *packed;
} Timeline;

// The track is new. It needs the lock, and is false if there is no room.
bool timeline_open(Timeline *timeline, Track *track);
// Forgets all that was recorded, and keeps the room.
void timeline_clear(Timeline *timeline);
// Adds a measurement at one instant.
void timeline_add_value(Timeline *timeline, Ref place, uint64_t now, uint64_t value);

// The slow halves of the functions below. The first is false if the call is to be dropped.
bool timeline_make_room(Timeline *timeline, uint64_t now);
void timeline_turn_chunk(Timeline *timeline);

// Whether a call that begins now is sure to stay.
static inline bool timeline_keeps_all(const Timeline *timeline) {
  return !timeline->is_full && !timeline->least_ticks && timeline->policy != FILL_RING;
}

static inline StoreEvent *timeline_innermost(const Timeline *timeline) {
  return (StoreEvent *)timeline->open_calls->items + timeline->open_calls->count - 1;
}

// A call gets its room when it begins, so a full timeline keeps the outer calls, which end last.
static inline bool timeline_begin_call(Timeline *timeline, Ref place, uint64_t now, bool is_new) {
  if (UNLIKELY(timeline->admitted >= timeline->room ||
               timeline->open_calls->count == timeline->open_calls->capacity) &&
      !timeline_make_room(timeline, now))
    return false;
  timeline->admitted++;
  timeline->track->record->last_ticks = now;
  StoreChunk *open = timeline->open_calls;
  ((StoreEvent *)open->items)[open->count] = (StoreEvent){
      .start = now, .place = place, .tid = timeline->track->tid, .is_continued = !is_new};
  __atomic_store_n(&open->count, open->count + 1, __ATOMIC_RELEASE);
  return true;
}

static inline void timeline_cancel_call(Timeline *timeline) {
  timeline->admitted--;
  __atomic_store_n(&timeline->open_calls->count, timeline->open_calls->count - 1, __ATOMIC_RELEASE);
}

static inline void timeline_end_call(Timeline *timeline, uint64_t now) {
  StoreTrack *record = timeline->track->record;
  StoreEvent event = *timeline_innermost(timeline);
  record->last_ticks = event.end = now;
  if (now - event.start < timeline->least_ticks) {
    timeline_cancel_call(timeline);
    return;
  }
  if (UNLIKELY(timeline->position == timeline->chunk->capacity))
    timeline_turn_chunk(timeline);
  StoreChunk *chunk = timeline->chunk, *open = timeline->open_calls;
  StoreEvent *slot = (StoreEvent *)chunk->items + timeline->position++;
  if (timeline->position <= chunk->count) {
    record->dropped += !slot->is_continued;
    record->lost_until = slot->end;
    record->lost_tid = slot->tid;
  }
  *slot = event;
  __atomic_store_n(&open->count, open->count - 1, __ATOMIC_RELEASE);
  if (timeline->position > chunk->count)
    __atomic_store_n(&chunk->count, timeline->position, __ATOMIC_RELEASE);
}

#endif
