// Writes the JSON of a result. It needs no C library.
#ifndef ABI_RESULT_WRITER_H
#define ABI_RESULT_WRITER_H

#include "abi/walk.h"

// What ends the records. No other part of a result looks like this.
#define RESULT_RECORDS_END "\n],\n"
#define RESULT_LIST_START(key) "\"" key "\":["
#define RESULT_LIST_END "],\n"
#define RESULT_DROPPED_KEY "\"dropped\":"

typedef struct ResultWriter {
  // Output collects here. `flush` takes all of it away.
  char *buffer;
  size_t length, capacity;
  void (*flush)(struct ResultWriter *writer);
  void *context;
  // The list that is open has an item already.
  bool has_items;
  // The text that opens the next list. It waits for the first item, so that an empty list is left
  // out.
  const char *list_start;

  // The tool's, while its records are written.
  unsigned own_column_count;
  const char *label_key, *keys[MOST_COLUMNS];
  // By the hash of a function's name: the hash of the last source that an event has told of, or 0
  // if none has.
  uint64_t told_sources[1 << 9];
} ResultWriter;

// All up to the first record. The same process and tool always give the same bytes.
void result_write_head(ResultWriter *writer, const ProcessIdentity *process, uint64_t processes,
                       const ToolShape *shape);
// The records and all after them. It ends with a flush. The walk needs its store and its memory.
ResultTotals result_write_rest(ResultWriter *writer, Walk *walk, const StoreTool *tool);

void result_write_event(ResultWriter *writer, const ResultEvent *event);
// Gives the event's process or thread a name. `what` is "process_name" or "thread_name".
void result_write_name(ResultWriter *writer, const char *what, const char *name,
                       const ResultEvent *event);

#endif
