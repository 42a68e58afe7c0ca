// Turns a store into the JSON of a result. The runtime does so when its process ends, and the
// program for a store that was left behind, so this needs no C library.
//
// The store may be damaged, or still in use. Whatever does not lie within it is left out.
#ifndef ABI_RESULT_WRITER_H
#define ABI_RESULT_WRITER_H

#include "abi/store.h"

// What ends the records. No other part of a result looks like this.
#define RESULT_RECORDS_END "\n],\n"
#define RESULT_FINDINGS_START "\"findings\":["
#define RESULT_DROPPED_KEY "\"dropped\":"

// One event of a timeline. Its phase is that of the Trace Event Format.
typedef struct {
  enum { EVENT_CALL = 'X', EVENT_VALUE = 'C', EVENT_LOSS = 'i' } phase;
  const char *name, *category;
  uint64_t pid, tid;
  uint64_t start_ns, end_ns, amount;
  bool is_continued;
} ResultEvent;

typedef struct ResultWriter {
  // Output collects here. `flush` takes all of it away.
  char *buffer;
  size_t length, capacity;
  void (*flush)(struct ResultWriter *writer);
  // Zeroed memory, or null.
  void *(*allocate)(struct ResultWriter *writer, size_t size);
  void (*release)(struct ResultWriter *writer, void *memory);
  void *context;
  const StoreView *store;
  // If the process is still running, its open calls have lasted until these ticks.
  uint64_t now;
  // If set, events go here instead of into the text.
  void (*take_event)(struct ResultWriter *writer, const ResultEvent *event);

  bool has_records;
  // Set if a part was left out, since it is damaged or there was no memory to work on it.
  bool is_incomplete;
  uint64_t dropped, samples;
  // Counts the links that were followed, so that a damaged list cannot go round for ever.
  uint64_t steps;
} ResultWriter;

// Null unless that many bytes lie within the store.
const void *result_look_up(ResultWriter *writer, Ref ref, uint64_t size);
// The text of an entry, or "".
const char *result_text(ResultWriter *writer, Ref ref);
// Zeroed if it is missing.
const StorePlace *result_place(ResultWriter *writer, Ref ref);
// 0 if the thread is unknown, or stands for several.
uint32_t result_thread_id(ResultWriter *writer, Ref ref);
// Gives the number of items that can be read, which a running thread may raise meanwhile.
const StoreChunk *result_chunk(ResultWriter *writer, Ref ref, size_t item_size, uint32_t *count);
// Until when the track's open calls are known to have run, if its last event was at `last`.
uint64_t result_end_of(const ResultWriter *writer, const StoreTrack *track, uint64_t last);
// Null if it is damaged.
const ToolShape *result_shape(ResultWriter *writer, const StoreTool *tool);

#endif
