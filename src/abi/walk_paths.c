#include "abi/walk_paths.h"

#include "abi/clock.h"

// A row, with what it takes to walk the tree. Links are positions, and 0 is none.
typedef struct {
  const StoreRow *row;
  uint64_t self, inclusive, calls_made;
  // The rows of its samples form a list of their own, and so do those of its lines of call.
  uint32_t first_callee, first_sample, first_call_line, next;
} Node;

typedef struct {
  Walk *walk;
  const StoreTool *tool;
  const ToolShape *shape;
  const StoreTrack *track;
  Node *nodes;
  uint64_t own_cost_ticks;
} Tree;

// With no nodes, this only counts the rows.
static uint32_t list_rows(const Tree *tree, uint32_t most) {
  uint32_t total = 0, count;
  size_t size = store_row_size(tree->shape);
  for (const StoreChunk *chunk = walk_chunk(tree->walk, tree->track->rows, size, &count); chunk;
       chunk = count < chunk->capacity ? NULL : walk_chunk(tree->walk, chunk->next, size, &count))
    for (uint32_t i = 0; i < count && total < most; i++, total++)
      if (tree->nodes)
        tree->nodes[total].row = (const StoreRow *)((const char *)chunk->items + i * size);
  return total;
}

static uint64_t nanoseconds_in(const Tree *tree, uint64_t ticks) {
  return clock_scale(ticks, store_header(tree->walk->store)->tick_length);
}

static uint64_t own_nanoseconds(Tree *tree, uint32_t position) {
  const Node *node = &tree->nodes[position];
  const uint64_t *values = node->row->columns;
  if (!shape_has(tree->shape, TIMES_FRAMES))
    return shape_has(tree->shape, SAMPLES_TIME) ? values[SELF_COLUMN] + values[SHARED_SELF_COLUMN]
                                                : 0;
  uint64_t last = tree->track->last_ticks, ticks = values[SELF_COLUMN];
  if ((int32_t)position == tree->track->running_row)
    ticks += walk_end_of(tree->walk, tree->track, last) - last;
  uint64_t cost = (values[CALLS_COLUMN] * tree->tool->cost_to_callee +
                   node->calls_made * tree->tool->cost_to_caller) /
                  COSTED_CALLS;
  cost = cost < ticks ? cost : ticks;
  tree->own_cost_ticks += cost;
  return nanoseconds_in(tree, ticks - cost);
}

// Only self time is recorded. A caller stands before its callees, so one pass backwards sums it up.
static void link_nodes(Tree *tree, uint32_t count) {
  for (uint32_t i = count; i-- > 1;) {
    Node *node = &tree->nodes[i];
    if ((uint32_t)node->row->caller >= i)
      continue;
    Node *caller = &tree->nodes[node->row->caller];
    uint32_t kind = walk_stored_place(tree->walk, node->row->place)->kind;
    bool is_sample = kind == PLACE_OF_SAMPLE;
    node->self += own_nanoseconds(tree, i);
    node->inclusive += node->self;
    *(is_sample ? &caller->self : &caller->inclusive) += node->inclusive;
    caller->calls_made +=
        shape_has(tree->shape, TIMES_FRAMES) ? node->row->columns[CALLS_COLUMN] : 0;
    uint32_t *first = is_sample               ? &caller->first_sample
                      : kind == PLACE_OF_CALL ? &caller->first_call_line
                                              : &caller->first_callee;
    node->next = *first;
    *first = i;
  }
  if (count && shape_has(tree->shape, SAMPLES_TIME))
    tree->nodes[0].inclusive = tree->nodes[0].self += own_nanoseconds(tree, 0);
}

// Room for an item for each node of a list. Null if that is empty.
static void *allocate_for_list(const Tree *tree, uint32_t first, size_t item_size) {
  size_t count = 0;
  for (uint32_t at = first; at; at = tree->nodes[at].next)
    count++;
  return count ? walk_allocate(tree->walk, count, item_size) : NULL;
}

// These two return the memory to release, if any.
static ResultSample *list_samples(const Tree *tree, const Node *node, ResultRecord *record) {
  ResultSample *samples = allocate_for_list(tree, node->first_sample, sizeof *samples);
  for (uint32_t at = node->first_sample; samples && at; at = tree->nodes[at].next) {
    ResultPlace place = walk_place(tree->walk, tree->nodes[at].row->place);
    if (place.code.object)
      samples[record->samples.count++] = (ResultSample){place, tree->nodes[at].self};
  }
  record->samples.items = samples;
  return samples;
}

static ResultPlace *list_call_lines(const Tree *tree, const Node *node, ResultRecord *record) {
  ResultPlace *lines = allocate_for_list(tree, node->first_call_line, sizeof *lines);
  for (uint32_t at = node->first_call_line; lines && at; at = tree->nodes[at].next) {
    ResultPlace place = walk_place(tree->walk, tree->nodes[at].row->place);
    if (place.code.object)
      lines[record->call_lines.count++] = place;
  }
  record->call_lines.items = lines;
  return lines;
}

// `depth` is 0 for a site.
static void give_row(const Tree *tree, const Node *node, uint32_t depth) {
  Walk *walk = tree->walk;
  uint64_t values[MOST_COLUMNS] = {0};
  uint32_t shown = 0;
  for (unsigned i = 0; i < tree->shape->column_count; i++) {
    values[i] = node->row->columns[i];
    // Such a tool counts calls by site and time by path, so a 0 in the other would be wrong.
    bool is_zero_known =
        !shape_has(tree->shape, SAMPLES_STACK) && !(tree->tool->unknown_columns >> i & 1);
    shown |= (uint32_t)(values[i] || is_zero_known) << i;
  }
  if (depth && shape_has(tree->shape, HAS_TIME_COLUMNS)) {
    values[INCLUSIVE_COLUMN] = node->inclusive;
    values[SELF_COLUMN] = node->self;
    shown |= 1U << INCLUSIVE_COLUMN | 1U << SELF_COLUMN;
  }
  ResultRecord record = {walk_place(walk, node->row->place), depth,
                         walk_text(walk, depth ? 0 : node->row->label), .kernel = "",
                         .has_thread = depth <= 1 && tree->track->thread};
  record.thread = record.has_thread ? walk_thread_id(walk, tree->track->thread) : 0;
  record.place.is_line &= depth != 0;
  if (depth && walk->moment_count) {
    record.history.items =
        walk_look_up(walk, node->row->history, walk->moment_count * sizeof(uint64_t));
    record.history.count = record.history.items ? walk->moment_count : 0;
  }
  if (node == tree->nodes)
    record.place.function = RESULT_UNKNOWN;
  ResultSample *samples = list_samples(tree, node, &record);
  ResultPlace *call_lines = list_call_lines(tree, node, &record);
  walk_give_record(walk, tree->shape, &record, values, shown);
  walk->release(walk, call_lines);
  walk->release(walk, samples);
}

// In pre-order, with no recursion: this may run on a signal's small stack.
static void give_paths(const Tree *tree) {
  const Node *nodes = tree->nodes;
  uint32_t depth = 1;
  for (uint32_t at = nodes[0].first_callee; at;) {
    give_row(tree, &nodes[at], depth);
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
    give_row(tree, nodes, 1);
}

uint64_t walk_paths(Walk *walk, const StoreTool *tool, const ToolShape *shape,
                    const StoreTrack *track) {
  Tree tree = {walk, tool, shape, .track = track};
  uint32_t count = list_rows(&tree, INT32_MAX);
  tree.nodes = walk_allocate(walk, count + UINT64_C(1), sizeof(Node));
  if (!tree.nodes)
    return 0;
  count = list_rows(&tree, count);
  link_nodes(&tree, count);
  give_paths(&tree);
  for (uint32_t i = 1; i < count; i++)
    if (tree.nodes[i].row->caller == NO_CALLER)
      give_row(&tree, &tree.nodes[i], 0);
  walk->release(walk, tree.nodes);
  return nanoseconds_in(&tree, tree.own_cost_ticks);
}
