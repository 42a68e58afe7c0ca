// The profile that pprof reads: one Profile message in protobuf. The numbers of its fields are
// those of profile.proto. The fields of a message may come in any order, so each table's items are
// written when they are first needed.
#include "report/formats/formats.h"

#include "report/formats/protobuf.h"
#include "report/passes/names.h"

enum {
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_SAMPLE = 2,
  PROFILE_MAPPING = 3,
  PROFILE_LOCATION = 4,
  PROFILE_FUNCTION = 5,
  PROFILE_STRING = 6,
  PROFILE_DEFAULT_SAMPLE_TYPE = 14
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3, LABEL_KEY = 1, LABEL_TEXT = 2 };
enum {
  MAPPING_ID = 1,
  MAPPING_FILE = 5,
  MAPPING_HAS_FUNCTIONS = 7,
  MAPPING_HAS_INLINE_FRAMES = 10
};
enum {
  LOCATION_ID = 1,
  LOCATION_MAPPING = 2,
  LOCATION_LINE = 4,
  LINE_FUNCTION = 1,
  LINE_NUMBER = 2
};
enum {
  FUNCTION_ID = 1,
  FUNCTION_NAME = 2,
  FUNCTION_FULL_NAME = 3,
  FUNCTION_FILE = 4,
  FUNCTION_LINE = 5
};
// All code is in this one, which tells pprof not to look for any binary.
enum { ONLY_MAPPING = 1 };

// A function, or a line of one.
typedef struct {
  Location place;
  uint64_t id;
} Numbered;

typedef struct {
  Sink *sink;
  const Results *results;
  Names names;
  MetricSet metrics;
  // From texts to their positions plus 1.
  StringMap strings;
  Pool functions, lines;
} Writer;

static uint64_t string_id(Writer *writer, const char *text) {
  if (!string_map_get(&writer->strings, text)) {
    string_map_put(&writer->strings, text, map_number(writer->strings.table.count + 1));
    protobuf_put_text(&writer->sink->text, PROFILE_STRING, text);
  }
  return (uintptr_t)string_map_get(&writer->strings, text) - 1;
}

static void put_item(Writer *writer, unsigned field, Text *message) {
  protobuf_put_message(&writer->sink->text, field, message);
  text_finish(message);
}

// pprof takes a line's file from its function.
static uint64_t function_id(Writer *writer, const Location *call, const char *file) {
  Location place = location_reduce(
      call, PART_FUNCTION | (call->kind == AT_CALL && call->file == file ? PART_LINE : 0));
  place.file = file;
  Numbered *function = pool_get(&writer->functions, &place);
  if (function->id)
    return function->id;
  Text message = {0};
  protobuf_put_number(&message, FUNCTION_ID, function->id = writer->functions.count);
  protobuf_put_number(&message, FUNCTION_NAME,
                      string_id(writer, names_title(&writer->names, call)));
  protobuf_put_number(&message, FUNCTION_FULL_NAME, string_id(writer, call->function));
  protobuf_put_number(&message, FUNCTION_FILE, string_id(writer, file));
  protobuf_put_number(&message, FUNCTION_LINE, place.line);
  put_item(writer, PROFILE_FUNCTION, &message);
  return function->id;
}

// The call, as it runs that line; or 0 if the line is not known.
static uint64_t location_id(Writer *writer, const Location *call, const char *file, uint32_t line) {
  Location place = *call;
  place.call_file = line ? file : call->file;
  place.call_line = line;
  Numbered *location = pool_get(&writer->lines, &place);
  if (location->id)
    return location->id;
  Text message = {0}, inner = {0};
  protobuf_put_number(&inner, LINE_FUNCTION, function_id(writer, call, place.call_file));
  protobuf_put_number(&inner, LINE_NUMBER, line);
  protobuf_put_number(&message, LOCATION_ID, location->id = writer->lines.count);
  protobuf_put_number(&message, LOCATION_MAPPING, ONLY_MAPPING);
  protobuf_put_message(&message, LOCATION_LINE, &inner);
  put_item(writer, PROFILE_LOCATION, &message);
  text_finish(&inner);
  return location->id;
}

// Innermost first. A line that led into foreign code is that of the foreign code's call already.
static void put_locations(Writer *writer, Text *list, const Record *record) {
  const Profile *profile = &writer->results->profile;
  const Path *path = record->path;
  const Location *last = path->location;
  bool is_line = location_is_line(last) && path->caller;
  const char *file = last->file;
  uint32_t line = last->kind == AT_CALL || (is_line && location_is_foreign(path->caller->location))
                      ? 0
                      : last->line;
  for (path = is_line ? path->caller : path; path; path = path->caller) {
    protobuf_put_varint(list, location_id(writer, path->location, file, line));
    // A sample has room for only one line.
    const LineEntry *first =
        line_set_first(&profile->line_sets, profile_call_lines_of(profile, path, record->owner));
    bool has_one = first && first->line && !first->rest;
    file = has_one ? first->file : path->location->call_file;
    line = has_one ? first->line : path->location->call_line;
  }
}

static void put_label(Writer *writer, Text *sample, const char *key, const char *text) {
  Text label = {0};
  protobuf_put_number(&label, LABEL_KEY, string_id(writer, key));
  protobuf_put_number(&label, LABEL_TEXT, string_id(writer, text));
  protobuf_put_message(sample, SAMPLE_LABEL, &label);
  text_finish(&label);
}

static void put_sample(Writer *writer, const Record *record) {
  const Layout *layout = &writer->results->layout;
  Text sample = {0}, list = {0};
  bool has_value = false;
  for (MetricSet rest = writer->metrics; rest; rest &= rest - 1) {
    protobuf_put_varint(&list, record->values[__builtin_ctz(rest)]);
    has_value |= record->values[__builtin_ctz(rest)] != 0;
  }
  if (has_value) {
    protobuf_put_message(&sample, SAMPLE_VALUES, &list);
    put_locations(writer, &list, record);
    protobuf_put_message(&sample, SAMPLE_LOCATIONS, &list);
    if (layout->label && *record->path->location->label)
      put_label(writer, &sample, layout->label, record->path->location->label);
    char *owner = record->owner ? owner_title(record->owner) : NULL;
    if (owner)
      put_label(writer, &sample, division_name(record->owner->kind), owner);
    free(owner);
    put_item(writer, PROFILE_SAMPLE, &sample);
  }
  text_finish(&list);
  sink_drain(writer->sink);
}

// pprof sums each value, and works out inclusive ones by itself.
static void put_sample_types(Writer *writer) {
  const Layout *layout = &writer->results->layout;
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation || metric->merging || metric->is_inclusive)
      continue;
    const char *unit = metric->is_time                    ? "nanoseconds"
                       : strstr(metric->heading, "bytes") ? "bytes"
                                                          : "count";
    Text type = {0};
    protobuf_put_number(&type, TYPE_NAME, string_id(writer, metric->key));
    protobuf_put_number(&type, TYPE_UNIT, string_id(writer, unit));
    put_item(writer, PROFILE_SAMPLE_TYPE, &type);
    writer->metrics |= 1U << i;
  }
  MetricSet weight = layout->weight & writer->metrics;
  if (!weight && layout_inclusive_metrics(layout))
    weight = writer->metrics & 1U << SELF_COLUMN;
  if (weight)
    protobuf_put_number(&writer->sink->text, PROFILE_DEFAULT_SAMPLE_TYPE,
                        string_id(writer, layout->metrics.items[__builtin_ctz(weight)].key));
}

static void put_mapping(Writer *writer) {
  const Results *results = writer->results;
  Text mapping = {0};
  protobuf_put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
  protobuf_put_number(&mapping, MAPPING_FILE,
                      string_id(writer, results->program ? results->program : results->tool));
  for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
    protobuf_put_number(&mapping, field, true);
  put_item(writer, PROFILE_MAPPING, &mapping);
}

void report_write_pprof(Sink *sink, const Report *report) {
  const Results *results = report->items[0];
  if (report->count > 1)
    fatal("the pprof format holds one tool's results, and there are those of %s and %s\n"
          "Choose one with --tool.",
          results->tool, report->items[1]->tool);
  if (!results->layout.weight || results->layout.has_experiments)
    fatal("the results of %s have no values for the pprof format\nChoose another --format.",
          results->tool);
  StringMap strings = {0};
  Pool numbered = {sizeof(Location), .item_size = sizeof(Numbered)};
  Writer writer = {sink, results, names_of(results, &strings), .functions = numbered,
                   .lines = numbered};
  string_id(&writer, "");
  put_sample_types(&writer);
  put_mapping(&writer);
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    put_sample(&writer, record);
  pool_finish(&writer.functions);
  pool_finish(&writer.lines);
  string_map_finish(&writer.strings);
  names_finish(&writer.names);
  string_map_finish(&strings);
}
