// One page with no outside references: page.html, with its style, scripts and data put in.
#include "report/formats/formats.h"

#include "embedded.h"
#include "report/formats/json_coverage.h"
#include "report/formats/json_rows.h"
#include "report/passes/curves.h"
#include "report/passes/growth.h"
#include "report/passes/sources.h"
#include "report/passes/summary.h"
#include "report/passes/tree.h"

// Each has a colour on the page.
enum { MOST_SERIES = 7 };

typedef struct {
  JsonWriter json;
  // Of the files that the page lacks, how many and the first; by their SourceState.
  struct {
    size_t count;
    const char *first;
  } lacking[SOURCE_REFUSED + 1];
} Data;

static void write_sentences(JsonWriter *json, const char *key, Strings sentences) {
  json_open(json, key, '[');
  FOR_EACH (sentence, &sentences)
    json_write_string(json, NULL, *sentence);
  json_close(json, ']');
  strings_finish(&sentences);
}

// `wholes` may be null.
static void write_metrics(JsonWriter *json, const char *key, const Layout *layout,
                          MetricSet metrics, const uint64_t *wholes) {
  json_open(json, key, '[');
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (metrics >> i & 1) {
      json_open(json, NULL, '{');
      json_write_string(json, "key", layout->metrics.items[i].key);
      json_write_string(json, "heading", layout->metrics.items[i].heading);
      json_write_string(json, "type", layout->metrics.items[i].is_time ? "time" : "count");
      if (wholes)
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
    char *label = owner_label(table->units.items[unit]);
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

static void write_tables(JsonWriter *json, const Results *results, Names *names) {
  TablePlans plans = tables_plan(results);
  Table charted = {0};
  json_open(json, "tables", '[');
  FOR_EACH (plan, &plans) {
    Table table = table_build_planned(results, plan);
    json_open(json, NULL, '{');
    json_write_string(json, "title", plan->title);
    json_write_string(json, "owner",
                      table.parts & PART_OWNER ? division_name(results->request->division) : NULL);
    json_write_string(json, "label",
                      table.parts & PART_CALLERS ? "callers"
                      : table.parts & PART_LABEL ? results->layout.label
                                                 : NULL);
    write_metrics(json, "weight", &results->layout, table.weight, results->wholes);
    write_metrics(json, "metrics", &results->layout, table.metrics, NULL);
    json_write_table(json, "rows", results, names, &table);
    json_close(json, '}');
    if (!charted.units.count && table.units.count && table.parts & PART_FUNCTION)
      charted = table;
    else
      table_finish(&table);
  }
  json_close(json, ']');
  if (charted.units.count)
    write_chart(json, names, &charted);
  table_finish(&charted);
  table_plans_finish(&plans);
}

typedef struct {
  JsonWriter *json;
  Tree tree;
  // Many nodes have one name. These are [shown, full], and from the full ones to their positions
  // plus 1.
  Strings labels;
  StringMap positions;
} FlameWriter;

static uint64_t label_position(FlameWriter *writer, const Node *node) {
  char *full = tree_label(&writer->tree, node, true);
  if (!string_map_get(&writer->positions, full)) {
    vector_push(&writer->labels, tree_label(&writer->tree, node, false));
    strings_add(&writer->labels, full);
    string_map_put(&writer->positions, full, map_number(writer->labels.count / 2));
  }
  uint64_t position = (uintptr_t)string_map_get(&writer->positions, full) - 1;
  free(full);
  return position;
}

// In pre-order, four numbers for each: its label, its depth, its own weight, and that of its base.
static void write_nodes(FlameWriter *writer, const Node *parent, unsigned depth) {
  FOR_EACH (node, &parent->children) {
    if (!(*node)->total[0] && !(*node)->total[1])
      continue;
    const uint64_t numbers[] = {label_position(writer, *node), depth, (*node)->own[0],
                                (*node)->own[1]};
    FOR_EACH_IN_ARRAY (number, numbers)
      json_write_count(writer->json, NULL, *number);
    write_nodes(writer, *node, depth + 1);
  }
}

static void write_flame(JsonWriter *json, const Results *results, MetricSet weight) {
  FlameWriter writer = {.json = json};
  tree_init_by(&writer.tree, results, TREE_OF_FUNCTIONS, weight);
  json_open(json, NULL, '{');
  write_metrics(json, "weight", &results->layout, weight, results->wholes);
  json_open(json, "nodes", '[');
  if (!results->layout.has_experiments && !results_are_of_coverage(results))
    write_nodes(&writer, writer.tree.root, 1);
  json_close(json, ']');
  write_sentences(json, "labels", writer.labels);
  json_close(json, '}');
  string_map_finish(&writer.positions);
  tree_finish(&writer.tree);
}

// The weight's comes first. A tool with a level has one for each of its other columns too.
static void write_flames(JsonWriter *json, const Results *results) {
  const Layout *layout = &results->layout;
  json_open(json, "flames", '[');
  write_flame(json, results, layout->weight);
  for (unsigned i = 0; layout->level && i < layout->metrics.count; i++)
    if (layout->weight != 1U << i && results->wholes[i] && !layout->metrics.items[i].merging)
      write_flame(json, results, 1U << i);
  json_close(json, ']');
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

static void write_source_text(Data *data, const Request *request, const char *path) {
  static const char *const excuses[] = {
      [SOURCE_MISSING] =
          "could not be read when the report was made. --source-map OLD=NEW says where it is now.",
      [SOURCE_REFUSED] =
          "is left out, since it is not plainly a source file. --embed PATH includes it."};
  Text contents = {0};
  SourceState state = source_read(request, path, &contents);
  json_write_string(&data->json, state == SOURCE_READ ? "text" : "excuse",
                    state == SOURCE_READ ? text_string(&contents) : excuses[state]);
  if (!data->lacking[state].count++)
    data->lacking[state].first = path;
  text_finish(&contents);
}

typedef struct {
  const char *path;
  VECTOR(const Row *) lines;
} Source;

static Source *source_at(Pool *sources, const char *path) {
  return pool_get(sources, &path);
}

// Each file has its text, and [line, weight] for the lines that have counts, heaviest first.
static void write_sources(Data *data, const Results *results) {
  JsonWriter *json = &data->json;
  bool is_sampled = false;
  FOR_EACH_IN_POOL (const Location, location, &results->profile.locations)
    is_sampled |= location->kind == AT_SAMPLED_LINE;
  Table lines = table_build(results, (TableLayout){.parts = PART_FILE | PART_LINE,
                                                   .metrics = results->layout.weight,
                                                   .is_of_samples = is_sampled});
  Pool sources = {offsetof(Source, lines), .item_size = sizeof(Source)};
  FOR_EACH (row, &lines.set.rows) {
    Source *source = (*row)->place->line ? source_at(&sources, (*row)->place->file) : NULL;
    if (source)
      vector_push(&source->lines, *row);
  }
  FOR_EACH (finding, &results->findings)
    if ((*finding)->place.line)
      source_at(&sources, (*finding)->place.file);
  json_open(json, "sources", '[');
  FOR_EACH_IN_POOL (Source, source, &sources) {
    json_open(json, NULL, '{');
    json_write_string(json, "path", source->path);
    write_source_text(data, results->request, source->path);
    json_open(json, "weights", '[');
    FOR_EACH (line, &source->lines) {
      json_open(json, NULL, '[');
      json_write_count(json, NULL, (*line)->place->line);
      json_write_count(json, NULL, row_weight(&results->layout, *line));
      json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
    vector_finish(&source->lines);
  }
  json_close(json, ']');
  pool_finish(&sources);
  table_finish(&lines);
}

static void write_results(Data *data, const Results *results) {
  JsonWriter *json = &data->json;
  StringMap strings = {0};
  Names names = names_of(results, &strings);
  names.are_for_page = true;
  Strings cautions = summary_cautions(results);
  Curves curves = results->layout.has_experiments ? curves_build(results) : (Curves){0};
  if (results->layout.has_experiments && curves_caution(&curves))
    strings_add(&cautions, curves_caution(&curves));
  json_open(json, NULL, '{');
  json_write_string(json, "tool", results->tool);
  json_write_count(json, "processes", results->process_count);
  json_write_boolean(json, "isCompared", results->base);
  json_write_boolean(json, "hasFullNames", names.are_full);
  json_write_boolean(json, "hasPaths", results->layout.kind != RECORDS_BY_SITE);
  json_write_boolean(json, "hasUnrunLines", results_are_of_coverage(results));
  json_write_string(json, "root", names.root);
  write_sentences(json, "facts", summary_facts(results));
  write_sentences(json, "cautions", cautions);
  write_metrics(json, "weight", &results->layout, results->layout.weight, NULL);
  json_write_findings(json, results, &names);
  curves_write(json, &curves);
  write_tables(json, results, &names);
  if (results_are_of_coverage(results))
    json_write_covered_files(json, results, &names);
  write_flames(json, results);
  write_growth(json, results, &names);
  write_sources(data, results);
  json_close(json, '}');
  curves_finish(&curves);
  names_finish(&names);
  string_map_finish(&strings);
}

static void warn_of_lack(const Data *data, SourceState state, const char *problem,
                         const char *remedy) {
  size_t count = data->lacking[state].count;
  if (count == 1)
    diagnose(SEVERITY_WARNING, "the page lacks %s, which %s\n%s", data->lacking[state].first,
             problem, remedy);
  else if (count)
    diagnose(SEVERITY_WARNING, "the page lacks %zu files, such as %s, which %s\n%s", count,
             data->lacking[state].first, problem, remedy);
}

static void append_data(Text *text, const Report *report) {
  Text json = {0};
  Data data = {.json = {.out = &json, .flat_depth = 2, .quotes_large_counts = true}};
  json_open(&data.json, NULL, '[');
  FOR_EACH (results, report)
    write_results(&data, *results);
  json_close(&data.json, ']');
  warn_of_lack(&data, SOURCE_MISSING, "cannot be found",
               "If sources have moved, say where to with --source-map OLD=NEW.");
  warn_of_lack(&data, SOURCE_REFUSED, "is not plainly a source file",
               "To include a file or a folder all the same, name it with --embed.");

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
  const char *const scripts[] = {embedded_common_js, embedded_source_js,   embedded_flame_js,
                                 embedded_tables_js, embedded_coverage_js, embedded_charts_js,
                                 embedded_page_js};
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
