#include "report/passes/findings.h"

#include "report/passes/origins.h"

static void place_in_own_code(const Request *request, Finding *finding) {
  Locations *path = &finding->path;
  size_t first = 0;
  while (first < path->count &&
         !request_owns(request, path->items[first].file, !location_is_foreign(&path->items[first])))
    first++;
  first = first < path->count ? first : 0;
  for (size_t i = first; i < path->count; i++)
    path->items[i - first] =
        location_reduce(&path->items[i], PART_FUNCTION | PART_FILE | PART_LINE);
  path->count -= first;
  const char *message = finding->place.label;
  finding->place = path->items[0];
  finding->place.label = message;
}

static int compare_findings(const void *left_item, const void *right_item) {
  const Finding *left = *(Finding *const *)left_item, *right = *(Finding *const *)right_item;
  int orders[] = {ORDER(right->bytes, left->bytes), strcmp(left->place.file, right->place.file),
                  ORDER(left->place.line, right->place.line),
                  strcmp(left->place.function, right->place.function),
                  strcmp(left->format, right->format)};
  return first_order(orders, COUNT_OF(orders));
}

void findings_arrange(Results *results) {
  __typeof__(results->findings) found = results->findings;
  results->findings = (__typeof__(found)){0};
  string_map_finish(&results->findings_by_key);
  FOR_EACH (finding, &found) {
    if ((*finding)->is_of_blocks && (*finding)->path.count)
      place_in_own_code(results->request, *finding);
    results_add_finding(results, *finding);
    finding_free(*finding);
  }
  vector_finish(&found);
  vector_sort(&results->findings, compare_findings);
}
