#include "report/formats/html_sources.h"

#include "report/passes/origins.h"
#include "report/passes/tables.h"
#include "support/diagnostic.h"

#include <sys/stat.h>

static void write_text(JsonWriter *json, const Request *request, const char *path,
                       SourceTroubles *troubles) {
  static const char *const excuses[] = {
      [SOURCE_MISSING] =
          "could not be read when the report was made. --source-map OLD=NEW says where it is now.",
      [SOURCE_REFUSED] =
          "is left out, since it is not plainly a source file. --embed PATH includes it."};
  Text contents = {0};
  SourceState state = source_read(request, path, &contents);
  json_write_string(json, state == SOURCE_READ ? "text" : "excuse",
                    state == SOURCE_READ ? text_string(&contents) : excuses[state]);
  struct stat status;
  if (state == SOURCE_READ && troubles->date && stat(path, &status) == 0 &&
      status.st_mtime > troubles->date && !troubles->later_count++)
    troubles->first_later = path;
  if (!file_is_foreign(path) && !troubles->counts[state]++)
    troubles->firsts[state] = path;
  text_finish(&contents);
}

typedef struct {
  const char *path;
  VECTOR(const Row *) lines;
} Source;

static Source *source_at(Pool *sources, const char *path) {
  return pool_get(sources, &path);
}

// A frame and a finding lead to their lines, though their files may have no weight.
static void add_files_of_calls(Pool *sources, const Results *results) {
  FOR_EACH (finding, &results->findings) {
    if ((*finding)->place.line)
      source_at(sources, (*finding)->place.file);
    FOR_EACH (call, &(*finding)->path)
      if (call->line && !location_is_foreign(call) && !file_is_foreign(call->file))
        source_at(sources, call->file);
  }
  FOR_EACH_IN_POOL (const Location, call, &results->profile.locations)
    if (call->kind == AT_CALL && call->line && !location_is_foreign(call) &&
        !file_is_foreign(call->file))
      source_at(sources, call->file);
}

// Each is its number, and then its value of each weight.
static void write_lines(JsonWriter *json, const Source *source, const Weights *weights) {
  json_open(json, "lines", '[');
  FOR_EACH (line, &source->lines) {
    json_open(json, NULL, '[');
    json_write_count(json, NULL, (*line)->place->line);
    FOR_EACH (weight, weights)
      json_write_count(json, NULL, metrics_sum(*weight, (*line)->values));
    json_close(json, ']');
  }
  json_close(json, ']');
}

void html_write_sources(JsonWriter *json, const Results *results, const Weights *weights,
                        SourceTroubles *troubles) {
  TableLayout wanted = {.parts = PART_FILE | PART_LINE};
  FOR_EACH (weight, weights)
    wanted.metrics |= *weight;
  FOR_EACH_IN_POOL (const Location, location, &results->profile.locations)
    wanted.is_of_samples |= location->kind == AT_SAMPLED_LINE;
  Table lines = table_build(results, wanted);
  Pool sources = {offsetof(Source, lines), .item_size = sizeof(Source)};
  FOR_EACH (row, &lines.set.rows) {
    Source *source = (*row)->place->line ? source_at(&sources, (*row)->place->file) : NULL;
    if (source)
      vector_push(&source->lines, *row);
  }
  add_files_of_calls(&sources, results);
  json_open(json, "sources", '[');
  FOR_EACH_IN_POOL (Source, source, &sources) {
    json_open(json, NULL, '{');
    json_write_string(json, "path", source->path);
    write_text(json, results->request, source->path, troubles);
    write_lines(json, source, weights);
    json_close(json, '}');
    vector_finish(&source->lines);
  }
  json_close(json, ']');
  pool_finish(&sources);
  table_finish(&lines);
}

static void warn_of_lack(const SourceTroubles *troubles, SourceState state, const char *problem,
                         const char *remedy) {
  size_t count = troubles->counts[state];
  if (count == 1)
    diagnose(SEVERITY_WARNING, "the page lacks %s, which %s\n%s", troubles->firsts[state], problem,
             remedy);
  else if (count)
    diagnose(SEVERITY_WARNING, "the page lacks %zu files, such as %s, which %s\n%s", count,
             troubles->firsts[state], problem, remedy);
}

void html_warn_of_sources(const SourceTroubles *troubles) {
  warn_of_lack(troubles, SOURCE_MISSING, "cannot be found",
               "If sources have moved, say where to with --source-map OLD=NEW.");
  warn_of_lack(troubles, SOURCE_REFUSED, "is not plainly a source file",
               "To include a file or a folder all the same, name it with --embed.");
  if (troubles->later_count)
    diagnose(SEVERITY_WARNING,
             "%s%s written after the run, so the page may have its numbers on the wrong lines",
             troubles->first_later, troubles->later_count > 1 ? " and others were" : " was");
}
