#include "report/passes/own_tables.h"

#include "report/model/keys.h"
#include "report/passes/findings.h"
#include "report/passes/names.h"
#include "report/passes/short_name.h"

typedef struct {
  // From files to the ends of their paths that tell them apart.
  Names names;
  const Request *request;
  // From the last calls of paths to all of them, which `strings` keeps; or to `ambiguous`.
  StringMap wholes, strings;
} Namer;

static const char ambiguous[] = "";

static void append_name(Text *text, const Namer *namer, const char *whole) {
  char *name = namer->request->has_full_names ? string_copy(whole) : short_name(whole);
  text_append(text, name);
  free(name);
}

static void append_place(Text *text, const Namer *namer, const Location *place) {
  append_name(text, namer, place->function);
  if (place->line)
    text_printf(text, " (%s:%u)", names_file(&namer->names, place->file), place->line);
}

enum { USUAL_CALLS = 4 };

// For the caller to free.
static char *name_path(const Namer *namer, const Locations *path, size_t most_calls) {
  Text text = {0};
  for (size_t i = path->count < most_calls ? path->count : most_calls; i--;) {
    append_place(&text, namer, &path->items[i]);
    text_append(&text, i ? " > " : "");
  }
  return text_release(&text);
}

static void note_path(Namer *namer, const Locations *path) {
  char *end = name_path(namer, path, USUAL_CALLS), *whole = name_path(namer, path, SIZE_MAX);
  const char *known = string_map_get(&namer->wholes, end),
             *kept = string_map_intern(&namer->strings, whole);
  string_map_put(&namer->wholes, end, (void *)(!known || known == kept ? kept : ambiguous));
  free(end);
  free(whole);
}

// Paths that end alike are shown whole, or their rows would be one.
static void append_path(Text *text, const Namer *namer, const Locations *path) {
  char *end = name_path(namer, path, USUAL_CALLS),
       *name = name_path(namer, path,
                         string_map_get(&namer->wholes, end) == ambiguous ? SIZE_MAX : USUAL_CALLS);
  text_append(text, name);
  free(end);
  free(name);
}

static void add_row(const Namer *namer, OwnRow *row) {
  Results *table = row->table;
  Location place = location_of_kind(AT_SITE);
  Text label = {0};
  FOR_EACH (key, &row->keys) {
    Text text = {0};
    bool is_object = table->layout.keys.items[key - row->keys.items].kind == KEY_OBJECT;
    // Without debug info, a variable of Fortran's has only its symbol.
    if (is_object && string_starts_with(key->place.label, "_Q"))
      append_name(&text, namer, key->place.label);
    else if (*key->place.label)
      text_append(&text, key->place.label);
    else if (key->path.count)
      append_path(&text, namer, &key->path);
    else
      append_place(&text, namer, &key->place);
    keys_append(&label, text_string(&text));
    text_finish(&text);
    // Variables of one name are told apart by where they are declared.
    const Location *origin = key->path.count ? key->path.items : &key->place;
    if (is_object && !*place.file) {
      place.file = origin->file;
      place.line = origin->line;
    }
  }
  place.label = results_intern(table, text_string(&label));
  Record *sum = profile_record(&table->profile, profile_path(&table->profile, NULL, &place), NULL);
  for (unsigned i = 0; i < table->layout.metrics.count && i < MOST_OWN_COLUMNS; i++) {
    sum->values[i] += row->values[i];
    sum->present |= (MetricSet)!table->layout.metrics.items[i].derivation << i;
    table->wholes[i] += row->values[i];
  }
  text_finish(&label);
}

void own_tables_fill(Results *results) {
  Texts files = {0};
  FOR_EACH (row, &results->own_rows)
    FOR_EACH (key, &(*row)->keys) {
      path_keep_own_code(results->request, &key->path);
      vector_push(&files, key->place.file);
      FOR_EACH (call, &key->path)
        vector_push(&files, call->file);
    }
  Namer namer = {names_of_files(&files), .request = results->request};
  FOR_EACH (row, &results->own_rows)
    FOR_EACH (key, &(*row)->keys)
      if (key->path.count)
        note_path(&namer, &key->path);
  FOR_EACH (row, &results->own_rows)
    add_row(&namer, *row);
  FOR_EACH (table, &results->own_tables)
    if (results->request->metric)
      layout_choose_metric(&(*table)->layout, results->request->metric);
  names_finish(&namer.names);
  string_map_finish(&namer.wholes);
  string_map_finish(&namer.strings);
  vector_finish(&files);
  results_drop_own_rows(results);
}
