// One page with no outside references: page.html, with its style, script and data put in.
#include "report/formats.h"

#include "embedded.h"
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
  const ResultKind *kind = results->kind;
  json_open(json, NULL, '{');
  json_write_string(json, "title", table->title);
  json_open(json, "columns", '[');
  if (table->parts & BY_FUNCTION)
    write_column(json, "function", "function", "name");
  if (table->parts & BY_FILE)
    write_column(json, "file", "source", "place");
  if (table->parts & BY_DETAIL)
    write_column(json, kind->detail, kind->detail, "name");
  for (int i = 0; i < MOST_METRICS; i++)
    if (table->metrics & 1U << i)
      write_column(json, kind->metrics[i].key, kind->metrics[i].heading,
                   kind->metrics[i].is_time ? "time" : "count");
  json_close(json, ']');
  report_write_rows(json, "rows", results, table);
  json_close(json, '}');
}

// [label, own weight, children...]
static void write_flame(JsonWriter *json, const char *key, const ResultKind *kind,
                        const Row *node) {
  char *label = node->parent ? flame_label(node) : string_copy("all");
  json_open(json, key, '[');
  json_write_string(json, NULL, label);
  json_write_integer(json, NULL, (int64_t)row_weight(kind, node));
  FOR_EACH (child, &node->children)
    write_flame(json, NULL, kind, *child);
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
      json_write_integer(json, NULL, (int64_t)row_weight(results->kind, *line));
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

static void write_weight(JsonWriter *json, const ResultKind *kind) {
  Text heading = {0};
  bool is_time = false;
  for (int i = 0; i < MOST_METRICS; i++)
    if (kind->weight & 1U << i) {
      text_printf(&heading, "%s%s", heading.length ? " and " : "", kind->metrics[i].heading);
      is_time = kind->metrics[i].is_time;
    }
  json_write_string(json, "weightName", is_time ? "time" : heading.data);
  json_write_string(json, "weightType", is_time ? "time" : "count");
  text_finish(&heading);
}

static void append_data(Text *text, const Results *results) {
  Text data = {0};
  JsonWriter json = {.out = &data, .flat_depth = 2};
  json_open(&json, NULL, '{');
  json_write_string(&json, "tool", results->kind->tool);
  json_write_integer(&json, "processes", (int64_t)results->process_count);
  json_write_integer(&json, "dropped", (int64_t)results->dropped);
  write_weight(&json, results->kind);
  Tables tables = tables_build(results);
  json_open(&json, "tables", '[');
  FOR_EACH (table, &tables)
    write_table(&json, results, table);
  json_close(&json, ']');
  tables_finish(&tables);
  Flame flame;
  flame_init(&flame, results);
  write_flame(&json, "flame", results->kind, flame.root);
  flame_finish(&flame);
  write_sources(&json, results);
  json_close(&json, '}');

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

void report_append_html(Text *text, const Results *results) {
  const char *page = copy_until(text, embedded_page_html, "@STYLE@");
  text_append(text, embedded_page_css);
  page = copy_until(text, page, "@DATA@");
  append_data(text, results);
  page = copy_until(text, page, "@SCRIPT@");
  text_append(text, embedded_page_js);
  text_append(text, page);
}
