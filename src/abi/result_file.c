// A whole result: its head, and what a walk over the store gives.
#include "abi/result_text.h"
#include "abi/walk_tool.h"

void result_write_head(ResultWriter *writer, const ProcessIdentity *process, uint64_t processes,
                       const ToolShape *shape) {
  put(writer, "{\"version\":");
  put_number(writer, RESULT_FORMAT_VERSION);
  put(writer, ",\"tool\":\"");
  put_escaped(writer, shape_text(shape, SHAPE_NAME));
  put(writer, "\"");
  if (processes > 1) {
    put_member(writer, "processes", processes);
  } else {
    put_member(writer, "pid", process->pid);
    put_member(writer, "started", process->started);
    put_member(writer, "run", process->run);
    if (process->rank != NO_RANK)
      put_member(writer, "rank", (uint64_t)process->rank);
  }
  put(writer, ",\n\"layout\":");
  put(writer, shape_text(shape, SHAPE_LAYOUT));
  for (unsigned i = shape_own_columns(shape); i < shape->column_count; i++) {
    put(writer, i == shape_own_columns(shape) ? ",\"" RESULT_EXTRA_COLUMNS_KEY "\":[" : ",");
    put_string(writer, shape_text(shape, SHAPE_FIRST_COLUMN_KEY + i));
  }
  put(writer, shape->extra_count ? "]" : "");
  put(writer, shape_has(shape, USES_TIMELINE) ? ",\n\"traceEvents\":[" : ",\n\"records\":[");
}

// It leaves the object open.
static void put_code(ResultWriter *writer, const ResultCode *code) {
  put(writer, "{\"object\":");
  put_string(writer, code->object);
  put_text_member(writer, "identity", code->identity);
  put_member(writer, "modified", code->modified);
  put_member(writer, "address", code->address);
}

// As the first members of an object.
static void put_place(ResultWriter *writer, const ResultPlace *place) {
  put(writer, "\"function\":");
  put_string(writer, place->function);
  put(writer, ",\"file\":");
  put_string(writer, place->file);
  put(writer, ",\"line\":");
  put_number(writer, place->line);
  if (*place->category)
    put_text_member(writer, RESULT_CATEGORY_KEY, place->category);
  if (!place->code.object)
    return;
  put_key(writer, RESULT_CODE_KEY);
  put_code(writer, &place->code);
  put(writer, place->is_same_frame ? ",\"is_same_frame\":true}" : "}");
}

// Starts the item at this position of the member `key`, which is a list.
static void put_separator(ResultWriter *writer, const char *key, size_t position) {
  if (!position)
    put_key(writer, key);
  put(writer, position ? "," : "[");
}

static void put_numbers(ResultWriter *writer, uint64_t first, const uint64_t *rest, size_t count) {
  put(writer, "[");
  put_number(writer, first);
  for (size_t i = 0; i < count; i++) {
    put(writer, ",");
    put_number(writer, rest[i]);
  }
  put(writer, "]");
}

static void put_lists(ResultWriter *writer, const ResultRecord *record) {
  for (size_t i = 0; i < record->shares.count; i++) {
    const ResultShare *share = &record->shares.items[i];
    put_separator(writer, RESULT_SHARES_KEY, i);
    put_numbers(writer, share->thread, share->values, writer->own_column_count);
  }
  if (record->shares.count)
    put(writer, "]");
  for (size_t i = 0; i < record->ways.count; i++) {
    const ResultWay *way = &record->ways.items[i];
    put_separator(writer, RESULT_BRANCHES_KEY, i);
    put_numbers(writer, way->branch, (const uint64_t[]){way->successor, way->count}, 2);
  }
  if (record->ways.count)
    put(writer, "]");
  for (size_t i = 0; i < record->samples.count; i++) {
    put_separator(writer, RESULT_SAMPLES_KEY, i);
    put_code(writer, &record->samples.items[i].place.code);
    put_member(writer, "ns", record->samples.items[i].nanoseconds);
    put(writer, "}");
  }
  if (record->samples.count)
    put(writer, "]");
  for (size_t i = 0; i < record->call_lines.count; i++) {
    put_separator(writer, RESULT_CALL_CODES_KEY, i);
    put_code(writer, &record->call_lines.items[i].code);
    put(writer, "}");
  }
  if (record->call_lines.count)
    put(writer, "]");
}

static void put_series(ResultWriter *writer, const char *key, ResultSeries series) {
  if (!series.count)
    return;
  put_key(writer, key);
  put_numbers(writer, series.items[0], series.items + 1, series.count - 1);
}

static void put_recording(ResultWriter *writer, const ResultRecording *recording) {
  put(writer, ",\"" RESULT_RECORDING_KEY "\":{\"peak\":");
  put_number(writer, recording->peak);
  put_member(writer, "last", recording->last);
  put_member(writer, "start_ns", recording->start_ns);
  put_member(writer, "peak_ns", recording->peak_ns);
  put_member(writer, "end_ns", recording->end_ns);
  put_member(writer, "interval_ns", recording->interval_ns);
  put_series(writer, "totals", recording->totals);
  put(writer, "}");
}

static void take_record(Walk *walk, const ResultRecord *record) {
  ResultWriter *writer = walk->taker;
  begin_item(writer);
  if (record->depth) {
    put(writer, "\"depth\":");
    put_number(writer, record->depth);
    put(writer, ",");
  }
  put_place(writer, &record->place);
  if (*record->kernel)
    put_text_member(writer, RESULT_KERNEL_KEY, record->kernel);
  if (record->launches)
    put_member(writer, RESULT_LAUNCHES_KEY, record->launches);
  if (*writer->label_key)
    put_text_member(writer, writer->label_key, record->label);
  if (record->place.is_line)
    put_member(writer, RESULT_AT_LINE_KEY, 1);
  if (record->has_thread)
    put_member(writer, RESULT_THREAD_KEY, record->thread);
  if (record->checksum)
    put_member(writer, RESULT_CHECKSUM_KEY, record->checksum);
  if (record->is_uncompiled)
    put(writer, ",\"" RESULT_UNCOMPILED_KEY "\":true");
  put_lists(writer, record);
  if (record->recording)
    put_recording(writer, record->recording);
  put_series(writer, RESULT_HISTORY_KEY, record->history);
  for (unsigned i = 0; record->present >> i; i++)
    if (record->present >> i & 1)
      put_member(writer, writer->keys[i], record->values[i]);
  put(writer, "}");
}

static void take_event(Walk *walk, const ResultEvent *event) {
  result_write_event(walk->taker, event);
}

static void put_path(ResultWriter *writer, ResultPath path) {
  put(writer, ",\"path\":[");
  for (size_t i = 0; i < path.count; i++) {
    put(writer, i ? ",{" : "{");
    put_place(writer, &path.items[i]);
    put(writer, "}");
  }
  put(writer, "]");
}

static void put_mentions(ResultWriter *writer, const char *key, ResultMentions mentions) {
  for (size_t i = 0; i < mentions.count; i++) {
    put_separator(writer, key, i);
    put(writer, "{");
    put_place(writer, &mentions.items[i].place);
    put_text_member(writer, "text", mentions.items[i].text);
    put_path(writer, mentions.items[i].path);
    put(writer, i + 1 < mentions.count ? "}" : "}]");
  }
}

static void take_own_row(Walk *walk, const ResultOwnRow *row) {
  ResultWriter *writer = walk->taker;
  begin_item(writer);
  put(writer, "\"table\":");
  put_string(writer, row->table);
  put_series(writer, "values", row->values);
  put_mentions(writer, "keys", row->keys);
  put(writer, "}");
}

static void take_finding(Walk *walk, const ResultFinding *finding) {
  ResultWriter *writer = walk->taker;
  begin_item(writer);
  put_place(writer, &finding->place);
  if (finding->kind == FINDING_OF_HOLDER) {
    put_member(writer, RESULT_WAITED_KEY, finding->amount);
  } else {
    put_text_member(writer, "format", finding->format);
    put_text_member(writer, "message", finding->message);
    put_member(writer, "count", finding->count);
  }
  if (finding->kind == FINDING_OF_BLOCKS)
    put_member(writer, "bytes", finding->amount);
  if (finding->key)
    put_member(writer, "key", finding->key);
  put_mentions(writer, "notes", finding->notes);
  put_path(writer, finding->path);
  put(writer, "}");
}

static void put_peer(ResultWriter *writer, int32_t peer) {
  if (peer < 0)
    put_string(writer, peer_name(peer));
  else
    put_number(writer, (uint64_t)peer);
}

static void take_traffic(Walk *walk, const ResultTraffic *traffic) {
  ResultWriter *writer = walk->taker;
  begin_item(writer);
  put(writer, "\"from\":");
  put_peer(writer, traffic->from);
  put_key(writer, "to");
  put_peer(writer, traffic->to);
  put_member(writer, "count", traffic->count);
  put_member(writer, "bytes", traffic->bytes);
  put(writer, "}");
}

static void take_thread(Walk *walk, uint32_t id, const char *name) {
  ResultWriter *writer = walk->taker;
  put(writer, writer->has_items ? ",{\"id\":" : "{\"id\":");
  writer->has_items = true;
  put_number(writer, id);
  put_text_member(writer, "name", name);
  put(writer, "}");
}

static void take_caution(Walk *walk, const char *text) {
  ResultWriter *writer = walk->taker;
  open_list(writer);
  put(writer, writer->has_items ? "," : "");
  writer->has_items = true;
  put_string(writer, text);
}

// `earlier` has the items of an earlier writer.
static void put_list(Walk *walk, const StoreTool *tool, const char *start, Ref earlier,
                     void (*walk_items)(Walk *, const StoreTool *)) {
  ResultWriter *writer = walk->taker;
  const char *items = walk_text(walk, earlier);
  writer->list_start = start;
  writer->has_items = *items;
  if (*items)
    open_list(writer);
  put(writer, items);
  walk_items(walk, tool);
  put(writer, writer->list_start ? "" : RESULT_LIST_END);
  writer->list_start = NULL;
}

static void put_totals(ResultWriter *writer, const ToolShape *shape, const ResultTotals *totals) {
  put(writer, RESULT_DROPPED_KEY);
  put_number(writer, totals->dropped);
  for (DropCause cause = 0; totals->dropped && cause < DROP_CAUSE_COUNT; cause++) {
    put(writer, cause ? "," : ",\"" RESULT_DROP_CAUSES_KEY "\":{");
    put_string(writer, drop_cause_texts(cause)->key);
    put(writer, ":");
    put_number(writer, totals->dropped_for[cause]);
  }
  put(writer, totals->dropped ? "}" : "");
  if (shape_has(shape, SAMPLES_TIME))
    put_member(writer, RESULT_SAMPLE_COUNT_KEY, totals->samples);
  if (totals->squared_us) {
    put_member(writer, RESULT_SAMPLED_KEY, totals->sampled_us);
    put_member(writer, RESULT_SQUARED_KEY, totals->squared_us);
  }
  if (totals->own_cost_ns)
    put_member(writer, RESULT_OWN_COST_KEY, totals->own_cost_ns);
  if (totals->has_folded_paths)
    put(writer, ",\"" RESULT_FOLDED_KEY "\":true");
  if (totals->saw_mixed_code)
    put(writer, ",\"" RESULT_MIXED_KEY "\":true");
  if (totals->is_slowed)
    put(writer, ",\"" RESULT_SLOWED_KEY "\":true");
}

static void put_origin(ResultWriter *writer, Walk *walk) {
  const StoreHeader *header = store_header(walk->store);
  put_text_member(writer, "program", WALK_TERMINATED(header->program));
  put_member(writer, "build", header->build);
  if (header->parent_pid && header->processes <= 1)
    put_member(writer, RESULT_PARENT_KEY, header->parent_pid);
  put_text_member(writer, "host", WALK_TERMINATED(header->host));
  put(writer, ",\"threads\":[");
  writer->has_items = false;
  walk_threads(walk);
  put(writer, "]");
}

ResultTotals result_write_rest(ResultWriter *writer, Walk *walk, const StoreTool *tool) {
  const ToolShape *shape = walk_shape(walk, tool);
  if (!shape) {
    walk->is_incomplete = true;
    return (ResultTotals){0};
  }
  writer->own_column_count = shape_own_columns(shape);
  writer->label_key = shape_text(shape, SHAPE_LABEL_KEY);
  for (unsigned i = 0; i < shape->column_count; i++)
    writer->keys[i] = shape_text(shape, SHAPE_FIRST_COLUMN_KEY + i);
  walk->take_record = take_record;
  walk->take_event = take_event;
  walk->take_finding = take_finding;
  walk->take_traffic = take_traffic;
  walk->take_own_row = take_own_row;
  walk->take_thread = take_thread;
  walk->take_caution = take_caution;
  walk->taker = writer;
  ResultTotals totals = walk_records(walk, tool);
  put(writer, RESULT_RECORDS_END);
#define PUT_LIST(key, name)                                                                        \
  put_list(walk, tool, RESULT_LIST_START(key), tool->earlier_##name, walk_##name);
  LISTS_AFTER_RECORDS(PUT_LIST)
  put_totals(writer, shape, &totals);
  if (shape_has(shape, USES_TIMELINE) && totals.dropped) {
    put(writer, ",\"" RESULT_LOSSES_KEY "\":[");
    writer->has_items = false;
    walk_losses(walk, tool);
    put(writer, "]");
  }
  if (shape->keeps_zeros && walk->unrun_elsewhere)
    put_member(writer, RESULT_UNRUN_ELSEWHERE_KEY, walk->unrun_elsewhere);
  put_origin(writer, walk);
  put(writer, "}\n");
  writer->flush(writer);
  return totals;
}
