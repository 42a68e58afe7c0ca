#include "link/shape.h"

#include "support/json_writer.h"

// The kit fills these columns from a timeline's events.
static const char *const timeline_columns[TIMED_COLUMNS] = {"calls", "inclusive_ns", "self_ns"};

static const char *column_key(const Declarations *tool, size_t column) {
  return tool->services & USES_TIMELINE ? timeline_columns[column] : tool->columns.items[column];
}

static size_t column_count(const Declarations *tool) {
  return tool->services & USES_TIMELINE ? TIMED_COLUMNS : tool->columns.count;
}

static const char *declared_unit(const Declarations *tool, const char *key) {
  FOR_EACH (unit, &tool->units)
    if (string_equals(unit->name, key))
      return unit->string;
  return NULL;
}

static const char *unit_of(const Declarations *tool, size_t column) {
  if (tool->services & MEASURES_TIME && (column == INCLUSIVE_COLUMN || column == SELF_COLUMN))
    return "ns";
  return declared_unit(tool, column_key(tool, column));
}

// "least" or "most", or null for a sum.
static const char *merging_of(const Declarations *tool, size_t column) {
  FOR_EACH (merging, &tool->mergings)
    if (string_equals(merging->name, column_key(tool, column)))
      return merging->string;
  return NULL;
}

static void write_mean(JsonWriter *json, const Declared *mean) {
  Strings columns = strings_split(mean->string, " ");
  json_open(json, NULL, '{');
  json_write_string(json, "key", mean->name);
  json_write_string(json, "mean_of", columns.items[0]);
  json_write_string(json, "over", columns.items[1]);
  if (columns.count > 2)
    json_write_boolean(json, "percent", true);
  json_close(json, '}');
  strings_finish(&columns);
}

static void write_means(JsonWriter *json, const Declarations *tool, const Strings *columns) {
  FOR_EACH (mean, &tool->means)
    if (has_columns(columns, mean->string))
      write_mean(json, mean);
}

static void write_derived_column(JsonWriter *json, const char *key, const char *rule,
                                 const char *source) {
  json_open(json, NULL, '{');
  json_write_string(json, "key", key);
  json_write_string(json, rule, source);
  json_close(json, '}');
}

static void write_part_in_level(JsonWriter *json, const Declarations *tool, const char *key) {
  if (tool->level && string_equals(key, tool->level))
    json_write_string(json, "level", tool->level_name);
  if (tool->peak && string_equals(key, tool->peak))
    json_write_boolean(json, "peak", true);
  if (tool->lost && string_equals(key, tool->lost))
    json_write_boolean(json, "lost", true);
}

static void write_columns(JsonWriter *json, const Declarations *tool) {
  json_open(json, "columns", '[');
  for (size_t i = 0; i < column_count(tool); i++) {
    json_open(json, NULL, '{');
    json_write_string(json, "key", column_key(tool, i));
    if (unit_of(tool, i))
      json_write_string(json, "unit", unit_of(tool, i));
    if (tool->services & MEASURES_TIME && i == INCLUSIVE_COLUMN)
      json_write_boolean(json, "inclusive", true);
    if (tool->services & SAMPLES_STACK && i != INCLUSIVE_COLUMN && i != SELF_COLUMN)
      json_write_boolean(json, "sparse", true);
    if (tool->coverage || merging_of(tool, i) || tool->services & SAMPLES_STACK)
      json_write_boolean(json, "optional", true);
    if (merging_of(tool, i))
      json_write_string(json, "merge", merging_of(tool, i));
    write_part_in_level(json, tool, column_key(tool, i));
    json_close(json, '}');
  }
  write_means(json, tool, &tool->columns);
  if (tool->coverage) {
    write_derived_column(json, "lines", "counts_present", tool->coverage);
    write_derived_column(json, "lines_run", "counts_nonzero", tool->coverage);
    write_derived_column(json, "branches", "counts_ways", "all");
    write_derived_column(json, "branches_taken", "counts_ways", "taken");
  }
  json_close(json, ']');
}

static void write_words(JsonWriter *json, const char *key, const char *list) {
  Strings words = strings_split(list, " ");
  json_open(json, key, '[');
  FOR_EACH (word, &words)
    json_write_string(json, NULL, *word);
  json_close(json, ']');
  strings_finish(&words);
}

// With no `columns`, it has all of them.
static void write_table(JsonWriter *json, const char *name, const char *by, const char *columns) {
  json_open(json, NULL, '{');
  json_write_string(json, "name", name);
  write_words(json, "by", by);
  if (columns)
    write_words(json, "columns", columns);
  json_close(json, '}');
}

static void write_sampled_lines(JsonWriter *json, const char *columns) {
  json_open(json, NULL, '{');
  json_write_string(json, "name", "lines");
  write_words(json, "by", "function file line");
  write_words(json, "columns", columns);
  json_write_boolean(json, "of_samples", true);
  json_close(json, '}');
}

// The fourth column is that of call sites, if they have labels.
static void write_stack_tables(JsonWriter *json, const Declarations *tool) {
  Text of_functions = {0}, of_lines = {0};
  bool has_call_sites = tool->label && tool->columns.count > TIMED_COLUMNS;
  for (size_t i = 0; i < tool->columns.count; i++)
    if (i != TIMED_COLUMNS || !has_call_sites) {
      text_printf(&of_functions, "%s ", column_key(tool, i));
      text_printf(&of_lines, "%s ", i == CALLS_COLUMN ? "" : column_key(tool, i));
    }
  write_table(json, "functions", "function file line", of_functions.data);
  write_sampled_lines(json, of_lines.data);
  if (has_call_sites)
    write_table(json, "callers", "function file line label", column_key(tool, TIMED_COLUMNS));
  text_finish(&of_functions);
  text_finish(&of_lines);
}

static void write_coverage_tables(JsonWriter *json, const Declarations *tool) {
  Text others = {0};
  FOR_EACH (column, &tool->columns)
    if (!string_equals(*column, tool->coverage))
      text_printf(&others, "%s ", *column);
  const char *derived = "lines lines_run branches branches_taken";
  text_append(&others, derived);
  write_table(json, "files", "file", derived);
  write_table(json, "functions", "function file", others.data);
  write_table(json, "lines", "function file line", tool->coverage);
  text_finish(&others);
}

static void write_tables(JsonWriter *json, const Declarations *tool) {
  json_open(json, "tables", '[');
  if (tool->services & SAMPLES_STACK) {
    write_stack_tables(json, tool);
  } else if (tool->services & MEASURES_TIME && column_count(tool) == TIMED_COLUMNS) {
    write_table(json, "functions", "function file line", NULL);
    if (tool->services & SAMPLES_FRAMES)
      write_sampled_lines(json, column_key(tool, SELF_COLUMN));
  } else if (tool->coverage) {
    write_coverage_tables(json, tool);
  } else if (tool->columns.count && !tool->has_experiments) {
    if (tool->label)
      write_table(json, "totals", "label", NULL);
    write_table(json, "functions", "function file", NULL);
    write_table(json, "lines", tool->label ? "function file line label" : "function file line",
                NULL);
  }
  json_close(json, ']');
}

static void write_weight(JsonWriter *json, const Declarations *tool) {
  json_open(json, "weight", '[');
  FOR_EACH (column, &tool->weight)
    json_write_string(json, NULL, *column);
  if (!tool->weight.count && column_count(tool))
    json_write_string(json, NULL,
                      tool->coverage
                          ? tool->coverage
                          : column_key(tool, tool->services & MEASURES_TIME ? SELF_COLUMN : 0));
  json_close(json, ']');
}

// It is a whole layout, whose label stands for the keys.
static void write_own_table(JsonWriter *json, const Declarations *tool, const OwnTable *table) {
  json_open(json, NULL, '{');
  json_write_string(json, "records", "sites");
  json_write_string(json, "label", table->keys.items[0]);
  json_open(json, "keys", '[');
  for (size_t i = 0; i < table->keys.count; i++) {
    json_open(json, NULL, '{');
    json_write_string(json, "key", table->keys.items[i]);
    json_write_string(json, "kind", table->kinds.items[i]);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_open(json, "columns", '[');
  const char *weight = table->columns.items[0];
  FOR_EACH (column, &table->columns) {
    json_open(json, NULL, '{');
    json_write_string(json, "key", *column);
    if (declared_unit(tool, *column))
      json_write_string(json, "unit", declared_unit(tool, *column));
    json_close(json, '}');
    weight = tool->weight.count && string_equals(*column, tool->weight.items[0]) ? *column : weight;
  }
  write_means(json, tool, &table->columns);
  json_close(json, ']');
  write_words(json, "weight", weight);
  json_open(json, "tables", '[');
  write_table(json, table->name,
              strings_contain(&table->kinds, "object") ? "file line label" : "label", NULL);
  json_close(json, ']');
  json_close(json, '}');
}

static void write_own_tables(JsonWriter *json, const Declarations *tool) {
  json_open(json, RESULT_OWN_TABLES_KEY, '[');
  FOR_EACH (table, &tool->tables)
    write_own_table(json, tool, table);
  json_close(json, ']');
}

static const char *kind_of_records(const Declarations *tool) {
  if (tool->services & USES_TIMELINE)
    return "timeline";
  return tool->services & (USES_FRAME_ROWS | SAMPLES_STACK) || tool->traits & COUNTS_AT_PATHS
             ? "paths"
             : "sites";
}

static void append_layout(Text *text, const Declarations *tool) {
  JsonWriter json = {.out = text, .flat_depth = 1};
  json_open(&json, NULL, '{');
  json_write_string(&json, "records", kind_of_records(tool));
  if (tool->label)
    json_write_string(&json, "label", tool->label);
  if (tool->has_experiments)
    json_write_boolean(&json, "experiments", true);
  if (tool->services & SAMPLES_STACK)
    json_write_boolean(&json, "call_sites", true);
  write_columns(&json, tool);
  write_weight(&json, tool);
  write_tables(&json, tool);
  if (tool->tables.count)
    write_own_tables(&json, tool);
  json_close(&json, '}');
  // The writer has ended the line, but more of the result follows.
  text->data[text->length - 1] = '\0';
}

static void append_terminated(Text *text, const char *string) {
  text_append_bytes(text, string, strlen(string) + 1);
}

Text shape_build(const Declarations *tool) {
  Text bytes = {0};
  ToolShape head = {
      (uint8_t)tool->services, (uint8_t)tool->columns.count, tool->coverage != NULL, 0, {0}};
  for (size_t i = 0; i < tool->columns.count; i++)
    if (merging_of(tool, i))
      head.mergings[i] = string_equals(merging_of(tool, i), "least") ? MERGE_LEAST : MERGE_MOST;
  text_append_bytes(&bytes, &head, sizeof head);
  append_terminated(&bytes, tool->name);
  append_layout(&bytes, tool);
  append_terminated(&bytes, tool->label ? tool->label : "");
  FOR_EACH (column, &tool->columns)
    append_terminated(&bytes, *column);
  return bytes;
}
