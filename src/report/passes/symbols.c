#include "report/passes/symbols.h"

#include "abi/result_format.h"
#include "catalog/options.h"
#include "report/passes/names.h"
#include "report/progress.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/process.h"

#include <sys/stat.h>

typedef struct {
  Results *results;
  Names names;
  // From the full and the short names of instrumented functions to a row of each.
  Map functions;
} Placer;

// What is at an address.
typedef struct {
  const char *object;
  // The function that holds it, or "".
  const char *function;
  // Where it came from, perhaps by inlining.
  const char *file;
  unsigned line;
} Code;

static int compare_samples(const void *left_item, const void *right_item) {
  const Sample *left = left_item, *right = right_item;
  int orders[] = {strcmp(left->object, right->object), ORDER(left->modified, right->modified),
                  ORDER(left->address, right->address)};
  return first_order(orders, COUNT_OF(orders));
}

// A file that the user has pointed to is taken to be the right one.
static bool is_as_it_ran(Results *results, const Sample *sample, const char *path) {
  struct stat status;
  bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
  if (exists && (path != sample->object || (uint32_t)status.st_mtime == sample->modified))
    return true;
  if (*path == '/' && !map_get(&results->lost_objects, path))
    diagnose(SEVERITY_WARNING,
             "%s: %s since it ran, so its samples get no lines\nPoint to the file that ran with "
             "--source-map OLD=NEW.",
             path, exists ? "it has changed" : "it is gone");
  map_put(&results->lost_objects, path, results);
  return false;
}

// A list with an item for each distinct address, or null.
static cJSON *run_symbolizer(const char *path, const Sample *first, const Sample *end) {
  Strings command = {0};
  vector_push(&command, installation_llvm_program("llvm-symbolizer"));
  strings_add_words(&command, "--output-style=JSON --no-debuginfod");
  vector_push(&command, string_format("--obj=%s", path));
  for (const Sample *sample = first; sample != end; sample++)
    if (sample == first || sample->address != sample[-1].address)
      vector_push(&command, string_format("%#x", sample->address));
  Text output = {0};
  process_run(&command, &output);
  // Its warnings come first.
  cJSON *answers = cJSON_Parse(strstr(text_string(&output), "[{\"Address\""));
  if (!answers)
    diagnose(SEVERITY_WARNING, "%s: llvm-symbolizer cannot read it, so its samples get no lines",
             path);
  text_finish(&output);
  strings_finish(&command);
  return answers;
}

static const char *member_text(const cJSON *object, const char *key) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
  return text ? text : "";
}

// An answer lists the inlined calls at the address, innermost first.
static Code read_code(Results *results, const char *object, const cJSON *answer) {
  const cJSON *calls = cJSON_GetObjectItemCaseSensitive(answer, "Symbol");
  const cJSON *innermost = cJSON_GetArrayItem(calls, 0),
              *line = cJSON_GetObjectItemCaseSensitive(innermost, "Line");
  char *file = path_simplify(member_text(innermost, "FileName"));
  Code code = {
      object,
      results_intern(results, member_text(innermost ? innermost->prev : NULL, "FunctionName")),
      results_intern_path(results, file), line ? (unsigned)line->valueint : 0};
  free(file);
  return code;
}

static bool is_named(Placer *placer, const Row *row, const char *function) {
  return row->key.function == function ||
         names_short(&placer->names, &row->key) ==
             names_short(&placer->names, &(Key){.function = function, .category = no_text});
}

static Key key_of_code(Placer *placer, const Code *code) {
  Results *results = placer->results;
  Key key = {code->function, code->line ? code->file : code->object, no_text, no_text, .line = 0};
  const Row *known = map_get(&placer->functions, code->function);
  known = known || !*code->function
              ? known
              : map_get(&placer->functions, names_short(&placer->names, &key));
  if (known)
    return known->key;
  const char *object = path_base_name(code->object);
  if (strstr(object, ".so") || *object == '[') {
    key.file = code->object;
    key.category = results_intern(results, "library");
  }
  if (!*code->function) {
    char *name = *object == '[' ? string_copy(object) : string_format("[%s]", object);
    key.function = results_intern(results, name);
    free(name);
  }
  return key;
}

// A function's first and last instructions lie outside its hooks, and so in its caller's path. A
// path may also go on through calls that were inlined after its hooks were placed.
static Row *row_for(Placer *placer, Row *path, const Code *code) {
  Results *results = placer->results;
  if (*path->key.category && !string_is_one_of(path->key.category, "region kokkos"))
    return path;
  Row *parent = string_equals(path->key.function, RESULT_UNKNOWN) ? &results->root : path;
  if (path->key.function == code->function)
    return path;
  Key key = key_of_code(placer, code);
  key.owner = path->key.owner;
  bool is_callee = false;
  FOR_EACH (callee, &parent->children)
    is_callee |= keys_equal(&(*callee)->key, &key);
  for (const Row *caller = parent;
       *code->function && caller->parent && (!is_callee || caller == path); caller = caller->parent)
    if (is_named(placer, caller, code->function))
      return path;
  Row *row = row_set_get(&results->records.set, parent, key);
  row->present |= (1U << TIMED_COLUMNS) - 1;
  return row;
}

static void place_sample(Placer *placer, const Sample *sample, const Code *code) {
  Results *results = placer->results;
  Row *path = sample->path, *row = row_for(placer, path, code);
  uint64_t time = sample->nanoseconds;
  if (row != path) {
    path->values[SELF_COLUMN] -= time;
    path->values[INCLUSIVE_COLUMN] -= row->parent == path ? 0 : time;
    row->values[SELF_COLUMN] += time;
    row->values[INCLUSIVE_COLUMN] += time;
    results_add_share(results, &results->records, path->key, sample->thread, -time);
    results_add_share(results, &results->records, row->key, sample->thread, time);
  }
  if (!code->line || (*row->key.category && !string_is_one_of(row->key.category, "region kokkos")))
    return;
  Key key = {*row->key.category ? code->function : row->key.function,
             code->file,
             no_text,
             no_text,
             row->key.owner,
             .line = code->line};
  Row *line = row_set_get(&results->sampled_lines.set, NULL, key);
  line->values[SELF_COLUMN] += time;
  line->present |= 1U << SELF_COLUMN;
  results_add_share(results, &results->sampled_lines, key, sample->thread, time);
}

static void place_samples_of_object(Placer *placer, const Sample *first, const Sample *end) {
  Results *results = placer->results;
  const char *path = results_intern_path(results, first->object);
  progress_begin("reading the lines of %s", path_base_name(path));
  cJSON *answers = is_as_it_ran(results, first, path) ? run_symbolizer(path, first, end) : NULL;
  const cJSON *answer = answers ? answers->child : NULL;
  Code code = {0};
  // With no names for the program's own code, its time is best left to its paths.
  for (const Sample *sample = first; sample != end && (answers || *path != '/'); sample++) {
    if (sample == first || sample->address != sample[-1].address) {
      code = read_code(results, path, answer);
      answer = answer ? answer->next : NULL;
    }
    // The time of the hooks stays with the path that ran them.
    if (string_starts_with(code.function, DEFAULT_PREFIX))
      continue;
    if (*code.function || strstr(path_base_name(path), ".so") || *path != '/')
      place_sample(placer, sample, &code);
  }
  cJSON_Delete(answers);
}

void symbols_place_samples(Results *results) {
  if (!results->samples.count)
    return;
  Placer placer = {results, .names = {.strings = &results->strings}};
  FOR_EACH (row, &results->records.set.rows)
    if ((*row)->values[CALLS_COLUMN] && !*(*row)->key.category) {
      map_put(&placer.functions, (*row)->key.function, *row);
      if (!map_get(&placer.functions, names_short(&placer.names, &(*row)->key)))
        map_put(&placer.functions, names_short(&placer.names, &(*row)->key), *row);
    }
  vector_sort(&results->samples, compare_samples);
  const Sample *end = results->samples.items + results->samples.count;
  for (const Sample *first = results->samples.items, *next = first; first != end; first = next) {
    while (next != end && next->object == first->object && next->modified == first->modified)
      next++;
    place_samples_of_object(&placer, first, next);
  }
  results->samples.count = 0;
  names_finish(&placer.names);
  map_finish(&placer.functions);
}
