// Reads the store of a process that was killed, is running, or has shared it with others.
#ifndef REPORT_READ_STORES_H
#define REPORT_READ_STORES_H

#include "abi/store.h"
#include "report/read/timeline.h"

bool store_has_magic(const char *bytes, size_t size);

typedef struct {
  const StoreTool *record;
  const ToolShape *shape;
  const char *stem;
} StoredTool;

typedef struct {
  const char *name;
  StoreView view;
  VECTOR(StoredTool) tools;
} OpenStore;

// `bytes` must outlive it, and be aligned as malloc's are. Problems are fatal.
OpenStore store_open(const char *name, const char *bytes, size_t size);
// The tool's result. `now` is as in ResultWriter. If a part had to be left out, it warns.
Text store_result(const OpenStore *store, const StoredTool *tool, uint64_t now);
// These two give a timeline of any length: all but its events, and then those.
Text store_result_without_events(const OpenStore *store, const StoredTool *tool);
void store_give_events(const OpenStore *store, const StoredTool *tool, const char *stream_path,
                       EventTaker *taker);
void store_close(OpenStore *store);

#endif
