// What one thread records for one tool: rows for call paths and sites, or a timeline. Only that
// thread writes to it, so nothing is locked but to add to the store.
#ifndef RT_CORE_TRACK_H
#define RT_CORE_TRACK_H

#include "core/process.h"

typedef struct {
  StoreTrack *record;
  const StoreView *view;
  const StoreHeader *header;
  Process *process;
  const ToolShape *shape;
  uint32_t generation, pid, tid;

  // The root of all paths, and the chunk that the next row goes in.
  StoreRow *root;
  Ref row_chunk;
  uint32_t row_count, most_paths;

  // The next call to end goes to this position of this chunk.
  StoreChunk *event_chunk, *open_calls;
  uint32_t event_position;
  // The chunks have room for `event_room` calls, and `admitted` have been let in.
  uint64_t event_room, most_events, admitted;
  bool is_ring;
} Track;

// Takes a track in the current recording. It needs the lock, and is false if there is no room.
bool track_open(Track *track, Process *process, Tool *tool);
// Forgets all that was recorded, and keeps the room.
void track_clear(Track *track);

// These are null if there is no room.
StoreRow *track_add_callee(Track *track, StoreRow *caller, Ref place);
StoreRow *track_site_row(Track *track, Ref place, const char *label, int32_t number);

static inline uint32_t track_row_path(Ref key) {
  return key * UINT32_C(0x9e3779b1);
}

static inline StoreRow *track_callee(Track *track, StoreRow *caller, Ref place) {
  uint32_t path = track_row_path(place);
  for (Ref ref = caller->callees[path >> 30]; LIKELY(ref); path <<= 1) {
    StoreRow *row = store_at(track->view, ref);
    if (LIKELY(row->place == place))
      return row;
    ref = row->rivals[path >> 29 & 1];
  }
  return track_add_callee(track, caller, place);
}

// False if the call is to be dropped.
bool track_make_room_for_call(Track *track);
void track_turn_chunk(Track *track);

// A call gets its room when it begins, so a full timeline keeps the outer calls, which end last.
static inline bool track_begin_call(Track *track, Ref place, uint64_t now) {
  if (UNLIKELY(track->admitted >= track->event_room ||
               track->open_calls->count == track->open_calls->capacity) &&
      !track_make_room_for_call(track))
    return false;
  track->admitted++;
  StoreChunk *open = track->open_calls;
  ((StoreEvent *)open->items)[open->count] =
      (StoreEvent){.start = now, .place = place, .pid = track->pid, .tid = track->tid};
  __atomic_store_n(&open->count, open->count + 1, __ATOMIC_RELEASE);
  return true;
}

static inline void track_end_call(Track *track, uint64_t now) {
  StoreChunk *open = track->open_calls;
  StoreEvent event = ((StoreEvent *)open->items)[open->count - 1];
  event.end = now;
  if (UNLIKELY(track->event_position == track->event_chunk->capacity))
    track_turn_chunk(track);
  StoreChunk *chunk = track->event_chunk;
  ((StoreEvent *)chunk->items)[track->event_position++] = event;
  __atomic_store_n(&open->count, open->count - 1, __ATOMIC_RELEASE);
  if (track->event_position > chunk->count)
    __atomic_store_n(&chunk->count, track->event_position, __ATOMIC_RELEASE);
}

#endif
