// What one thread records for one tool: rows for call paths and sites. Only that thread
// writes to it, so nothing is locked but to add to the store.
#ifndef RT_CORE_TRACK_H
#define RT_CORE_TRACK_H

#include "core/process.h"

typedef struct {
  StoreTrack *record;
  const StoreView *view;
  const StoreHeader *header;
  Process *process;
  Tool *tool;
  const ToolShape *shape;
  uint32_t generation, tid;
  // It changes whenever rows that were found earlier are gone, and is never 0.
  uint16_t edition;

  // The root of all paths, and the chunk that the next row goes in.
  StoreRow *root;
  Ref row_chunk;
  uint32_t row_count;
  // How many rows the settings allow. Those who add them see to that.
  uint32_t most_paths;
} Track;

// Takes a track in the current recording. It needs the lock, and is false if there is no room.
bool track_open(Track *track, Process *process, Tool *tool, Ref thread);
// False once a fork or a failed exec has started another store.
bool track_lock(const Track *track, Lock *lock);
// It needs the lock, and is 0 if there is no room.
Ref track_add_chunk(Track *track, uint64_t capacity, size_t item_size);
// For the next chunk of a list that has room for `total` items.
uint64_t track_next_capacity(uint64_t total);
// Forgets all that was recorded, and keeps the room.
void track_clear(Track *track);
// Does so if `attach` has opened a new window. It needs the lock.
void track_follow_window(Track *track);

// `index` is less than the count of rows.
StoreRow *track_row_at(const Track *track, uint32_t index);

// These are null if there is no room.
StoreRow *track_add_callee(Track *track, StoreRow *caller, Ref place);
StoreRow *track_site_row(Track *track, Ref place, const char *label, int32_t number);

static inline uint32_t track_row_path(Ref key) {
  return key * UINT32_C(0x9e3779b1);
}

// Null if there is none yet.
static inline StoreRow *track_find_callee(const Track *track, const StoreRow *caller, Ref place) {
  uint32_t path = track_row_path(place);
  for (Ref ref = caller->callees[path >> 30]; LIKELY(ref); path <<= 1) {
    StoreRow *row = store_at(track->view, ref);
    if (LIKELY(row->place == place))
      return row;
    ref = row->siblings[path >> 29 & 1];
  }
  return NULL;
}

// Null if there is no room.
static inline StoreRow *track_callee(Track *track, StoreRow *caller, Ref place) {
  StoreRow *row = track_find_callee(track, caller, place);
  return LIKELY(row) ? row : track_add_callee(track, caller, place);
}

// The same, but null too if it would be one more than `most` rows.
static inline StoreRow *track_callee_within(Track *track, StoreRow *caller, Ref place,
                                            uint64_t most) {
  return track->row_count < most ? track_callee(track, caller, place)
                                 : track_find_callee(track, caller, place);
}

#endif
