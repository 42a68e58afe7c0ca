// All tables as one, with a column for every key that some row of the json format has.
#include "report/formats/formats.h"

#include "report/formats/json_rows.h"
#include "report/passes/curves.h"
#include "report/passes/overview.h"
#include "report/read/document.h"

typedef struct {
  Strings keys;
  // From keys to their positions plus 1.
  StringMap positions;
  // Each has a cell for as many keys as there were then. An empty cell is null.
  VECTOR(Strings) rows;
} Sheet;

// A spreadsheet takes a cell that starts so for a formula, even in quotes.
static char *quote(const char *text) {
  Text cell = {0};
  const char *first = text + strspn(text, " ");
  text_append(&cell, *first && strchr("=+-@\t\r\n", *first) ? "\"'" : "\"");
  for (; *text; text++)
    text_append_bytes(&cell, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
  text_append(&cell, "\"");
  return text_release(&cell);
}

// Takes over `cell`.
static void set_cell(Sheet *sheet, const char *key, char *cell) {
  if (!string_map_get(&sheet->positions, key)) {
    vector_push(&sheet->keys, quote(key));
    string_map_put(&sheet->positions, key, map_number(sheet->keys.count));
  }
  Strings *row = vector_last(&sheet->rows);
  while (row->count < sheet->keys.count)
    vector_push(row, NULL);
  char **slot = &row->items[(uintptr_t)string_map_get(&sheet->positions, key) - 1];
  free(*slot);
  *slot = cell;
}

// The members of inner objects get keys such as base_calls.
static void add_members(Sheet *sheet, const char *prefix, const cJSON *object) {
  for (const cJSON *member = object->child; member; member = member->next) {
    char *key = string_format("%s%s%s", prefix, *prefix ? "_" : "", member->string);
    if (cJSON_IsObject(member))
      add_members(sheet, key, member);
    else if (cJSON_IsString(member))
      set_cell(sheet, key, quote(member->valuestring));
    else if (cJSON_IsNumber(member) && document_long_number(member))
      set_cell(sheet, key, string_copy(document_long_number(member)));
    else if (cJSON_IsNumber(member) || cJSON_IsBool(member))
      set_cell(sheet, key,
               string_format("%.15g",
                             cJSON_IsBool(member) ? cJSON_IsTrue(member) : member->valuedouble));
    free(key);
  }
}

// A row that has a curve is repeated for each of its points.
static void add_rows(Sheet *sheet, const char *tool, const cJSON *table) {
  for (const cJSON *row = table->child; row; row = row->next) {
    const cJSON *curve = cJSON_GetObjectItemCaseSensitive(row, "curve"),
                *point = curve ? curve->child : NULL;
    do {
      vector_push(&sheet->rows, (Strings){0});
      set_cell(sheet, "tool", quote(tool));
      set_cell(sheet, "table", quote(table->string));
      add_members(sheet, "", row);
      if (point)
        add_members(sheet, "", point);
    } while (point && (point = point->next));
  }
}

// Takes over `text`, which is an object of lists.
static void add_lists(Sheet *sheet, const char *tool, Text *text) {
  Document document = document_open(tool, fmemopen(text->data, text->length, "r"));
  for (const cJSON *table = document.outline.root->child; table; table = table->next)
    if (cJSON_IsObject(table->child))
      add_rows(sheet, tool, table);
  document_close(&document);
  text_finish(text);
}

static void add_overview(Sheet *sheet, const Report *report) {
  Text text = {0};
  JsonWriter json = {.out = &text, .flat_depth = 1};
  Overview overview = overview_build(report);
  json_open(&json, NULL, '{');
  overview_write(&json, &overview);
  json_close(&json, '}');
  add_lists(sheet, "", &text);
  overview_finish(&overview);
}

static void add_results(Sheet *sheet, const Results *results) {
  StringMap strings = {0};
  Names names = names_of(results, &strings);
  Text text = {0};
  JsonWriter json = {.out = &text, .flat_depth = 1};
  Curves curves = results->layout.has_experiments ? curves_build(results) : (Curves){0};
  json_open(&json, NULL, '{');
  json_write_lists(&json, results, &names);
  curves_write(&json, &curves);
  json_write_tables(&json, results, &names);
  json_close(&json, '}');
  add_lists(sheet, results->tool, &text);
  curves_finish(&curves);
  names_finish(&names);
  string_map_finish(&strings);
}

static void write_row(Sink *sink, const Strings *cells, size_t count) {
  for (size_t i = 0; i < count; i++)
    text_printf(&sink->text, "%s%s", i < cells->count && cells->items[i] ? cells->items[i] : "",
                i + 1 < count ? "," : "\r\n");
  sink_drain(sink);
}

void report_write_csv(Sink *sink, const Report *report) {
  Sheet sheet = {0};
  FOR_EACH (results, report)
    add_results(&sheet, *results);
  add_overview(&sheet, report);
  write_row(sink, &sheet.keys, sheet.keys.count);
  FOR_EACH (row, &sheet.rows) {
    write_row(sink, row, sheet.keys.count);
    strings_finish(row);
  }
  vector_finish(&sheet.rows);
  strings_finish(&sheet.keys);
  string_map_finish(&sheet.positions);
}
