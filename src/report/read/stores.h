// Reads the store of a process that was killed, is running, or has shared it with others.
#ifndef REPORT_READ_STORES_H
#define REPORT_READ_STORES_H

#include "abi/leb128.h"
#include "abi/walk.h"
#include "report/model/results.h"

bool store_has_magic(const char *bytes, size_t size);

typedef struct {
  const StoreTool *record;
  const ToolShape *shape;
  const char *stem;
} StoredTool;

typedef struct {
  const char *name;
  Text bytes;
  StoreView view;
  VECTOR(StoredTool) tools;
} OpenStore;

// Takes over `bytes`. Problems are fatal.
OpenStore store_open(const char *name, Text *bytes);
void store_close(OpenStore *store);
// It lacks only those who take what it finds.
Walk store_walk(const OpenStore *store);
// Warns if the walk has had to leave out a part.
void store_check_walk(const OpenStore *store, const StoredTool *tool, const Walk *walk);
// Adds what the tool has recorded, and what it has streamed to `stream_path`.
void store_read(Report *report, const OpenStore *store, const StoredTool *tool,
                const char *stream_path);
// Adds the tool's places in a count table as never run. `name` is that of the file that has it.
void store_read_listing(Report *report, const char *name, const ToolShape *shape, Bytes table);

#endif
