// One page with no outside references: page.html, with its style, scripts and data put in.
#include "report/formats/formats.h"

#include "embedded.h"
#include "report/formats/html_flame.h"
#include "report/formats/html_sources.h"
#include "report/formats/json_coverage.h"
#include "report/formats/json_rows.h"
#include "report/model/keys.h"
#include "report/passes/cautions.h"
#include "report/passes/curves.h"
#include "report/passes/growth.h"
#include "report/passes/overview.h"
#include "report/passes/summary.h"

// Each has a colour on the page.
enum { MOST_SERIES = 7 };

static void write_sentences(JsonWriter *json, const char *key, Strings sentences) {
  json_open(json, key, '[');
  FOR_EACH (sentence, &sentences)
    json_write_string(json, NULL, *sentence);
  json_close(json, ']');
  strings_finish(&sentences);
}

static void write_metrics(JsonWriter *json, const char *key, const Layout *layout,
                          MetricSet metrics, const uint64_t *wholes) {
  json_open(json, key, '[');
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (metrics >> i & 1) {
      json_open(json, NULL, '{');
      json_write_string(json, "key", layout->metrics.items[i].key);
      json_write_string(json, "heading", layout->metrics.items[i].heading);
      json_write_string(json, "type",
                        layout->metrics.items[i].is_time         ? "time"
                        : layout->metrics.items[i].is_percentage ? "percent"
                                                                 : "count");
      json_write_count(json, "whole", wholes[i]);
      json_close(json, '}');
    }
  json_close(json, ']');
}

// The heaviest rows, with the weight that each unit has in them; and last, its weight in all
// others.
static void write_chart(JsonWriter *json, Names *names, const Table *table) {
  size_t count = table->set.rows.count < MOST_SERIES ? table->set.rows.count : MOST_SERIES;
  uint64_t (*weights)[MOST_SERIES + 1] = allocate(table->units.count, sizeof *weights);
  for (size_t i = 0; i < table->set.rows.count; i++) {
    size_t unit = 0;
    FOR_EACH (share, table->set.rows.items[i]->shares) {
      while (table->units.items[unit] != share->owner)
        unit++;
      weights[unit][i < count ? i : count] += share->weight;
    }
  }
  json_open(json, "chart", '{');
  json_write_string(json, "unit", division_name(table->units.items[0]->kind));
  json_open(json, "series", '[');
  for (size_t i = 0; i < count; i++)
    json_write_string(json, NULL, names_function(names, table->set.rows.items[i]->place));
  json_close(json, ']');
  json_open(json, "bars", '[');
  for (size_t unit = 0; unit < table->units.count; unit++) {
    char *label = owner_title(table->units.items[unit]);
    json_open(json, NULL, '[');
    json_write_string(json, NULL, label);
    for (size_t i = 0; i <= count; i++)
      json_write_count(json, NULL, weights[unit][i]);
    json_close(json, ']');
    free(label);
  }
  json_close(json, ']');
  json_close(json, '}');
  free(weights);
}

static void write_keys(JsonWriter *json, const Layout *layout) {
  json_open(json, "keys", '[');
  FOR_EACH (key, &layout->keys) {
    json_open(json, NULL, '{');
    json_write_string(json, "key", key->name);
    json_write_boolean(json, "isNumeric", key_is_numeric(key));
    json_close(json, '}');
  }
  json_close(json, ']');
}

// The first table that can be charted goes to `charted`.
static void write_tables_of(JsonWriter *json, const Results *results, Names *names,
                            Table *charted) {
  TablePlans plans = tables_plan(results);
  FOR_EACH (plan, &plans) {
    Table table = table_build_planned(results, plan);
    json_open(json, NULL, '{');
    json_write_string(json, "title", plan->title);
    json_write_string(json, "owner",
                      table.parts & PART_OWNER ? division_name(results->request->division) : NULL);
    json_write_string(json, "label",
                      table.parts & PART_CALLERS ? "callers"
                      : table.parts & PART_LABEL && !results->layout.keys.count
                          ? results->layout.label
                          : NULL);
    write_keys(json, &results->layout);
    write_metrics(json, "weight", &results->layout, table.weight, results->wholes);
    write_metrics(json, "metrics", &results->layout, table.metrics, results->wholes);
    json_write_count(json, "restCount", table.set.rows.count - table_shown_count(results, &table));
    json_write_table(json, "rows", results, names, &table);
    json_close(json, '}');
    if (!charted->units.count && table.units.count && table.parts & PART_FUNCTION)
      *charted = table;
    else
      table_finish(&table);
  }
  table_plans_finish(&plans);
}

static void write_tables(JsonWriter *json, const Results *results, Names *names) {
  Table charted = {0};
  json_open(json, "tables", '[');
  write_tables_of(json, results, names, &charted);
  FOR_EACH (table, &results->own_tables)
    write_tables_of(json, *table, names, &charted);
  json_close(json, ']');
  if (charted.units.count)
    write_chart(json, names, &charted);
  table_finish(&charted);
}

static void write_growth(JsonWriter *json, const Results *results, Names *names) {
  Growth growth = growth_build(results);
  if (growth.count) {
    json_open(json, "growth", '{');
    json_write_string(json, "name", results->layout.level_name);
    json_write_boolean(json, "isOneOfSeveral", results->recordings.count > 1);
    json_write_counts(json, "nanoseconds", growth.nanoseconds, growth.count);
    json_write_counts(json, "totals", growth.totals, growth.count);
    json_open(json, "series", '[');
    for (size_t i = 0; i < growth.series.count && i < MOST_SERIES; i++) {
      json_open(json, NULL, '{');
      json_write_place(json, &results->layout, names, growth.series.items[i].place, NULL,
                       PART_FUNCTION | PART_FILE | PART_LINE | PART_CALLERS);
      json_write_counts(json, "values", growth.series.items[i].values, growth.count);
      json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
  }
  growth_finish(&growth);
}

// The layout's own comes first, and then each other column that adds up.
static Weights list_weights(const Results *results) {
  const Layout *layout = &results->layout;
  Weights weights = {{layout->weight}, 1};
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (!results_are_of_coverage(results) && !layout->has_experiments &&
        layout->weight != 1U << i && results->wholes[i] && !metric->merging &&
        !metric->derivation && !metric->is_inclusive &&
        !(layout->has_call_sites && i == TIMED_COLUMNS))
      weights.items[weights.count++] = 1U << i;
  }
  return weights;
}

static void append_base64(Text *text, const Text *bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes->length; at += 3) {
    size_t count = bytes->length - at < 3 ? bytes->length - at : 3;
    uint32_t bits = 0;
    for (size_t i = 0; i < count; i++)
      bits |= (uint32_t)(unsigned char)bytes->data[at + i] << (16 - 8 * i);
    for (size_t i = 0; i < 4; i++)
      text_append_byte(text, (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '='));
  }
}

// In Perfetto's format. It is empty if it would make the page too large to share.
static void write_timeline(JsonWriter *json, Results *results) {
  enum { MOST_EVENTS_ON_PAGE = 200000 };
  Text encoded = {0};
  if (results->events.count <= MOST_EVENTS_ON_PAGE) {
    Sink sink = sink_in_memory();
    report_write_perfetto(&sink, &(Report){&results, 1, .request = results->request});
    append_base64(&encoded, &sink.text);
    text_finish(&sink.text);
  }
  json_write_string(json, "timeline", text_string(&encoded));
  text_finish(&encoded);
}

static void write_results(JsonWriter *json, Results *results, SourceTroubles *troubles) {
  Weights weights = list_weights(results);
  StringMap strings = {0};
  Names names = names_of(results, &strings);
  names.are_for_page = true;
  Strings cautions = cautions_list(results);
  Curves curves = results->layout.has_experiments ? curves_build(results) : (Curves){0};
  if (results->layout.has_experiments && curves_caution(&curves))
    strings_add(&cautions, curves_caution(&curves));
  json_open(json, NULL, '{');
  json_write_string(json, "tool", results->tool);
  json_write_count(json, "processes", results->process_count);
  json_write_string(json, "program", results->mixes_builds ? NULL : results->program);
  json_write_boolean(json, "isCompared", results->base);
  json_write_boolean(json, "hasFullNames", names.are_full);
  json_write_boolean(json, "hasPaths", results->layout.kind != RECORDS_BY_SITE);
  json_write_boolean(json, "hasUnrunLines", results_are_of_coverage(results));
  json_write_string(json, "root", names.root);
  write_sentences(json, "facts", summary_facts(results));
  write_sentences(json, "cautions", cautions);
  json_open(json, "weights", '[');
  FOR_EACH (weight, &weights)
    write_metrics(json, NULL, &results->layout, *weight, results->wholes);
  json_close(json, ']');
  json_write_lists(json, results, &names);
  curves_write(json, &curves);
  write_tables(json, results, &names);
  if (results_are_of_coverage(results))
    json_write_covered_files(json, results, &names);
  html_write_flame(json, results, &weights);
  write_growth(json, results, &names);
  html_write_sources(json, results, &weights, troubles);
  if (results->layout.kind == RECORDS_IN_TIME)
    write_timeline(json, results);
  json_close(json, '}');
  curves_finish(&curves);
  names_finish(&names);
  string_map_finish(&strings);
}

static void write_origin(JsonWriter *json, const char *key, const Report *report) {
  json_open(json, key, '{');
  json_write_string(json, "name", report->name);
  json_write_string(json, "command", report->command);
  json_write_integer(json, "date", report->date);
  json_close(json, '}');
}

static void append_data(Text *text, const Report *report) {
  Text json = {0};
  JsonWriter writer = {.out = &json, .flat_depth = 3, .quotes_large_counts = true};
  SourceTroubles troubles = {.date = report->date};
  json_open(&writer, NULL, '{');
  write_origin(&writer, "origin", report);
  if (report->base)
    write_origin(&writer, "base", report->base);
  Overview overview = overview_build(report);
  overview_write(&writer, &overview);
  overview_finish(&overview);
  json_open(&writer, "reports", '[');
  FOR_EACH (results, report)
    write_results(&writer, *results, &troubles);
  json_close(&writer, ']');
  html_warn_of_sources(&troubles);
  Strings warnings = {0};
  if (report->warnings)
    strings_add_all(&warnings, report->warnings);
  write_sentences(&writer, "warnings", warnings);
  json_close(&writer, '}');

  // No name can then end the script element, or start a comment in it.
  for (const char *cursor = json.data; *cursor; cursor++)
    if (*cursor == '<')
      text_append(text, "\\u003c");
    else
      text_append_byte(text, *cursor);
  text_finish(&json);
}

// Copies the page up to `marker`, and returns what follows that.
static const char *copy_until(Text *text, const char *page, const char *marker) {
  const char *found = strstr(page, marker);
  text_append_bytes(text, page, (size_t)(found - page));
  return found + strlen(marker);
}

void report_write_html(Sink *sink, const Report *report) {
  const char *const scripts[] = {embedded_common_js,   embedded_view_js,      embedded_source_js,
                                 embedded_flame_js,    embedded_relatives_js, embedded_tables_js,
                                 embedded_findings_js, embedded_coverage_js,  embedded_charts_js,
                                 embedded_traffic_js,  embedded_overview_js,  embedded_page_js};
  Text *text = &sink->text;
  const char *page = copy_until(text, embedded_page_html, "@STYLE@");
  text_append(text, embedded_page_css);
  page = copy_until(text, page, "@DATA@");
  append_data(text, report);
  page = copy_until(text, page, "@SCRIPT@");
  FOR_EACH_IN_ARRAY (script, scripts)
    text_append(text, *script);
  text_append(text, page);
}
