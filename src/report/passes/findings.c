#include "report/passes/findings.h"

#include "report/passes/origins.h"

static bool is_own(const Request *request, const Location *call) {
  return request_owns(request, call->file, !location_is_foreign(call));
}

void path_keep_own_code(const Request *request, Locations *path) {
  bool has_own = false;
  FOR_EACH (call, path)
    has_own |= is_own(request, call);
  size_t count = 0;
  FOR_EACH (call, path)
    if (!has_own || is_own(request, call) ||
        (count && call != vector_last(path) && is_own(request, call + 1)))
      path->items[count++] = location_reduce(call, PART_FUNCTION | PART_FILE | PART_LINE);
  path->count = count;
}

static void place_in_own_code(const Request *request, Finding *finding) {
  Locations *path = &finding->path;
  path_keep_own_code(request, path);
  if (finding->kind == FINDING_OF_HOLDER)
    return;
  const char *message = finding->place.label;
  finding->place = path->items[0];
  finding->place.label = message;
}

static int compare_findings(const void *left_item, const void *right_item) {
  const Finding *left = *(Finding *const *)left_item, *right = *(Finding *const *)right_item;
  int orders[] = {ORDER(right->amount, left->amount),
                  strcmp(left->place.file, right->place.file),
                  ORDER(left->place.line, right->place.line),
                  strcmp(left->place.function, right->place.function),
                  strcmp(left->format, right->format),
                  ORDER(left->key, right->key)};
  return first_order(orders, COUNT_OF(orders));
}

void findings_arrange(Results *results) {
  Findings found = results->findings;
  results->findings = (Findings){0};
  string_map_finish(&results->findings_by_key);
  FOR_EACH (finding, &found) {
    if ((*finding)->kind != FINDING_AT_SITE && (*finding)->path.count)
      place_in_own_code(results->request, *finding);
    results_add_finding(results, *finding);
    finding_free(*finding);
  }
  vector_finish(&found);
  vector_sort(&results->findings, compare_findings);
  size_t count = 0;
  FOR_EACH (finding, &results->findings)
    if ((*finding)->kind == FINDING_OF_HOLDER)
      vector_push(&results->holders, *finding);
    else
      results->findings.items[count++] = *finding;
  results->findings.count = count;
}
