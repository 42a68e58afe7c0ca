#include "report/read/findings.h"

#include "abi/result_format.h"

Key findings_read_place(Results *results, const Reader *reader, const cJSON *object,
                        const char *label) {
  const char *function = results_intern(results, reader_string(reader, object, "function")),
             *file = results_intern_path(results, reader_string(reader, object, "file"));
  const cJSON *category =
      reader_member(reader, object, RESULT_CATEGORY_KEY, cJSON_IsString, OPTIONAL);
  return (Key){function, file,
               results_intern(results, label ? reader_string(reader, object, label) : ""),
               results_intern(results, category ? category->valuestring : ""),
               .line = (unsigned)reader_count(reader, object, "line", REQUIRED)};
}

// Messages may hold values, so findings are the same if their places and formats are.
static void read_finding(Results *results, const Reader *reader, const cJSON *node) {
  Key place = findings_read_place(results, reader, node, "message");
  const char *format = results_intern(results, reader_string(reader, node, "format"));
  char *key = string_format("%p %p %u %s", (const void *)place.function, (const void *)place.file,
                            place.line, format);
  Finding *finding = string_map_get(&results->findings_by_key, key);
  if (!finding) {
    finding = allocate(1, sizeof *finding);
    *finding = (Finding){.place = place, .format = format};
    READER_FOR_EACH(call, reader, node, "path")
    vector_push(&finding->path, findings_read_place(results, reader, call, NULL));
    string_map_put(&results->findings_by_key, key, finding);
    vector_push(&results->findings, finding);
  }
  finding->count += reader_count(reader, node, "count", REQUIRED);
  free(key);
}

void findings_read(Results *results, const Reader *reader, const cJSON *result) {
  READER_FOR_EACH(finding, reader, result, "findings")
  read_finding(results, reader, finding);
}

static int compare_findings(const void *left_item, const void *right_item) {
  const Finding *left = *(Finding *const *)left_item, *right = *(Finding *const *)right_item;
  int orders[] = {
      strcmp(left->place.file, right->place.file), ORDER(left->place.line, right->place.line),
      strcmp(left->place.function, right->place.function), strcmp(left->format, right->format)};
  return first_order(orders, COUNT_OF(orders));
}

void findings_sort(Results *results) {
  vector_sort(&results->findings, compare_findings);
}
