#include "report/read/stores.h"

#include "abi/result_writer.h"
#include "abi/stream.h"
#include "abi/walk_counts.h"
#include "abi/walk_tool.h"
#include "report/progress.h"
#include "report/read/json_results.h"
#include "report/read/layouts.h"
#include "report/read/old_stores.h"
#include "support/file.h"

#include <errno.h>

bool store_has_magic(const char *bytes, size_t size) {
  return size >= sizeof STORE_MAGIC && memcmp(bytes, STORE_MAGIC, sizeof STORE_MAGIC) == 0;
}

static void *allocate_zeros(Walk *walk, size_t size) {
  (void)walk;
  return calloc(1, size);
}

static void release(Walk *walk, void *memory) {
  (void)walk;
  free(memory);
}

Walk store_walk(const OpenStore *store) {
  return (Walk){&store->view, store_header(&store->view)->end_ticks, allocate_zeros,
                .release = release};
}

OpenStore store_open(const char *name, Text *bytes) {
  if (bytes->length < sizeof(StoreHeader))
    fatal("%s: the store is cut short\nCopy it again, whole.", name);
  store_upgrade(bytes);
  const StoreHeader *header = (const StoreHeader *)bytes->data;
  if (header->version != STORE_FORMAT_VERSION)
    fatal("%s: its format version is %u, but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          name, header->version, STORE_FORMAT_VERSION);
  OpenStore store = {name, *bytes, {.size = bytes->length}, {0}};
  *bytes = (Text){0};
  FOR_EACH_IN_ARRAY (origin, store.view.origins)
    *origin = (uintptr_t)store.bytes.data;
  Walk walk = store_walk(&store);
  WALK_LIST (StoreTool, tool, &walk, header->tools) {
    const ToolShape *shape = walk_shape(&walk, tool);
    FOR_EACH (earlier, &store.tools)
      shape = earlier->record == tool ? NULL : shape;
    if (!shape)
      fatal("%s: the store is damaged\nCopy it again, or run the program again.", name);
    vector_push(&store.tools, (StoredTool){tool, shape, walk_text(&walk, tool->stem)});
  }
  if (walk.is_incomplete)
    fatal("%s: the store is cut short\nCopy it again, whole.", name);
  return store;
}

void store_close(OpenStore *store) {
  vector_finish(&store->tools);
  text_finish(&store->bytes);
}

void store_check_walk(const OpenStore *store, const StoredTool *tool, const Walk *walk) {
  if (walk->is_incomplete)
    diagnose(SEVERITY_WARNING,
             "%s: part of the %s result is missing from the store, and is left out\nThe file is "
             "cut short or damaged, or its disk was full.",
             store->name, shape_text(tool->shape, SHAPE_NAME));
}

typedef struct {
  Builder builder;
  // The position in the layout of each of the shape's columns.
  unsigned metrics[MOST_COLUMNS];
} Taker;

static void take_record(Walk *walk, const ResultRecord *stored) {
  Taker *taker = walk->taker;
  uint64_t values[MOST_METRICS] = {0};
  ResultRecord record = *stored;
  record.values = values;
  record.present = 0;
  for (uint32_t rest = stored->present; rest; rest &= rest - 1) {
    unsigned metric = taker->metrics[__builtin_ctz(rest)];
    values[metric] = stored->values[__builtin_ctz(rest)];
    record.present |= 1U << metric;
  }
  if (taker->builder.results->layout.kind == RECORDS_BY_SITE)
    record.depth = 0;
  if (record.depth && !builder_takes_depth(&taker->builder, record.depth))
    walk->is_incomplete = true;
  else
    builder_add_record(
        &taker->builder, &record,
        builder_locate(&taker->builder, &record.place, record.depth ? AT_CALL : AT_SITE));
  progress_step();
}

static void take_event(Walk *walk, const ResultEvent *event) {
  builder_add_event(&((Taker *)walk->taker)->builder, event);
  progress_step();
}

static void take_finding(Walk *walk, const ResultFinding *finding) {
  builder_add_finding(&((Taker *)walk->taker)->builder, finding);
}

static void take_own_row(Walk *walk, const ResultOwnRow *row) {
  walk->is_incomplete |= !builder_add_own_row(&((Taker *)walk->taker)->builder, row);
}

static void take_traffic(Walk *walk, const ResultTraffic *traffic) {
  traffic_add(&((Taker *)walk->taker)->builder.results->traffic, traffic);
}

static void take_caution(Walk *walk, const char *text) {
  builder_add_caution(&((Taker *)walk->taker)->builder, text);
}

static void take_thread(Walk *walk, uint32_t id, const char *name) {
  Builder *builder = &((Taker *)walk->taker)->builder;
  builder_name_thread(builder, builder->process, id, name);
}

static uint64_t count_streamed_blocks(Walk *walk, const StoreTool *tool) {
  uint64_t count = 0;
  WALK_LIST (StoreTrack, track, walk, tool->tracks)
    WALK_LIST (StoreChunk, chunk, walk, track->events)
      count += chunk->turn;
  return count;
}

// Returns how many blocks it has taken. A process that still runs may have written later ones.
static uint64_t take_stream(Walk *walk, FILE *file) {
  enum { LARGEST_BLOCK = 1 << 20 };
  unsigned char *packed = allocate(1, LARGEST_BLOCK);
  uint64_t count = 0;
  for (StreamBlock block; fread(&block, sizeof block, 1, file) == 1 &&
                          block.store_id == store_header(walk->store)->id &&
                          block.size <= LARGEST_BLOCK &&
                          fread(packed, 1, block.size, file) == block.size;) {
    walk->steps = 0;
    const StoreChunk *chunk = walk_look_up(walk, block.chunk, sizeof *chunk);
    if (!chunk || block.turn >= chunk->turn)
      continue;
    count++;
    StoreEvent event = {0};
    for (Bytes bytes = {packed, packed + block.size}; bytes_remain(&bytes);) {
      stream_unpack(&bytes, &event);
      walk_stored_event(walk, block.pid, event);
    }
  }
  free(packed);
  return count;
}

static void read_stream(const OpenStore *store, const StoredTool *tool, const char *path,
                        Walk walk) {
  uint64_t expected = count_streamed_blocks(&walk, tool->record);
  FILE *file = expected ? fopen(path, "re") : NULL;
  if (expected && !file)
    fatal("%s: cannot read: %s\nIt has most of the trace of %s; keep the two together.", path,
          strerror(errno), store->name);
  if (file && take_stream(&walk, file) < expected)
    diagnose(SEVERITY_WARNING,
             "%s: the stream is cut short or damaged, so calls are missing\nCopy it again, whole.",
             path);
  if (file)
    fclose(file);
}

// A store holds a layout, and the findings of an earlier writer of its result, as JSON.
static Document open_json(const char *name, char *text) {
  return document_open(name, fmemopen(text, strlen(text), "r"));
}

static Layout layout_of_shape(const char *name, const ToolShape *shape) {
  char *text = string_format("%s\n", shape_text(shape, SHAPE_LAYOUT));
  Document json = open_json(name, text);
  Layout layout = layout_read(&json.outline, json.outline.root);
  document_close(&json);
  free(text);
  return layout;
}

static Builder open_builder(Report *report, const OpenStore *store, const StoredTool *tool) {
  const StoreHeader *header = store_header(&store->view);
  Provenance source = {store->name,
                       WALK_TERMINATED(header->program),
                       WALK_TERMINATED(header->host),
                       .build = header->build,
                       .process_count = header->processes,
                       .rank = NO_RANK,
                       .is_slowed = tool->record->is_slowed};
  source.unfinished_count = !header->is_shared && !tool->record->is_in_result && !header->end_ticks;
  if (header->processes <= 1) {
    source.process_count = 1;
    source.pid = header->process.pid;
    source.identity = header->process.run;
    source.rank = (int32_t)header->process.rank;
    source.parent_pid = header->parent_pid;
  }
  Layout layout = layout_of_shape(store->name, tool->shape);
  if ((layout.kind == RECORDS_IN_TIME) != shape_has(tool->shape, USES_TIMELINE))
    fatal("%s: the store is damaged\nCopy it again, or run the program again.", store->name);
  return builder_open(report, shape_text(tool->shape, SHAPE_NAME), &layout, &source);
}

static void read_earlier_lists(Builder *builder, const OpenStore *store, Walk *walk,
                               const StoreTool *tool) {
  Text text = {0};
#define APPEND_LIST(key, name)                                                                     \
  text_printf(&text, "%s" RESULT_LIST_START(key) "%s]", text.length ? "," : "{",                   \
              walk_text(walk, tool->earlier_##name));
  LISTS_AFTER_RECORDS(APPEND_LIST)
  text_append(&text, "}");
  Document json = open_json(store->name, text.data);
  json_read_lists(builder, &json, json.outline.root);
  document_close(&json);
  text_finish(&text);
}

static void find_metrics(Taker *taker, const ToolShape *shape) {
  for (unsigned i = 0; i < shape->column_count; i++)
    taker->metrics[i] =
        results_add_metric(taker->builder.results, shape_text(shape, SHAPE_FIRST_COLUMN_KEY + i));
}

void store_read_listing(Report *report, const char *name, const ToolShape *shape, Bytes table) {
  const char *tool = shape_text(shape, SHAPE_NAME);
  if (!report_wants(report, tool))
    return;
  Layout layout = layout_of_shape(name, shape);
  Taker taker = {
      .builder = builder_open(report, tool, &layout, &(Provenance){name, "", "", .rank = NO_RANK})};
  texts_add(&taker.builder.results->listings,
            results_intern(taker.builder.results, path_base_name(name)));
  find_metrics(&taker, shape);
  walk_unrun_table(
      &(Walk){.allocate = allocate_zeros, release, .take_record = take_record, .taker = &taker},
      shape, table);
  builder_close(&taker.builder, &(ResultTotals){0});
}

void store_read(Report *report, const OpenStore *store, const StoredTool *tool,
                const char *stream_path) {
  const ToolShape *shape = tool->shape;
  if (!report_wants(report, shape_text(shape, SHAPE_NAME)))
    return;
  Taker taker = {.builder = open_builder(report, store, tool)};
  Results *results = taker.builder.results;
  results->is_sampled |= shape_has(shape, SAMPLES_TIME);
  find_metrics(&taker, shape);
  Walk walk = store_walk(store);
  walk.take_record = take_record;
  walk.take_event = take_event;
  walk.take_finding = take_finding;
  walk.take_traffic = take_traffic;
  walk.take_own_row = take_own_row;
  walk.take_thread = take_thread;
  walk.take_caution = take_caution;
  walk.taker = &taker;
  walk_threads(&walk);
  // The stream has the older events, and so goes first.
  if (shape_has(shape, USES_TIMELINE))
    read_stream(store, tool, stream_path, walk);
  ResultTotals totals = walk_records(&walk, tool->record);
  if (shape_has(shape, USES_TIMELINE) && totals.dropped)
    walk_losses(&walk, tool->record);
  read_earlier_lists(&taker.builder, store, &walk, tool->record);
#define WALK_ITEMS(key, name) walk_##name(&walk, tool->record);
  LISTS_AFTER_RECORDS(WALK_ITEMS)
  builder_close(&taker.builder, &totals);
  store_check_walk(store, tool, &walk);
}
