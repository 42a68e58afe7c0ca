#include "report/read/json_events.h"

#include "report/read/reader.h"
#include "support/pool.h"

// The last source that a call of this name has told of.
typedef struct {
  const char *function, *file;
  uint32_t line;
} Source;

typedef struct {
  Builder *builder;
  uint64_t origin_ns;
  Pool sources;
} EventTaker;

static uint64_t read_time(const Reader *reader, const cJSON *object, const char *key,
                          Presence presence) {
  enum { NANOSECOND_DECIMALS = 3 };
  return reader_scaled(reader, reader_member(reader, object, key, cJSON_IsNumber, presence),
                       NANOSECOND_DECIMALS);
}

static void read_name(Builder *builder, const Reader *reader, const cJSON *arguments,
                      const ResultEvent *event) {
  Process *process = builder_process(builder, event->pid);
  if (string_equals(event->name, "thread_name"))
    builder_name_thread(builder, process, event->tid, reader_string(reader, arguments, "name"));
  else if (string_equals(event->name, "process_name") && !*process->host)
    process->program = results_intern(builder->results, reader_string(reader, arguments, "name"));
}

static void read_source(EventTaker *taker, const Reader *reader, const cJSON *arguments,
                        ResultEvent *event) {
  Results *results = taker->builder->results;
  Source own = {results_intern(results, event->name), .file = NULL},
         *source = *event->category || event->phase != EVENT_CALL ? &own
                                                                  : pool_get(&taker->sources, &own);
  if (reader_member(reader, arguments, "file", cJSON_IsString, OPTIONAL)) {
    source->file = results_intern(results, reader_string(reader, arguments, "file"));
    source->line = (uint32_t)reader_count(reader, arguments, "line", OPTIONAL);
  }
  event->file = source->file ? source->file : "";
  event->line = source->line;
}

static void read_event(const Reader *reader, const cJSON *node, void *context) {
  static const cJSON no_arguments = {.type = cJSON_Object};
  EventTaker *taker = context;
  const char *phase = reader_string(reader, node, "ph");
  if (!string_is_one_of(phase, "X C i M"))
    return;
  const cJSON *category = reader_member(reader, node, "cat", cJSON_IsString, OPTIONAL),
              *arguments = reader_member(reader, node, "args", cJSON_IsObject,
                                         *phase == 'X' || *phase == 'i' ? OPTIONAL : REQUIRED);
  arguments = arguments ? arguments : &no_arguments;
  uint64_t start =
      taker->origin_ns + read_time(reader, node, "ts", *phase == 'M' ? OPTIONAL : REQUIRED);
  ResultEvent event = {
      *phase,
      reader_string(reader, node, "name"),
      category ? category->valuestring : "",
      reader_count(reader, node, "pid", REQUIRED),
      reader_count(reader, node, "tid", REQUIRED),
      start,
      start + read_time(reader, node, "dur", *phase == 'X' ? REQUIRED : OPTIONAL),
      reader_count(reader, arguments, *phase == 'C' ? "value" : RESULT_BYTES_SENT_KEY, OPTIONAL),
      .is_continued = reader_count(reader, arguments, "continued", OPTIONAL)};
  read_source(taker, reader, arguments, &event);
  if (*phase == 'i')
    event.end_ns = taker->origin_ns + read_time(reader, arguments, "until", OPTIONAL);
  if (*phase == 'M')
    read_name(taker->builder, reader, arguments, &event);
  else if (*phase != 'i' || string_equals(event.name, RESULT_LOSS))
    builder_add_event(taker->builder, &event);
}

void json_read_events(Builder *builder, Document *document, const cJSON *result) {
  const Reader *reader = &document->outline;
  EventTaker taker = {builder,
                      read_time(reader, result, RESULT_TIME_ORIGIN_KEY, OPTIONAL),
                      {offsetof(Source, file), .item_size = sizeof(Source)}};
  builder->has_callers_first = reader_flag(reader, result, RESULT_SORTED_KEY);
  document_visit(document, reader_member(reader, result, "traceEvents", cJSON_IsArray, REQUIRED),
                 read_event, &taker);
  READER_FOR_EACH (loss, reader, result, RESULT_LOSSES_KEY)
    read_event(reader, loss, &taker);
  pool_finish(&taker.sources);
}
