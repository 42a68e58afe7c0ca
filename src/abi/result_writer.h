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

  bool has_records;
  // Set if a part was left out, since it is damaged or there was no memory to work on it.
  bool is_incomplete;
  uint64_t dropped;
  // Counts the links that were followed, so that a damaged list cannot go round for ever.
  uint64_t steps;
} ResultWriter;

// Null unless that many bytes lie within the store.
const void *result_look_up(ResultWriter *writer, Ref ref, uint64_t size);
// The text of an entry, or "".
const char *result_text(ResultWriter *writer, Ref ref);
// Null if it is damaged.
const ToolShape *result_shape(ResultWriter *writer, const StoreTool *tool);

#endif
