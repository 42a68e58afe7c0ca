#include "report/timeline.h"

#include "abi/result_format.h"

#include <inttypes.h>

typedef struct {
  uint64_t process, thread, start, end;
  size_t position;
  const char *function;
  Row *row;
} Span;

static int compare_numbers(uint64_t left, uint64_t right) {
  return (left > right) - (left < right);
}

// Callers come before their callees. A call is written when it ends, so after its callees.
static int compare_spans(const void *left_span, const void *right_span) {
  const Span *left = left_span, *right = right_span;
  int orders[] = {
      compare_numbers(left->process, right->process), compare_numbers(left->thread, right->thread),
      compare_numbers(left->start, right->start), compare_numbers(right->end, left->end),
      compare_numbers(right->position, left->position)};
  FOR_EACH_IN_ARRAY (order, orders)
    if (*order)
      return *order;
  return 0;
}

static bool encloses(const Span *outer, const Span *inner) {
  return outer->process == inner->process && outer->thread == inner->thread &&
         inner->end <= outer->end;
}

static void nest_spans(RowSet *paths, Row *root, const char *none, Span *spans, size_t count) {
  VECTOR(Span *) open = {0};
  // From rows past the deepest path to the last span whose time they have counted.
  Map outermost = {0};
  for (Span *span = spans; span != spans + count; span++) {
    while (open.count && !encloses(*vector_last(&open), span))
      open.count--;
    size_t depth = open.count < RESULT_DEEPEST_PATH ? open.count : RESULT_DEEPEST_PATH;
    span->row = row_set_get(paths, depth ? open.items[depth - 1]->row : root,
                            (Key){span->function, none, none, .line = 0});
    uint64_t time = span->end - span->start;
    const Span *counted = map_get(&outermost, span->row);
    bool is_nested = counted && encloses(counted, span);
    if (depth == RESULT_DEEPEST_PATH && !is_nested)
      map_put(&outermost, span->row, span);
    row_add(span->row, &(Row){.values = {1, is_nested ? 0 : time, time}, .present = 7});
    if (open.count)
      (*vector_last(&open))->row->values[SELF_COLUMN] -= time;
    vector_push(&open, span);
  }
  vector_finish(&open);
  map_finish(&outermost);
}

// Ranks in containers, or on two machines, can have the same process id. A later file's events then
// get one above any real id, or their timelines would be mixed.
static void separate_processes(Timeline *timeline, const Reader *reader, const cJSON *events) {
  enum { ID_LIMIT = 1 << 22 };
  void *self = (void *)++timeline->result_count; // NOLINT(performance-no-int-to-ptr)
  for (const cJSON *event = events->child; event; event = event->next) {
    uint64_t id = reader_count(reader, event, "pid", REQUIRED);
    for (;; id += ID_LIMIT) {
      char *name = string_format("%" PRIu64, id);
      if (!string_map_get(&timeline->owners, name))
        string_map_put(&timeline->owners, name, self);
      bool is_ours = string_map_get(&timeline->owners, name) == self;
      free(name);
      if (is_ours)
        break;
    }
    cJSON_SetNumberHelper(cJSON_GetObjectItemCaseSensitive(event, "pid"), (double)id);
  }
}

static uint64_t read_time(const Reader *reader, const cJSON *event, const char *key) {
  return reader_scaled(reader, reader_member(reader, event, key, cJSON_IsNumber, REQUIRED), 1000);
}

void timeline_add(Timeline *timeline, RowSet *paths, Row *root, StringMap *strings,
                  const Reader *reader, cJSON *events) {
  separate_processes(timeline, reader, events);
  VECTOR(Span) spans = {0};
  for (const cJSON *event = events->child; event; event = event->next) {
    if (!string_equals(reader_string(reader, event, "ph"), "X"))
      continue;
    uint64_t start = read_time(reader, event, "ts"), time = read_time(reader, event, "dur");
    vector_push(&spans,
                (Span){reader_count(reader, event, "pid", REQUIRED),
                       reader_count(reader, event, "tid", REQUIRED), start, start + time,
                       spans.count,
                       string_map_intern(strings, reader_string(reader, event, "name")), NULL});
  }
  if (spans.count) {
    qsort(spans.items, spans.count, sizeof *spans.items, compare_spans);
    nest_spans(paths, root, string_map_intern(strings, ""), spans.items, spans.count);
  }
  vector_finish(&spans);
  if (!timeline->events)
    timeline->events = cJSON_CreateArray();
  while (events->child)
    cJSON_AddItemToArray(timeline->events, cJSON_DetachItemViaPointer(events, events->child));
}

void timeline_finish(Timeline *timeline) {
  cJSON_Delete(timeline->events);
  string_map_finish(&timeline->owners);
}
