// Version 1 names no parent. A tool there has one count of dropped events, and its shape has a kind
// of calls in the place of its services. What version 2 adds to tracks and blocks is zero there.
#include "report/read/old_stores.h"

#include "abi/walk.h"
#include "support/map.h"

typedef struct {
  char start[offsetof(StoreTool, dropped)];
  uint64_t dropped;
} FirstTool;

// A track of version 1 has these bytes to itself.
enum { FIRST_TRACK_ROOM = 128 };
_Static_assert(sizeof(StoreTrack) <= FIRST_TRACK_ROOM, "tracks of version 1 must be copied too");

static uint8_t services_of(uint8_t kind_of_calls) {
  enum { ROWS = USES_FRAMES | USES_FRAME_ROWS };
  static const uint8_t services[] = {0,
                                     USES_FRAMES,
                                     ROWS,
                                     ROWS | SAMPLES_FRAMES,
                                     ROWS | TIMES_FRAMES,
                                     USES_FRAMES | USES_TIMELINE};
  return kind_of_calls < COUNT_OF(services) ? services[kind_of_calls] : 0;
}

// Null unless that many bytes lie within `limit`.
static void *look_up(const Text *bytes, size_t limit, Ref ref, size_t size) {
  return ref && (uint64_t)ref * STORE_WORD + size <= limit ? bytes->data + (size_t)ref * STORE_WORD
                                                           : NULL;
}

// Returns where the larger copy is.
static Ref append_tool(Text *bytes, size_t limit, const FirstTool *old) {
  StoreTool tool = {0};
  memcpy(&tool, old->start, sizeof old->start);
  tool.earlier_dropped += old->dropped;
  StoreEntry *shape = look_up(bytes, limit, tool.shape, sizeof *shape + sizeof(ToolShape));
  if (shape)
    ((ToolShape *)shape->bytes)->services = services_of(((ToolShape *)shape->bytes)->services);
  while (bytes->length % STORE_WORD)
    text_append_byte(bytes, 0);
  Ref ref = (Ref)(bytes->length / STORE_WORD);
  text_append_bytes(bytes, &tool, sizeof tool);
  return ref;
}

void store_upgrade(Text *bytes) {
  StoreHeader *header = (StoreHeader *)bytes->data;
  if (header->version != 1)
    return;
  header->version = STORE_FORMAT_VERSION;
  header->parent_pid = 0;
  size_t limit = bytes->length, link = offsetof(StoreHeader, tools);
  // From old tools to their copies, so that a list which goes round still does.
  Map copies = {0};
  for (bool is_new = true; is_new;) {
    Ref old = *(const Ref *)(bytes->data + link);
    const FirstTool *tool = look_up(bytes, limit, old, sizeof *tool);
    is_new = tool && !map_get(&copies, map_number(old));
    if (is_new)
      map_put(&copies, map_number(old), map_number(append_tool(bytes, limit, tool)));
    Ref copy = tool ? (Ref)(uintptr_t)map_get(&copies, map_number(old)) : old ? UINT32_MAX : 0;
    *(Ref *)(bytes->data + link) = copy;
    link = (size_t)copy * STORE_WORD + offsetof(StoreTool, next);
  }
  map_finish(&copies);
}
