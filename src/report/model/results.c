#include "report/model/results.h"

// A tool that was edited between two runs may have other columns, and then gets a second section.
Results *report_section(Report *report, const char *tool, Layout *layout) {
  FOR_EACH (section, report)
    if (string_equals((*section)->tool, tool) && layouts_agree(&(*section)->layout, layout)) {
      layout_finish(layout);
      return *section;
    }
  Results *results = allocate(1, sizeof *results);
  results->tool = string_copy(tool);
  results->request = report->request;
  results->layout = *layout;
  results->root.key = key_reduce((Key){0}, 0);
  // That a line ran is nobody's load.
  results->lacks_shares = layout_line_metric(layout) >= 0 || layout->has_experiments;
  vector_push(report, results);
  for (Results **at = vector_last(report); at != report->items && strcmp(at[-1]->tool, tool) > 0;
       at--) {
    *at = at[-1];
    at[-1] = results;
  }
  return results;
}

const char *results_intern(Results *results, const char *text) {
  return *text ? string_map_intern(&results->strings, text) : no_text;
}

const char *results_intern_path(Results *results, const char *path) {
  FOR_EACH (move, &results->request->moves) {
    size_t length = strcspn(*move, "=");
    length -= length && (*move)[length - 1] == '/';
    if (strncmp(path, *move, length) != 0 || (path[length] && path[length] != '/') || !*path)
      continue;
    const char *folder = strchr(*move, '=') + 1;
    char *moved = string_format("%s%s", folder,
                                path + length + (path[length] && string_ends_with(folder, "/")));
    const char *kept = results_intern(results, moved);
    free(moved);
    return kept;
  }
  return results_intern(results, path);
}

const Owner *results_owner(const Results *results, const Owner *thread) {
  Division division = results->request->division;
  return division == UNDIVIDED || division == BY_KERNEL ? NULL : owner_widen(thread, division);
}

// Threads are compared only if they are asked for, or all of one process.
void results_add_share(Results *results, Records *records, Key place, const Owner *thread,
                       uint64_t weight) {
  enum { MOST_SHARES = 1 << 22 };
  if (!weight || results->lacks_shares)
    return;
  bool needs_thread = results->request->division == BY_THREAD || !thread->process->number;
  const Owner *owner = needs_thread ? thread : thread->process->as_process;
  place.owner = NULL;
  Row *row = row_set_get(&records->shared, NULL, place);
  if (row->shares.count && vector_last(&row->shares)->owner == owner) {
    vector_last(&row->shares)->weight += weight;
    return;
  }
  vector_push(&row->shares, (Share){owner, weight});
  if (++results->share_count < MOST_SHARES)
    return;
  diagnose(SEVERITY_WARNING,
           "the results of %s are too many to give the least and the most of each row\n"
           "Report on fewer of them.",
           results->tool);
  results->lacks_shares = true;
}

static void results_free(Results *results) {
  FOR_EACH (finding, &results->findings) {
    vector_finish(&(*finding)->path);
    free(*finding);
  }
  vector_finish(&results->findings);
  string_map_finish(&results->findings_by_key);
  RowSet *sets[] = {&results->records.set, &results->records.shared, &results->sampled_lines.set,
                    &results->sampled_lines.shared};
  FOR_EACH_IN_ARRAY (set, sets)
    row_set_finish(*set);
  vector_finish(&results->root.children);
  vector_finish(&results->samples);
  map_finish(&results->lost_objects);
  spool_finish(&results->events);
  owners_finish(&results->owners);
  string_map_finish(&results->strings);
  layout_finish(&results->layout);
  free(results->tool);
  free(results);
}

void report_finish(Report *report) {
  FOR_EACH (results, report)
    results_free(*results);
  vector_finish(report);
}
