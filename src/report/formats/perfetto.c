// Perfetto's own format: a row of TracePacket messages in protobuf. The numbers of their fields are
// those of perfetto_trace.proto.
#include "report/formats/formats.h"

#include "abi/result_format.h"
#include "report/formats/protobuf.h"
#include "report/passes/names.h"
#include "report/passes/nesting.h"
#include "report/progress.h"

enum { TRACE_PACKET = 1 };
enum {
  PACKET_TIME = 8,
  PACKET_SEQUENCE = 10,
  PACKET_EVENT = 11,
  PACKET_INTERNED = 12,
  PACKET_FLAGS = 13,
  PACKET_DEFAULTS = 59,
  PACKET_TRACK = 60
};
enum { STATE_IS_CLEARED = 1, STATE_IS_NEEDED = 2 };
enum { DEFAULTS_OF_EVENTS = 11 };
enum {
  TRACK_ID = 1,
  TRACK_NAME = 2,
  TRACK_PROCESS = 3,
  TRACK_THREAD = 4,
  TRACK_PARENT = 5,
  TRACK_COUNTER = 8
};
enum { TASK_PID = 1, TASK_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum {
  EVENT_CATEGORY_ID = 3,
  EVENT_ANNOTATION = 4,
  EVENT_TYPE = 9,
  EVENT_NAME_ID = 10,
  EVENT_TRACK = 11,
  EVENT_COUNTER_VALUE = 30
};
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_NAME = 10 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, ENTRY_ID = 1, ENTRY_TEXT = 2 };

// Each thread's events are a sequence, which has its own track and its own numbers for names.
typedef struct {
  Sink *sink;
  Names names;
  Text packet, part, detail;
  const Owner *thread;
  uint64_t last_id, sequence, process_track, pid;
  Map text_ids, counter_tracks;
  // From EventKinds.
  Map titles;
} Tracer;

static void end_packet(Tracer *tracer) {
  protobuf_put_number(&tracer->packet, PACKET_SEQUENCE, tracer->sequence);
  protobuf_put_message(&tracer->sink->text, TRACE_PACKET, &tracer->packet);
  sink_drain(tracer->sink);
}

// Ends the track that `part` describes.
static uint64_t add_track(Tracer *tracer) {
  protobuf_put_number(&tracer->part, TRACK_ID, ++tracer->last_id);
  protobuf_put_message(&tracer->packet, PACKET_TRACK, &tracer->part);
  end_packet(tracer);
  return tracer->last_id;
}

static void describe_process(Tracer *tracer, const Process *process) {
  enum { SPARE_PIDS = 1 << 30 };
  char *title = process_title(process);
  tracer->pid =
      process->unique_pid < SPARE_PIDS ? process->unique_pid : SPARE_PIDS + process->number;
  protobuf_put_number(&tracer->detail, TASK_PID, tracer->pid);
  protobuf_put_text(&tracer->detail, PROCESS_NAME, title);
  protobuf_put_message(&tracer->part, TRACK_PROCESS, &tracer->detail);
  tracer->process_track = add_track(tracer);
  map_finish(&tracer->counter_tracks);
  free(title);
}

static void begin_thread(Tracer *tracer, const Owner *thread) {
  tracer->sequence++;
  if (!tracer->thread || tracer->thread->process != thread->process)
    describe_process(tracer, thread->process);
  tracer->thread = thread;
  map_finish(&tracer->text_ids);
  // The meters of a process belong to no thread.
  if (!thread->tid)
    return;
  protobuf_put_number(&tracer->detail, TASK_PID, tracer->pid);
  protobuf_put_number(&tracer->detail, TASK_TID,
                      thread->tid == thread->process->pid ? tracer->pid : thread->tid);
  protobuf_put_text(&tracer->detail, THREAD_NAME, thread->name);
  protobuf_put_message(&tracer->part, TRACK_THREAD, &tracer->detail);
  protobuf_put_number(&tracer->detail, EVENT_TRACK, add_track(tracer));
  protobuf_put_message(&tracer->part, DEFAULTS_OF_EVENTS, &tracer->detail);
  protobuf_put_message(&tracer->packet, PACKET_DEFAULTS, &tracer->part);
  protobuf_put_number(&tracer->packet, PACKET_FLAGS, STATE_IS_CLEARED);
  end_packet(tracer);
}

// `table` is INTERNED_CATEGORY or INTERNED_NAME. A function may have a category's name, and so the
// categories are known by their second letters.
static uint64_t id_of(Tracer *tracer, unsigned table, const char *text) {
  const char *key = text + (table == INTERNED_CATEGORY);
  if (map_get(&tracer->text_ids, key))
    return (uintptr_t)map_get(&tracer->text_ids, key);
  map_put(&tracer->text_ids, key, map_number(tracer->text_ids.count + 1));
  protobuf_put_number(&tracer->detail, ENTRY_ID, tracer->text_ids.count);
  protobuf_put_text(&tracer->detail, ENTRY_TEXT, text);
  protobuf_put_message(&tracer->part, table, &tracer->detail);
  protobuf_put_message(&tracer->packet, PACKET_INTERNED, &tracer->part);
  protobuf_put_number(&tracer->packet, PACKET_FLAGS, STATE_IS_NEEDED);
  end_packet(tracer);
  return tracer->text_ids.count;
}

// Ends the event that `part` describes.
static void add_event(Tracer *tracer, unsigned type, uint64_t nanoseconds) {
  protobuf_put_number(&tracer->part, EVENT_TYPE, type);
  protobuf_put_message(&tracer->packet, PACKET_EVENT, &tracer->part);
  protobuf_put_number(&tracer->packet, PACKET_TIME, nanoseconds);
  if (type != TYPE_COUNTER)
    protobuf_put_number(&tracer->packet, PACKET_FLAGS, STATE_IS_NEEDED);
  end_packet(tracer);
}

static void add_value(Tracer *tracer, const Span *span) {
  const char *name = span->kind->name;
  if (!map_get(&tracer->counter_tracks, name)) {
    protobuf_put_number(&tracer->part, TRACK_PARENT, tracer->process_track);
    protobuf_put_text(&tracer->part, TRACK_NAME, name);
    protobuf_put_message(&tracer->part, TRACK_COUNTER, &tracer->detail);
    map_put(&tracer->counter_tracks, name, map_number(add_track(tracer)));
  }
  protobuf_put_number(&tracer->part, EVENT_TRACK,
                      (uintptr_t)map_get(&tracer->counter_tracks, name));
  protobuf_put_number(&tracer->part, EVENT_COUNTER_VALUE, span->amount);
  add_event(tracer, TYPE_COUNTER, span->start_ns);
}

static void begin_span(const Span *span, void *context) {
  Tracer *tracer = context;
  const EventKind *kind = span->kind;
  if (tracer->thread != span->thread)
    begin_thread(tracer, span->thread);
  if (kind->phase == EVENT_VALUE) {
    add_value(tracer, span);
    return;
  }
  if (!map_get(&tracer->titles, kind)) {
    Location call = event_kind_locate(kind);
    map_put(&tracer->titles, kind, (void *)names_title(&tracer->names, &call));
  }
  uint64_t name = id_of(tracer, INTERNED_NAME, map_get(&tracer->titles, kind));
  // Perfetto leaves a call without a category out of what it exports.
  protobuf_put_number(
      &tracer->part, EVENT_CATEGORY_ID,
      id_of(tracer, INTERNED_CATEGORY, *kind->category ? kind->category : "program"));
  protobuf_put_number(&tracer->part, EVENT_NAME_ID, name);
  if (span->amount) {
    protobuf_put_text(&tracer->detail, ANNOTATION_NAME, RESULT_BYTES_SENT_KEY);
    protobuf_put_number(&tracer->detail, ANNOTATION_NUMBER, span->amount);
    protobuf_put_message(&tracer->part, EVENT_ANNOTATION, &tracer->detail);
  }
  add_event(tracer, kind->phase == EVENT_CALL ? TYPE_BEGIN : TYPE_INSTANT, span->start_ns);
}

static void end_span(const Span *call, void *tracer) {
  add_event(tracer, TYPE_END, call->end_ns);
}

static bool has_timeline(const Results *results) {
  FOR_EACH (table, &results->own_tables)
    if (string_equals((*table)->tool, RESULT_SPANS_TABLE))
      return true;
  return results->layout.kind == RECORDS_IN_TIME || results->layout.level;
}

void report_write_perfetto(Sink *sink, const Report *report) {
  report_check_suitable(report, has_timeline, "perfetto", "trace");
  progress_begin("writing the timeline");
  StringMap strings = {0};
  // Perfetto's own sequence is the first.
  Tracer tracer = {.sink = sink, .sequence = 1};
  FOR_EACH (results, report) {
    tracer.names = names_of(*results, &strings);
    timeline_visit(*results, &(TimelineVisitor){begin_span, end_span}, &tracer);
    names_finish(&tracer.names);
  }
  Text *texts[] = {&tracer.packet, &tracer.part, &tracer.detail};
  FOR_EACH_IN_ARRAY (text, texts)
    text_finish(*text);
  map_finish(&tracer.text_ids);
  map_finish(&tracer.counter_tracks);
  map_finish(&tracer.titles);
  string_map_finish(&strings);
}
