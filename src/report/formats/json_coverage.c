#include "report/formats/json_coverage.h"

#include "report/formats/json_rows.h"

static void write_ratios(JsonWriter *json, const char *key, const Ratio ratios[RATIO_COUNT]) {
  json_open(json, key, '{');
  for (RatioKind kind = 0; kind < RATIO_COUNT; kind++) {
    json_open(json, ratio_name(kind), '{');
    json_write_count(json, "total", ratios[kind].found);
    json_write_count(json, "covered", ratios[kind].hit);
    json_write_real(json, "percent", ratio_percent(ratios[kind]));
    json_close(json, '}');
  }
  json_close(json, '}');
}

void json_write_coverage(JsonWriter *json, const Results *results) {
  Coverage coverage = coverage_build(results);
  write_ratios(json, "coverage", coverage.ratios);
  coverage_finish(&coverage);
}

// Each is a line, and then the count of each way.
static void write_branches(JsonWriter *json, const CoveredFile *file) {
  json_open(json, "branches", '[');
  FOR_EACH (line, &file->lines)
    FOR_EACH (branch, &line->branches) {
      json_open(json, NULL, '[');
      json_write_count(json, NULL, line->number);
      FOR_EACH (way, branch)
        json_write_count(json, NULL, way->count);
      json_close(json, ']');
    }
  json_close(json, ']');
}

void json_write_covered_files(JsonWriter *json, const Results *results, Names *names) {
  Coverage coverage = coverage_build(results);
  json_open(json, "files", '[');
  FOR_EACH (file, &coverage.files) {
    const SourceFile *source = pool_find(&results->sources, &file->path);
    json_open(json, NULL, '{');
    json_write_string(json, "file", file->path);
    json_write_boolean(json, "hasChanged", source && (source->has_changed || source->has_versions));
    write_ratios(json, "ratios", file->ratios);
    json_open(json, "functions", '[');
    FOR_EACH (function, &file->functions) {
      json_open(json, NULL, '{');
      json_write_place(json, &results->layout, names, function->place, NULL,
                       PART_FUNCTION | PART_FILE | PART_LINE);
      json_write_count(json, "calls", function->calls);
      json_close(json, '}');
    }
    json_close(json, ']');
    write_branches(json, file);
    json_close(json, '}');
  }
  json_close(json, ']');
  coverage_finish(&coverage);
}
