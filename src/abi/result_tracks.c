#include "abi/result_tracks.h"

#include "abi/categories.h"
#include "abi/clock.h"
#include "abi/result_format.h"
#include "abi/result_timeline.h"

void result_write_place(ResultWriter *writer, Ref ref) {
  const StorePlace *place = result_place(writer, ref);
  put(writer, "\"function\":");
  put_string(writer, result_text(writer, place->function));
  put_key(writer, "file");
  put_string(writer, result_text(writer, place->file));
  put_member(writer, "line", place->line);
  if (*category_name(place->kind)) {
    put_key(writer, RESULT_CATEGORY_KEY);
    put_string(writer, category_name(place->kind));
  }
}

// A row, with what it takes to walk the tree. Links are positions, and 0 is none.
typedef struct {
  const StoreRow *row;
  uint64_t self, inclusive, calls_made;
  // The rows of its sampled code form a list of their own.
  uint32_t first_callee, first_code, next;
} Node;

typedef struct {
  ResultWriter *writer;
  const Columns *columns;
  const StoreTool *tool;
  const StoreTrack *track;
  Node *nodes;
} Tree;

// With no nodes, this only counts the rows.
static uint32_t list_rows(const Tree *tree, uint32_t most) {
  uint32_t total = 0, count;
  size_t size = store_row_size(tree->columns->shape);
  for (const StoreChunk *chunk = result_chunk(tree->writer, tree->track->rows, size, &count); chunk;
       chunk = count < chunk->capacity ? NULL
                                       : result_chunk(tree->writer, chunk->next, size, &count))
    for (uint32_t i = 0; i < count && total < most; i++, total++)
      if (tree->nodes)
        tree->nodes[total].row = (const StoreRow *)((const char *)chunk->items + i * size);
  return total;
}

static uint64_t own_nanoseconds(const Tree *tree, uint32_t position) {
  const Node *node = &tree->nodes[position];
  const uint64_t *values = node->row->columns;
  if (tree->columns->shape->calls != CALLS_TIMED)
    return tree->columns->shape->calls == CALLS_SAMPLED
               ? values[SELF_COLUMN] + values[WAITED_COLUMN]
               : 0;
  uint64_t last = tree->track->last_ticks, ticks = values[SELF_COLUMN];
  if ((int32_t)position == tree->track->running_row)
    ticks += result_end_of(tree->writer, tree->track, last) - last;
  uint64_t cost = (values[CALLS_COLUMN] * tree->tool->cost_to_callee +
                   node->calls_made * tree->tool->cost_to_caller) /
                  COSTED_CALLS;
  return clock_scale(ticks > cost ? ticks - cost : 0,
                     store_header(tree->writer->store)->tick_length);
}

// Only self time is recorded. A caller stands before its callees, so one pass backwards sums it up.
static void link_nodes(const Tree *tree, uint32_t count) {
  const ToolShape *shape = tree->columns->shape;
  for (uint32_t i = count; i-- > 1;) {
    Node *node = &tree->nodes[i];
    if ((uint32_t)node->row->caller >= i)
      continue;
    Node *caller = &tree->nodes[node->row->caller];
    bool is_code = result_place(tree->writer, node->row->place)->kind == PLACE_OF_CODE;
    node->self += own_nanoseconds(tree, i);
    node->inclusive += node->self;
    *(is_code ? &caller->self : &caller->inclusive) += node->inclusive;
    caller->calls_made += shape_has_timed_rows(shape) ? node->row->columns[CALLS_COLUMN] : 0;
    uint32_t *first = is_code ? &caller->first_code : &caller->first_callee;
    node->next = *first;
    *first = i;
  }
  if (count && shape->calls == CALLS_SAMPLED)
    tree->nodes[0].inclusive = tree->nodes[0].self += own_nanoseconds(tree, 0);
}

static void write_sampled_code(const Tree *tree, uint32_t first) {
  ResultWriter *writer = tree->writer;
  for (uint32_t at = first; at; at = tree->nodes[at].next) {
    const StorePlace *place = result_place(writer, tree->nodes[at].row->place);
    put(writer, at == first ? ",\"" RESULT_SAMPLES_KEY "\":[{\"object\":" : ",{\"object\":");
    put_string(writer, result_text(writer, place->file));
    put_member(writer, "modified", place->modified);
    put_member(writer, "address", place->address);
    put_member(writer, "ns", tree->nodes[at].self);
    put(writer, tree->nodes[at].next ? "}" : "}]");
  }
}

// `depth` is 0 for a site.
static void write_row(const Tree *tree, const Node *node, uint32_t depth) {
  ResultWriter *writer = tree->writer;
  const Columns *columns = tree->columns;
  uint64_t values[MOST_COLUMNS] = {0};
  for (unsigned i = 0; i < columns->shape->column_count; i++)
    values[i] = node->row->columns[i];
  begin_record(writer);
  if (depth) {
    put(writer, "\"depth\":");
    put_number(writer, depth);
    put(writer, ",");
  }
  if (depth && shape_has_timed_rows(columns->shape)) {
    values[INCLUSIVE_COLUMN] = node->inclusive;
    values[SELF_COLUMN] = node->self;
  }
  if (node == tree->nodes)
    put(writer, "\"function\":\"" RESULT_UNKNOWN "\",\"file\":\"\",\"line\":0");
  else
    result_write_place(writer, node->row->place);
  if (*columns->label_key) {
    put_key(writer, columns->label_key);
    put_string(writer, result_text(writer, node->row->label));
  }
  if (depth && result_place(writer, node->row->place)->kind == PLACE_OF_LINE)
    put_member(writer, RESULT_AT_LINE_KEY, 1);
  if (depth <= 1 && tree->track->thread)
    put_member(writer, RESULT_THREAD_KEY, result_thread_id(writer, tree->track->thread));
  write_sampled_code(tree, node->first_code);
  end_record(writer, columns, values, UINT32_MAX);
}

// In pre-order, with no recursion: this may run on a signal's small stack.
static void write_paths(const Tree *tree) {
  const Node *nodes = tree->nodes;
  uint32_t depth = 1;
  for (uint32_t at = nodes[0].first_callee; at;) {
    write_row(tree, &nodes[at], depth);
    if (nodes[at].first_callee) {
      at = nodes[at].first_callee;
      depth++;
      continue;
    }
    for (; at && !nodes[at].next; depth--)
      at = (uint32_t)nodes[at].row->caller;
    at = nodes[at].next;
  }
  if (nodes[0].self)
    write_row(tree, nodes, 1);
}

static void write_rows(Tree *tree) {
  ResultWriter *writer = tree->writer;
  uint32_t count = list_rows(tree, INT32_MAX);
  tree->nodes = writer->allocate(writer, (count + (size_t)1) * sizeof(Node));
  if (!tree->nodes) {
    writer->is_incomplete = true;
    return;
  }
  count = list_rows(tree, count);
  link_nodes(tree, count);
  write_paths(tree);
  for (uint32_t i = 1; i < count; i++)
    if (tree->nodes[i].row->caller == NO_CALLER)
      write_row(tree, &tree->nodes[i], 0);
  writer->release(writer, tree->nodes);
}

void result_write_track(ResultWriter *writer, const Columns *columns, const StoreTool *tool,
                        const StoreTrack *track) {
  const StoreHeader *header = store_header(writer->store);
  bool is_saved = header->awaits_attach && header->saved_window == header->window;
  if (shape_measures_time(columns->shape) && (track->window != header->window || is_saved))
    return;
  if (columns->shape->calls == CALLS_IN_TIMELINE)
    result_write_timeline(writer, track);
  else
    write_rows(&(Tree){writer, columns, tool, track, NULL});
  writer->dropped += track->dropped;
  writer->samples += track->samples + track->waits;
}
