#include "report/results.h"

#include "abi/result_format.h"

#include <inttypes.h>

// Deeper paths than the runtime writes are cut short in the same way, which bounds all recursion.
enum { DEEPEST_ROW = RESULT_DEEPEST_PATH + 1 };

static const char *read_name(Results *results, const Reader *reader, const cJSON *object,
                             const char *key) {
  return string_map_intern(&results->strings, key ? reader_string(reader, object, key) : "");
}

static Key read_key(Results *results, const Reader *reader, const cJSON *object,
                    const char *label) {
  const char *function = read_name(results, reader, object, "function"),
             *file = read_name(results, reader, object, "file");
  return (Key){function, file, read_name(results, reader, object, label),
               .line = (unsigned)reader_count(reader, object, "line", REQUIRED)};
}

static Row read_record(Results *results, const Reader *reader, const cJSON *record) {
  const Layout *layout = &results->layout;
  Row row = {.key = read_key(results, reader, record, layout->label)};
  const cJSON *kernel = reader_member(reader, record, RESULT_KERNEL_KEY, cJSON_IsString, OPTIONAL);
  if (layout->is_by_kernel)
    row.key.kernel = string_map_intern(&results->strings, kernel ? kernel->valuestring : "(host)");
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation != FROM_RECORDS)
      continue;
    const cJSON *value = reader_member(reader, record, metric->key, cJSON_IsNumber,
                                       metric->is_optional ? OPTIONAL : REQUIRED);
    row.values[i] = reader_scaled(reader, value, 1);
    row.present |= value ? 1U << i : 0;
  }
  if (!row.present && layout->metrics.count && !cJSON_HasObjectItem(record, RESULT_BRANCHES_KEY))
    reader_reject(reader, record, "'%s' is missing", layout->metrics.items[0].key);
  return row;
}

static void read_ways(Ways *ways, const Reader *reader, const cJSON *record) {
  const cJSON *list = reader_member(reader, record, RESULT_BRANCHES_KEY, cJSON_IsArray, OPTIONAL);
  for (const cJSON *way = list ? list->child : NULL; way; way = way->next) {
    uint64_t numbers[3];
    for (int i = 0; i < (int)COUNT_OF(numbers); i++) {
      const cJSON *number = cJSON_GetArrayItem(way, i);
      if (!cJSON_IsNumber(number))
        reader_reject(reader, way, "expected a branch, a successor and a count");
      numbers[i] = reader_scaled(reader, number, 1);
    }
    ways_add(ways, (Way){numbers[0], numbers[1], numbers[2]});
  }
}

// Paths are in pre-order, each record with its depth. A record with no depth is that of a site.
static void read_records(Results *results, const Reader *reader, const cJSON *records) {
  Row *path[DEEPEST_ROW + 1] = {&results->root};
  uint64_t previous_depth = 0;
  for (const cJSON *record = records->child; record; record = record->next) {
    Row row = read_record(results, reader, record);
    if (results->layout.kind == RECORDS_BY_SITE ||
        !cJSON_GetObjectItemCaseSensitive(record, "depth")) {
      Row *sum = row_set_get(&results->records, NULL, row.key);
      row_add(sum, &row);
      sum->launches += reader_count(reader, record, RESULT_LAUNCHES_KEY, OPTIONAL);
      read_ways(&sum->ways, reader, record);
      continue;
    }
    uint64_t depth = reader_count(reader, record, "depth", REQUIRED);
    if (depth < 1 || depth > previous_depth + 1 || depth > DEEPEST_ROW)
      reader_reject(reader, record, "its depth does not follow from the records before it");
    path[depth] = row_set_get(&results->records, path[depth - 1], row.key);
    row_add(path[depth], &row);
    previous_depth = depth;
  }
}

// Messages may hold values, so findings are the same if their places and formats are.
static void read_finding(Results *results, const Reader *reader, const cJSON *node) {
  Key place = read_key(results, reader, node, "message");
  char *key = string_format("%p %p %u %s", (const void *)place.function, (const void *)place.file,
                            place.line, reader_string(reader, node, "format"));
  Finding *finding = string_map_get(&results->findings_by_key, key);
  if (!finding) {
    finding = allocate(1, sizeof *finding);
    finding->place = place;
    finding->format = read_name(results, reader, node, "format");
    for (const cJSON *call = reader_member(reader, node, "path", cJSON_IsArray, REQUIRED)->child;
         call; call = call->next)
      vector_push(&finding->path, read_key(results, reader, call, NULL));
    string_map_put(&results->findings_by_key, key, finding);
    vector_push(&results->findings, finding);
  }
  finding->count += reader_count(reader, node, "count", REQUIRED);
  free(key);
}

// A tool that was edited between two runs may have other columns, and then gets a second section.
static Results *section_for(Report *report, const Reader *reader, const cJSON *result,
                            const Selection *selection) {
  const char *tool = reader_string(reader, result, "tool");
  Layout layout = layout_read(reader, result);
  FOR_EACH (section, report)
    if (string_equals((*section)->tool, tool) && layouts_agree(&(*section)->layout, &layout)) {
      layout_finish(&layout);
      return *section;
    }
  Results *results = allocate(1, sizeof *results);
  results->tool = string_copy(tool);
  results->layout = layout;
  // Only the host follows calls.
  if (selection->is_by_kernel && layout.kind == RECORDS_BY_SITE)
    layout_divide_by_kernel(&results->layout);
  vector_push(report, results);
  for (Results **at = vector_last(report); at != report->items && strcmp(at[-1]->tool, tool) > 0;
       at--) {
    *at = at[-1];
    at[-1] = results;
  }
  return results;
}

static void add_result(Report *report, const Reader *reader, const cJSON *result,
                       const Selection *selection, bool is_unfinished) {
  if (selection->tool && !string_equals(reader_string(reader, result, "tool"), selection->tool))
    return;
  Results *results = section_for(report, reader, result, selection);
  if (results->layout.kind == RECORDS_IN_TIME)
    timeline_add(&results->timeline, &results->records, &results->root, &results->strings, reader,
                 (cJSON *)reader_member(reader, result, "traceEvents", cJSON_IsArray, REQUIRED));
  else
    read_records(results, reader,
                 reader_member(reader, result, "records", cJSON_IsArray, REQUIRED));
  const cJSON *findings = reader_member(reader, result, "findings", cJSON_IsArray, OPTIONAL);
  for (const cJSON *finding = findings ? findings->child : NULL; finding; finding = finding->next)
    read_finding(results, reader, finding);
  results->dropped += reader_count(reader, result, "dropped", REQUIRED);
  const cJSON *processes = reader_member(reader, result, "processes", cJSON_IsNumber, OPTIONAL);
  results->process_count += processes ? reader_scaled(reader, processes, 1) : 1;
  results->unfinished_count += is_unfinished + reader_count(reader, result, "unfinished", OPTIONAL);
}

void report_add(Report *report, const Reader *reader, const Selection *selection,
                bool is_unfinished) {
  uint64_t version = reader_count(reader, reader->root, "version", REQUIRED);
  if (version < 1 || version > RESULT_FORMAT_VERSION)
    fatal("%s: its format version is %" PRIu64
          ", but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          reader->name, version, RESULT_FORMAT_VERSION);
  const cJSON *sections = reader_member(reader, reader->root, "tools", cJSON_IsArray, OPTIONAL);
  if (!sections)
    add_result(report, reader, reader->root, selection, is_unfinished);
  for (const cJSON *section = sections ? sections->child : NULL; section; section = section->next)
    add_result(report, reader, section, selection, is_unfinished);
}

static int compare_findings(const void *left_item, const void *right_item) {
  const Finding *left = *(Finding *const *)left_item, *right = *(Finding *const *)right_item;
  int orders[] = {strcmp(left->place.file, right->place.file),
                  (left->place.line > right->place.line) - (left->place.line < right->place.line),
                  strcmp(left->place.function, right->place.function)};
  FOR_EACH_IN_ARRAY (order, orders)
    if (*order)
      return *order;
  return strcmp(left->format, right->format);
}

static uint64_t derive(const Metric *metric, const Row *row) {
  if (metric->derivation == COUNTS_LAUNCHES)
    return row->launches;
  if (metric->derivation == COUNTS_PRESENT)
    return row->present >> metric->source & 1;
  if (metric->derivation == COUNTS_NONZERO)
    return row->values[metric->source] != 0;
  uint64_t count = 0;
  FOR_EACH (way, &row->ways)
    count += metric->derivation == COUNTS_WAYS || way->count;
  return count;
}

static void complete(Results *results) {
  for (unsigned i = 0; i < results->layout.metrics.count; i++)
    if (results->layout.metrics.items[i].derivation != FROM_RECORDS)
      FOR_EACH (row, &results->records.rows)
        (*row)->values[i] = derive(&results->layout.metrics.items[i], *row);
  if (results->findings.count)
    qsort(results->findings.items, results->findings.count, sizeof(Finding *), compare_findings);
}

void report_complete(Report *report) {
  FOR_EACH (results, report)
    complete(*results);
}

static void results_free(Results *results) {
  FOR_EACH (finding, &results->findings) {
    vector_finish(&(*finding)->path);
    free(*finding);
  }
  vector_finish(&results->findings);
  string_map_finish(&results->findings_by_key);
  row_set_finish(&results->records);
  vector_finish(&results->root.children);
  string_map_finish(&results->strings);
  timeline_finish(&results->timeline);
  layout_finish(&results->layout);
  free(results->tool);
  free(results);
}

void report_finish(Report *report) {
  FOR_EACH (results, report)
    results_free(*results);
  vector_finish(report);
}
