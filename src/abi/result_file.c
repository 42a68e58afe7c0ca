#include "abi/result_file.h"

#include "abi/result_counts.h"
#include "abi/result_format.h"
#include "abi/result_timeline.h"
#include "abi/result_tracks.h"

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
  put(writer, shape->calls == CALLS_IN_TIMELINE ? ",\n\"traceEvents\":[" : ",\n\"records\":[");
}

static void write_finding(ResultWriter *writer, const StoreFinding *finding) {
  put(writer, "{");
  result_write_place(writer, finding->place);
  put(writer, ",\"format\":\"");
  put_escaped(writer, result_text(writer, finding->format));
  put(writer, "\",\"message\":\"");
  put_escaped(writer, result_text(writer, finding->message));
  put(writer, "\"");
  put_member(writer, "count", finding->count);
  put(writer, ",\"path\":[");
  for (uint32_t i = 0; i < finding->depth; i++) {
    put(writer, i ? ",{" : "{");
    result_write_place(writer, finding->path[i]);
    put(writer, "}");
  }
  put(writer, "]}");
}

static const StoreFinding *finding_at(ResultWriter *writer, Ref ref) {
  const StoreFinding *finding = result_look_up(writer, ref, sizeof *finding);
  return finding
             ? result_look_up(writer, ref, sizeof *finding + (uint64_t)finding->depth * sizeof(Ref))
             : NULL;
}

static void write_findings(ResultWriter *writer, const StoreTool *tool) {
  const char *earlier = result_text(writer, tool->earlier_findings);
  if (!*earlier && !tool->findings)
    return;
  put(writer, RESULT_FINDINGS_START);
  put(writer, earlier);
  bool is_first = !*earlier;
  for (const StoreFinding *finding = finding_at(writer, tool->findings); finding;
       finding = finding_at(writer, finding->next), is_first = false) {
    put(writer, is_first ? "\n" : ",\n");
    write_finding(writer, finding);
  }
  put(writer, "],\n");
}

// The store may be damaged, and so lack the terminator.
#define TERMINATED(array) ((array)[sizeof(array) - 1] ? "" : (array))

static const StoreThread *thread_at(ResultWriter *writer, Ref ref) {
  return result_look_up(writer, ref, sizeof(StoreThread));
}

static void write_losses(ResultWriter *writer, const StoreTool *tool) {
  put(writer, ",\"" RESULT_LOSSES_KEY "\":[");
  writer->has_records = false;
  for (const StoreTrack *track = result_look_up(writer, tool->tracks, sizeof *track); track;
       track = result_look_up(writer, track->next, sizeof *track))
    if (track->window == store_header(writer->store)->window)
      result_write_loss(writer, track);
  put(writer, "]");
}

static void write_origin(ResultWriter *writer) {
  const StoreHeader *header = store_header(writer->store);
  put_key(writer, "program");
  put_string(writer, TERMINATED(header->program));
  put_member(writer, "build", header->build);
  put_key(writer, "host");
  put_string(writer, TERMINATED(header->host));
  put(writer, ",\"threads\":[");
  for (const StoreThread *thread = thread_at(writer, header->threads), *first = thread; thread;
       thread = thread_at(writer, thread->next)) {
    put(writer, thread == first ? "{\"id\":" : ",{\"id\":");
    put_number(writer, thread->id);
    put_key(writer, "name");
    put_string(writer, TERMINATED(thread->name));
    put(writer, "}");
  }
  put(writer, "]");
}

void result_write_rest(ResultWriter *writer, const StoreTool *tool) {
  const StoreEntry *entry = store_at(writer->store, tool->shape);
  Columns columns = {.shape = (const ToolShape *)entry->bytes};
  columns.hash = shape_count_key(columns.shape);
  columns.label_key = shape_text(columns.shape, SHAPE_LABEL_KEY);
  for (unsigned i = 0; i < columns.shape->column_count; i++)
    columns.keys[i] = shape_text(columns.shape, SHAPE_FIRST_COLUMN_KEY + i);
  writer->dropped = tool->dropped;
  for (const StoreTrack *track = result_look_up(writer, tool->tracks, sizeof *track); track;
       track = result_look_up(writer, track->next, sizeof *track))
    result_write_track(writer, &columns, tool, track);
  for (const StoreModule *module =
           result_look_up(writer, store_header(writer->store)->tables, sizeof *module);
       module && columns.shape->column_count;
       module = result_look_up(writer, module->next, sizeof *module))
    result_write_counts(writer, &columns, module);
  put(writer, RESULT_RECORDS_END);
  write_findings(writer, tool);
  put(writer, RESULT_DROPPED_KEY);
  put_number(writer, tool->earlier_dropped + writer->dropped);
  if (columns.shape->calls == CALLS_SAMPLED)
    put_member(writer, "samples", writer->samples);
  if (columns.shape->calls == CALLS_IN_TIMELINE && writer->dropped)
    write_losses(writer, tool);
  if (tool->saw_mixed_code)
    put(writer, ",\"" RESULT_MIXED_KEY "\":true");
  write_origin(writer);
  put(writer, "}\n");
  writer->flush(writer);
}
