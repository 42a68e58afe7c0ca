// A walk over what a store holds. The core does so to write a result when its process
// ends, and `report` for a store that was left behind, so this needs no C library.
//
// The store may be damaged, or still in use. Whatever does not lie within it is left out.
#ifndef ABI_WALK_H
#define ABI_WALK_H

#include "abi/result.h"
#include "abi/store.h"

typedef struct Walk {
  const StoreView *store;
  // If the process is still running, its open calls have lasted until these ticks.
  uint64_t now;
  // Zeroed memory, or null.
  void *(*allocate)(struct Walk *walk, size_t size);
  void (*release)(struct Walk *walk, void *memory);
  void *context;

  void (*take_record)(struct Walk *walk, const ResultRecord *record);
  void (*take_event)(struct Walk *walk, const ResultEvent *event);
  void (*take_finding)(struct Walk *walk, const ResultFinding *finding);
  void (*take_traffic)(struct Walk *walk, const ResultTraffic *traffic);
  void (*take_own_row)(struct Walk *walk, const ResultOwnRow *row);
  void (*take_thread)(struct Walk *walk, uint32_t id, const char *name);
  void (*take_caution)(struct Walk *walk, const char *text);
  void *taker;
  // Not 0 if places that never ran are to be left out. See RESULT_UNRUN_ELSEWHERE_KEY.
  uint64_t unrun_elsewhere;
  // Of the tool that is being walked: its recording, if the next record is the first.
  const ResultRecording *recording;
  uint32_t moment_count;

  // Set if a part was left out, since it is damaged or there was no memory to work on it.
  bool is_incomplete;
  // Counts the links that were followed, so that a damaged list cannot go round for ever.
  uint64_t steps;
} Walk;

// Null if it is damaged.
const ToolShape *walk_shape(Walk *walk, const StoreTool *tool);
// Null unless that many bytes lie within the store.
const void *walk_look_up(Walk *walk, Ref ref, uint64_t size);
// The text of an entry, or "".
const char *walk_text(Walk *walk, Ref ref);
// Zeroed if it is missing.
const StorePlace *walk_stored_place(Walk *walk, Ref ref);
ResultPlace walk_place(Walk *walk, Ref ref);
// 0 if the thread is unknown, or stands for several.
uint32_t walk_thread_id(Walk *walk, Ref ref);
// Gives the number of items that can be read, which a running thread may raise meanwhile.
const StoreChunk *walk_chunk(Walk *walk, Ref ref, size_t item_size, uint32_t *count);
// On CLOCK_MONOTONIC.
uint64_t walk_instant_ns(const Walk *walk, uint64_t ticks);
// Until when the track's open calls are known to have run, if its last event was at `last`.
uint64_t walk_end_of(const Walk *walk, const StoreTrack *track, uint64_t last);
// Notes that the walk is incomplete if there is no memory.
void *walk_allocate(Walk *walk, uint64_t count, size_t size);
// Hands on the record with the columns in the set `shown`, from the values that the store has.
void walk_give_record(Walk *walk, const ToolShape *shape, ResultRecord *record, uint64_t *values,
                      uint32_t shown);

// Declares `item` for each in a list of the store's.
#define WALK_LIST(Item, item, walk, first)                                                         \
  for (const Item *item = walk_look_up(walk, first, sizeof(Item)); item;                           \
       item = walk_look_up(walk, item->next, sizeof(Item)))

// A text in an array of the store's, which may be damaged and so lack the terminator.
#define WALK_TERMINATED(array) ((array)[sizeof(array) - 1] ? "" : (array))

#endif
