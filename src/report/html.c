// One page with no outside references: page.html, with its style, script and data put in.
#include "report/formats.h"

#include "embedded.h"
#include "report/tables.h"
#include "support/file.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 16 << 20 };

static void write_column(JsonWriter *json, const char *key, const char *heading, const char *type) {
  json_open(json, NULL, '{');
  json_write_string(json, "key", key);
  json_write_string(json, "heading", heading);
  json_write_string(json, "type", type);
  json_close(json, '}');
}

static void write_table(JsonWriter *json, const Results *results, const Table *table) {
  const Layout *layout = &results->layout;
  json_open(json, NULL, '{');
  json_write_string(json, "title", table->title);
  json_open(json, "columns", '[');
  if (table->parts & BY_KERNEL)
    write_column(json, "kernel", "kernel", "name");
  if (table->parts & BY_FUNCTION)
    write_column(json, "function", "function", "name");
  if (table->parts & BY_FILE)
    write_column(json, "file", "source", "place");
  if (table->parts & BY_LABEL)
    write_column(json, layout->label, layout->label, "name");
  for (int i = 0; i < MOST_METRICS; i++)
    if (table->metrics & 1U << i)
      write_column(json, layout->metrics.items[i].key, layout->metrics.items[i].heading,
                   layout->metrics.items[i].is_time ? "time" : "count");
  json_close(json, ']');
  table_write_rows(json, "rows", layout, table);
  json_close(json, '}');
}

// [label, own weight, children...]
static void write_flame(JsonWriter *json, const char *key, const Layout *layout, const Row *node) {
  char *label = node->parent ? flame_label(node) : string_copy("all");
  json_open(json, key, '[');
  json_write_string(json, NULL, label);
  json_write_integer(json, NULL, (int64_t)row_weight(layout, node));
  FOR_EACH (child, &node->children)
    write_flame(json, NULL, layout, *child);
  json_close(json, ']');
  free(label);
}

static void write_source_text(JsonWriter *json, const char *path) {
  Text contents = {0};
  struct stat status;
  bool is_read = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                 file_try_read(path, LARGEST_SOURCE, &contents) == 0;
  json_write_string(json, "text", is_read ? contents.data : NULL);
  text_finish(&contents);
}

// Each file has its text, and [line, weight] for the lines that have counts.
static void write_sources(JsonWriter *json, const Results *results) {
  Table lines = table_build(results, BY_FILE | BY_LINE);
  RowSet by_file = {0};
  Row files = {0};
  FOR_EACH (row, &lines.set.rows) {
    if (!(*row)->key.line)
      continue;
    Row *file = row_set_get(&by_file, &files, (Key){.file = (*row)->key.file});
    row_add(row_set_get(&by_file, file, (*row)->key), *row);
  }
  json_open(json, "sources", '[');
  FOR_EACH (file, &files.children) {
    json_open(json, NULL, '{');
    json_write_string(json, "path", (*file)->key.file);
    write_source_text(json, (*file)->key.file);
    json_open(json, "weights", '[');
    FOR_EACH (line, &(*file)->children) {
      json_open(json, NULL, '[');
      json_write_integer(json, NULL, (*line)->key.line);
      json_write_integer(json, NULL, (int64_t)row_weight(&results->layout, *line));
      json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
  }
  json_close(json, ']');
  vector_finish(&files.children);
  row_set_finish(&by_file);
  row_set_finish(&lines.set);
}

static void write_weight(JsonWriter *json, const Layout *layout) {
  Text heading = {0};
  bool is_time = false;
  for (int i = 0; i < MOST_METRICS; i++)
    if (layout->weight & 1U << i) {
      text_printf(&heading, "%s%s", heading.length ? " and " : "",
                  layout->metrics.items[i].heading);
      is_time = layout->metrics.items[i].is_time;
    }
  json_write_string(json, "weightName", is_time ? "time" : text_string(&heading));
  json_write_string(json, "weightType", is_time ? "time" : "count");
  text_finish(&heading);
}

static void write_findings(JsonWriter *json, const Results *results) {
  json_open(json, NULL, '{');
  json_write_string(json, "title", "Findings");
  json_open(json, "columns", '[');
  write_column(json, "message", "message", "name");
  write_column(json, "file", "source", "place");
  write_column(json, "path", "call path", "name");
  write_column(json, "count", "count", "count");
  json_close(json, ']');
  json_open(json, "rows", '[');
  FOR_EACH (finding, &results->findings) {
    Text path = {0};
    FOR_EACH (call, &(*finding)->path)
      text_printf(&path, "%s%s", path.length ? " < " : "", call->function);
    json_open(json, NULL, '{');
    row_write_fields(json, &results->layout, &(Row){.key = (*finding)->place}, BY_FILE | BY_LINE,
                     0);
    json_write_string(json, "message", (*finding)->place.label);
    json_write_string(json, "path", text_string(&path));
    json_write_integer(json, "count", (int64_t)(*finding)->count);
    json_close(json, '}');
    text_finish(&path);
  }
  json_close(json, ']');
  json_close(json, '}');
}

static void write_results(JsonWriter *json, const Results *results) {
  json_open(json, NULL, '{');
  json_write_string(json, "tool", results->tool);
  json_write_integer(json, "processes", (int64_t)results->process_count);
  json_write_integer(json, "dropped", (int64_t)results->dropped);
  write_weight(json, &results->layout);
  Tables tables = tables_build(results);
  json_open(json, "tables", '[');
  if (results->findings.count)
    write_findings(json, results);
  FOR_EACH (table, &tables)
    write_table(json, results, table);
  json_close(json, ']');
  tables_finish(&tables);
  Flame flame;
  flame_init(&flame, results);
  write_flame(json, "flame", &results->layout, flame.root);
  flame_finish(&flame);
  write_sources(json, results);
  json_close(json, '}');
}

static void append_data(Text *text, const Report *report) {
  Text data = {0};
  JsonWriter json = {.out = &data, .flat_depth = 3};
  json_open(&json, NULL, '[');
  FOR_EACH (results, report)
    write_results(&json, *results);
  json_close(&json, ']');

  // No name can then end the script element, or start a comment in it.
  for (const char *cursor = data.data; *cursor; cursor++)
    if (*cursor == '<')
      text_append(text, "\\u003c");
    else
      text_append_bytes(text, cursor, 1);
  text_finish(&data);
}

// Copies the page up to `marker`, and returns what follows that.
static const char *copy_until(Text *text, const char *page, const char *marker) {
  const char *found = strstr(page, marker);
  text_append_bytes(text, page, (size_t)(found - page));
  return found + strlen(marker);
}

void report_append_html(Text *text, const Report *report) {
  const char *page = copy_until(text, embedded_page_html, "@STYLE@");
  text_append(text, embedded_page_css);
  page = copy_until(text, page, "@DATA@");
  append_data(text, report);
  page = copy_until(text, page, "@SCRIPT@");
  text_append(text, embedded_page_js);
  text_append(text, page);
}
