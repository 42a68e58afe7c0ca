#include "abi/result_tracks.h"

#include "abi/clock.h"

static const StorePlace *place_at(ResultWriter *writer, Ref ref) {
  static const StorePlace unknown;
  const StoreEntry *entry = result_look_up(writer, ref, sizeof(StoreEntry) + sizeof(StorePlace));
  return entry ? (const StorePlace *)entry->bytes : &unknown;
}

void result_write_place(ResultWriter *writer, Ref ref) {
  const StorePlace *place = place_at(writer, ref);
  put(writer, "\"function\":\"");
  put_escaped(writer, result_text(writer, place->function));
  put(writer, "\",\"file\":\"");
  put_escaped(writer, result_text(writer, place->file));
  put(writer, "\",\"line\":");
  put_number(writer, place->line);
}

// Gives the number of items that can be read, which a running thread may raise meanwhile.
static const StoreChunk *chunk_at(ResultWriter *writer, Ref ref, size_t item_size,
                                  uint32_t *count) {
  const StoreChunk *chunk = result_look_up(writer, ref, sizeof *chunk);
  *count = chunk ? __atomic_load_n(&chunk->count, __ATOMIC_ACQUIRE) : 0;
  return chunk ? result_look_up(writer, ref, sizeof *chunk + (uint64_t)*count * item_size) : NULL;
}

// Until when the track's open calls are known to have run.
static uint64_t end_of(const ResultWriter *writer, const StoreTrack *track, uint64_t last) {
  uint64_t end = writer->now > track->end_ticks ? writer->now : track->end_ticks;
  end = end < track->limit_ticks ? end : track->limit_ticks;
  return end > last ? end : last;
}

// A row, with what it takes to walk the tree. Links are positions, and 0 is none.
typedef struct {
  const StoreRow *row;
  uint64_t self, inclusive;
  uint32_t first_callee, next;
} Node;

// With no `nodes`, this only counts the rows.
static uint32_t list_rows(ResultWriter *writer, const ToolShape *shape, Ref first, Node *nodes,
                          uint32_t most) {
  uint32_t total = 0, count;
  size_t size = store_row_size(shape);
  for (const StoreChunk *chunk = chunk_at(writer, first, size, &count); chunk;
       chunk = count < chunk->capacity ? NULL : chunk_at(writer, chunk->next, size, &count))
    for (uint32_t i = 0; i < count && total < most; i++, total++)
      if (nodes)
        nodes[total].row = (const StoreRow *)((const char *)chunk->items + i * size);
  return total;
}

// Only self time is recorded. A caller stands before its callees, so one pass backwards sums it up.
static void link_nodes(ResultWriter *writer, const ToolShape *shape, const StoreTrack *track,
                       Node *nodes, uint32_t count) {
  uint64_t tick_length = store_header(writer->store)->tick_length, last = track->last_ticks;
  for (uint32_t i = count; i-- > 1;) {
    Node *node = &nodes[i];
    uint32_t caller = (uint32_t)node->row->caller;
    if (caller >= i)
      continue;
    if (shape->calls == CALLS_TIMED) {
      uint64_t running = (int32_t)i == track->running_row ? end_of(writer, track, last) - last : 0;
      node->self = clock_scale(node->row->columns[SELF_COLUMN] + running, tick_length);
      node->inclusive += node->self;
      nodes[caller].inclusive += node->inclusive;
    }
    node->next = nodes[caller].first_callee;
    nodes[caller].first_callee = i;
  }
}

// `depth` is 0 for a site.
static void write_row(ResultWriter *writer, const Columns *columns, const Node *node,
                      uint32_t depth) {
  const StoreRow *row = node->row;
  uint64_t values[MOST_COLUMNS] = {0};
  for (unsigned i = 0; i < columns->shape->column_count; i++)
    values[i] = row->columns[i];
  begin_record(writer);
  if (depth) {
    put(writer, "\"depth\":");
    put_number(writer, depth);
    put(writer, ",");
  }
  if (depth && columns->shape->calls == CALLS_TIMED) {
    values[INCLUSIVE_COLUMN] = node->inclusive;
    values[SELF_COLUMN] = node->self;
  }
  result_write_place(writer, row->place);
  if (*columns->label_key) {
    put_key(writer, columns->label_key);
    put(writer, "\"");
    put_escaped(writer, result_text(writer, row->label));
    put(writer, "\"");
  }
  end_record(writer, columns, values, UINT32_MAX);
}

// In pre-order, with no recursion: this may run on a signal's small stack.
static void write_paths(ResultWriter *writer, const Columns *columns, const Node *nodes) {
  uint32_t depth = 1;
  for (uint32_t at = nodes[0].first_callee; at;) {
    write_row(writer, columns, &nodes[at], depth);
    if (nodes[at].first_callee) {
      at = nodes[at].first_callee;
      depth++;
      continue;
    }
    for (; at && !nodes[at].next; depth--)
      at = (uint32_t)nodes[at].row->caller;
    at = nodes[at].next;
  }
}

static void write_rows(ResultWriter *writer, const Columns *columns, const StoreTrack *track) {
  uint32_t count = list_rows(writer, columns->shape, track->rows, NULL, INT32_MAX);
  Node *nodes = writer->allocate(writer, (count + (size_t)1) * sizeof *nodes);
  if (!nodes) {
    writer->is_incomplete = true;
    return;
  }
  count = list_rows(writer, columns->shape, track->rows, nodes, count);
  link_nodes(writer, columns->shape, track, nodes, count);
  write_paths(writer, columns, nodes);
  for (uint32_t i = 1; i < count; i++)
    if (nodes[i].row->caller == NO_CALLER)
      write_row(writer, columns, &nodes[i], 0);
  writer->release(writer, nodes);
}

static void put_microseconds(ResultWriter *writer, const char *key, uint64_t nanoseconds) {
  char decimals[] = {'.', (char)('0' + nanoseconds / 100 % 10), (char)('0' + nanoseconds / 10 % 10),
                     (char)('0' + nanoseconds % 10)};
  put_member(writer, key, nanoseconds / 1000);
  put_bytes(writer, decimals, sizeof decimals);
}

static uint64_t instant_ns(const StoreHeader *header, uint64_t ticks) {
  uint64_t elapsed = ticks > header->origin_ticks ? ticks - header->origin_ticks : 0;
  return header->origin_ns + clock_scale(elapsed, header->tick_length);
}

static void write_event(ResultWriter *writer, StoreEvent event) {
  // A ring may be overwriting it just now.
  if (event.end < event.start)
    return;
  const StoreHeader *header = store_header(writer->store);
  uint64_t start = instant_ns(header, event.start);
  begin_record(writer);
  put(writer, "\"ph\":\"X\",\"name\":\"");
  put_escaped(writer, result_text(writer, place_at(writer, event.place)->function));
  put(writer, "\"");
  put_member(writer, "pid", event.pid);
  put_member(writer, "tid", event.tid);
  put_microseconds(writer, "ts", start);
  put_microseconds(writer, "dur", instant_ns(header, event.end) - start);
  put(writer, "}");
}

// A running thread may end an open call meanwhile. The open calls are therefore copied after the
// ended ones have been written, which can lose a call of that instant but never repeats one.
static void write_timeline(ResultWriter *writer, const StoreTrack *track) {
  uint32_t count;
  uint64_t latest = track->last_ticks;
  for (const StoreChunk *chunk = chunk_at(writer, track->events, sizeof(StoreEvent), &count); chunk;
       chunk = chunk_at(writer, chunk->next, sizeof(StoreEvent), &count))
    for (uint32_t i = 0; i < count; i++) {
      StoreEvent event = ((const StoreEvent *)chunk->items)[i];
      latest = event.end > latest ? event.end : latest;
      write_event(writer, event);
    }
  const StoreChunk *open = chunk_at(writer, track->open_calls, sizeof(StoreEvent), &count);
  while (open && count--) {
    StoreEvent event = ((const StoreEvent *)open->items)[count];
    event.end = end_of(writer, track, latest);
    write_event(writer, event);
  }
}

void result_write_track(ResultWriter *writer, const Columns *columns, const StoreTrack *track) {
  const StoreHeader *header = store_header(writer->store);
  bool is_saved = header->awaits_attach && header->saved_window == header->window;
  if (shape_reads_clock(columns->shape) && (track->window != header->window || is_saved))
    return;
  if (columns->shape->calls == CALLS_IN_TIMELINE)
    write_timeline(writer, track);
  else
    write_rows(writer, columns, track);
  writer->dropped += track->dropped;
}
