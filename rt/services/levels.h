// A level is a column that goes up and down, as the bytes in use do. The kit keeps what each row
// had when their total was highest, and at even steps of time. See StoreHistory.
#ifndef RT_SERVICES_LEVELS_H
#define RT_SERVICES_LEVELS_H

#include "core/track.h"
#include "services/spin_lock.h"

// One row's part of the total. Start with only the row set.
typedef struct LevelPart {
  StoreRow *row;
  // In a store that processes share, the row also has what the earlier ones left.
  uint64_t now, at_peak;
  // All that have had a value form one list, and those that have changed since the peak another.
  struct LevelPart *next, *next_changed;
  bool is_listed, has_changed;
} LevelPart;

typedef struct {
  // Every change writes to these, from whichever thread.
  SpinLock lock;
  int64_t total;
  uint64_t moved;
  char padding[CACHE_LINE];

  int64_t peak;
  LevelPart *parts, *changed;
  // When the clock was last read, and when the next moment of the history is due.
  uint64_t ticks, due_ticks;
  Process *process;
  StoreTool *tool;
  // Null if the tool has no level, or there is no room.
  StoreHistory *history;
  size_t row_size;
  uint32_t generation;
  uint8_t column, peak_column;
  bool is_shared;
} Level;

// It needs the process's lock.
void level_open(Level *level, const KitTool *kit, const Track *track);
// It counts as dropped if it has interrupted another change, as in a signal's handler.
void level_change(Level *level, LevelPart *part, int64_t amount, const KitTool *kit);
// Brings the store up to date for the result. It must not have the process's lock.
void level_settle(Level *level);

#endif
