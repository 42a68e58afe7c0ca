#include "report/model/results.h"

#include <ctype.h>
#include <inttypes.h>

static Results *results_create(const Request *request, const char *tool, const Layout *layout) {
  Results *results = allocate(1, sizeof *results);
  results->tool = string_copy(tool);
  results->request = request;
  results->layout = *layout;
  results->mappings = (Pool){sizeof(Mapping), .item_size = sizeof(Mapping)};
  results->sources = (Pool){sizeof(const char *), .item_size = sizeof(SourceFile)};
  results->builds = (Pool){sizeof(uint64_t), .item_size = sizeof(ResultsOfBuild)};
  results->traffic = traffic_create();
  results->pending = results->profile = profile_create(&results->layout, layout->metrics.count);
  results->shares = profile_create(&results->layout, 1);
  // Coverage and experiments are not broken down by thread.
  results->lacks_shares = layout_is_of_coverage(layout) || layout->has_experiments;
  FOR_EACH (table, &layout->own_tables) {
    vector_push(&results->own_tables, results_create(request, table->tables.items[0].name, table));
    (*vector_last(&results->own_tables))->lacks_shares = true;
  }
  vector_finish(&results->layout.own_tables);
  return results;
}

// A tool that was edited between two runs may have other columns, and then gets a second section.
// So do times that another tool has slowed.
Results *report_section(Report *report, const char *tool, Layout *layout, bool is_slowed) {
  FOR_EACH (section, report)
    if (string_equals((*section)->tool, tool) && layouts_agree(&(*section)->layout, layout) &&
        (*section)->totals.is_slowed == is_slowed) {
      layout_finish(layout);
      return *section;
    }
  Results *results = results_create(report->request, tool, layout);
  results->totals.is_slowed = is_slowed;
  vector_push(report, results);
  for (Results **at = vector_last(report); at != report->items && strcmp(at[-1]->tool, tool) > 0;
       at--) {
    *at = at[-1];
    at[-1] = results;
  }
  return results;
}

bool texts_add(Texts *texts, const char *text) {
  FOR_EACH (known, texts)
    if (*known == text)
      return false;
  vector_push(texts, text);
  return true;
}

bool report_wants(Report *report, const char *tool) {
  bool is_wanted = request_has_tool(report->request, tool);
  report->lacks_tool |= !is_wanted;
  return is_wanted;
}

const char *results_intern(Results *results, const char *text) {
  return *text ? string_map_intern(&results->strings, text) : no_text;
}

const char *results_intern_path(Results *results, const char *path) {
  // Rust's code that has no source, such as the C `main`, is filed under its unit of compilation.
  const char *unit = strchr(path, '/') ? NULL : strstr(path, "-cgu.");
  if (unit && isdigit((unsigned char)unit[strlen("-cgu.")]))
    return no_text;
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

unsigned results_add_metric(Results *results, const char *key) {
  unsigned position = layout_add_extra(&results->layout, key);
  profile_widen(&results->pending);
  profile_widen(&results->profile);
  FOR_EACH (batch, &results->runs.batches)
    profile_widen(batch);
  return position;
}

static void append_place(Text *key, const Location *place) {
  text_printf(key, "%p %p %u %p %x ", (const void *)place->function, (const void *)place->file,
              place->line, (const void *)place->mapping, place->address);
}

static Locations copy_path(const Locations *path) {
  Locations copy = {0};
  FOR_EACH (call, path)
    vector_push(&copy, *call);
  return copy;
}

// Messages may hold values, so findings are the same if their places and formats are.
void results_add_finding(Results *results, const Finding *finding) {
  Text key = {0};
  append_place(&key, &finding->place);
  FOR_EACH (call, &finding->path)
    if (finding->kind != FINDING_AT_SITE)
      append_place(&key, call);
  text_printf(&key, "%" PRIu64 " %s", finding->key, finding->format);
  Finding *sum = string_map_get(&results->findings_by_key, key.data);
  if (!sum) {
    sum = allocate(1, sizeof *sum);
    *sum = (Finding){finding->place, finding->format, .path = copy_path(&finding->path),
                     finding->kind, .key = finding->key};
    FOR_EACH (note, &finding->notes)
      vector_push(&sum->notes, (Mention){note->place, copy_path(&note->path)});
    string_map_put(&results->findings_by_key, key.data, sum);
    vector_push(&results->findings, sum);
  }
  sum->count += finding->count;
  sum->amount += finding->amount;
  text_finish(&key);
}

void mentions_finish(Mentions *mentions) {
  FOR_EACH (mention, mentions)
    vector_finish(&mention->path);
  vector_finish(mentions);
}

void results_add_own_row(Results *results, OwnRow *row) {
  Text key = {0};
  text_append(&key, row->table->tool);
  FOR_EACH (mention, &row->keys) {
    text_printf(&key, "\n%p ", (const void *)mention->place.label);
    append_place(&key, &mention->place);
    FOR_EACH (call, &mention->path)
      append_place(&key, call);
  }
  OwnRow *sum = string_map_get(&results->own_rows_by_key, key.data);
  if (sum) {
    for (size_t i = 0; i < MOST_OWN_COLUMNS; i++)
      sum->values[i] += row->values[i];
    mentions_finish(&row->keys);
  } else {
    sum = memcpy(allocate(1, sizeof *sum), row, sizeof *sum);
    string_map_put(&results->own_rows_by_key, key.data, sum);
    vector_push(&results->own_rows, sum);
  }
  text_finish(&key);
}

void results_drop_own_rows(Results *results) {
  FOR_EACH (row, &results->own_rows) {
    mentions_finish(&(*row)->keys);
    free(*row);
  }
  vector_finish(&results->own_rows);
  string_map_finish(&results->own_rows_by_key);
}

void finding_free(Finding *finding) {
  mentions_finish(&finding->notes);
  vector_finish(&finding->path);
  free(finding);
}

static void results_free(Results *results) {
  results_drop_own_rows(results);
  FOR_EACH (table, &results->own_tables)
    results_free(*table);
  vector_finish(&results->own_tables);
  FOR_EACH (finding, &results->findings)
    finding_free(*finding);
  FOR_EACH (holder, &results->holders)
    finding_free(*holder);
  vector_finish(&results->holders);
  pool_finish(&results->traffic);
  FOR_EACH (recording, &results->recordings)
    free(*recording);
  vector_finish(&results->recordings);
  map_finish(&results->best_recordings);
  vector_finish(&results->findings);
  string_map_finish(&results->findings_by_key);
  Profile *profiles[] = {&results->pending, &results->profile, &results->shares};
  FOR_EACH_IN_ARRAY (profile, profiles)
    profile_finish(*profile);
  pool_finish(&results->mappings);
  pool_finish(&results->sources);
  pool_finish(&results->builds);
  Texts *lists[] = {&results->earlier_filters,    &results->cautions,       &results->listings,
                    &results->unknown_patched,    &results->misfit_patched, &results->lost_objects,
                    &results->files_without_lines};
  FOR_EACH_IN_ARRAY (list, lists)
    vector_finish(*list);
  runs_finish(&results->runs);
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
  free(report->name);
  free(report->command);
  strings_finish(&report->damaged);
  vector_finish(report);
}

Process *results_adopt_process(Results *results, const Process *other) {
  return owners_process(&results->owners, other->identity,
                        (Process){.pid = other->pid,
                                  .rank = other->rank,
                                  .program = results_intern(results, other->program),
                                  .host = results_intern(results, other->host)});
}
