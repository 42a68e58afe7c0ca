#include "report/passes/symbolizer.h"

#include "ir/binaries.h"
#include "ir/binary_cache.h"
#include "ir/demangle.h"
#include "report/passes/aliases.h"
#include "report/passes/origins.h"
#include "report/progress.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/json.h"
#include "support/process.h"

#include <inttypes.h>
#include <sys/stat.h>

Symbolizer symbolizer_create(Results *results, KeptSymbols *kept) {
  return (Symbolizer){results, kept, .codes = {offsetof(Code, frames), .item_size = sizeof(Code)}};
}

const Code *symbolizer_code(Symbolizer *symbolizer, const Location *instruction) {
  return pool_get(&symbolizer->codes,
                  &(Code){instruction->mapping, .address = instruction->address});
}

ObjectState symbolizer_state(const Symbolizer *symbolizer, const Mapping *mapping) {
  return (ObjectState)(uintptr_t)map_get(&symbolizer->states, mapping);
}

static bool is_as_it_ran(const Mapping *mapping, const char *path) {
  struct stat status;
  if (!*mapping->identity)
    return stat(path, &status) == 0 && (uint32_t)status.st_mtime == mapping->modified;
  char *identity = binary_identity(path, string_starts_with(mapping->identity, RESULT_NO_BUILD_ID));
  bool is_same = identity && string_equals(identity, mapping->identity);
  free(identity);
  return is_same;
}

// Only a build id can speak against a file that the user has pointed to.
static bool is_vouched_for(const Results *results, const Mapping *mapping) {
  FOR_EACH (move, &results->request->moves)
    if (string_starts_with(mapping->object, strchr(*move, '=') + 1))
      return !*mapping->identity || string_starts_with(mapping->identity, RESULT_NO_BUILD_ID);
  return false;
}

// One side of a diff may have moved, and the other not. Null if no file is what has run.
static const char *find_file(Results *results, const Mapping *mapping) {
  const char *paths[] = {mapping->object, mapping->original};
  FOR_EACH_IN_ARRAY (path, paths)
    if (is_as_it_ran(mapping, *path)) {
      if (!object_is_of_system(*path))
        binary_cache_keep(*path);
      return *path;
    }
  char *copy = binary_cache_find(mapping->identity);
  const char *found = copy ? results_intern(results, copy) : NULL;
  free(copy);
  return !found && file_exists(mapping->object) && is_vouched_for(results, mapping)
             ? mapping->object
             : found;
}

// Null if it is lost, as "[vdso]" always is.
static const char *file_of(Symbolizer *symbolizer, const Mapping *mapping) {
  if (!map_get(&symbolizer->files, mapping)) {
    const char *found = *mapping->object == '[' ? NULL : find_file(symbolizer->results, mapping);
    map_put(&symbolizer->files, mapping, (void *)(found ? found : no_text));
  }
  const char *file = map_get(&symbolizer->files, mapping);
  return *file ? file : NULL;
}

static bool has_only_calling_code(const Results *results, const Mapping *mapping) {
  bool has_some = false;
  FOR_EACH_IN_POOL (const Location, location, &results->pending.locations) {
    if (location->mapping == mapping && location->kind != AT_CALLING_CODE)
      return false;
    has_some |= location->mapping == mapping;
  }
  return has_some;
}

static void warn_of_lost(Results *results, const Mapping *mapping) {
  if (has_only_calling_code(results, mapping)) {
    char *caution =
        string_format("%s is not there as it ran, so its calls have no lines", mapping->object);
    texts_add(&results->cautions, results_intern(results, caution));
    free(caution);
  } else if (*mapping->object != '[' && texts_add(&results->lost_objects, mapping->object))
    diagnose(SEVERITY_WARNING,
             "%s: %s since it ran, so its code gets no names or lines\nPoint to a copy of the file "
             "that ran with --source-map OLD=NEW.",
             mapping->object, file_exists(mapping->object) ? "it has changed" : "it is gone");
}

static cJSON *ask_symbolizer(const char *file, const Strings *addresses, bool wants_short_names) {
  Strings command = {0};
  vector_push(&command, installation_llvm_program("llvm-symbolizer"));
  strings_add_words(&command, "--output-style=JSON --no-debuginfod --no-demangle");
  strings_add(&command, wants_short_names ? "--functions=short" : "--functions=linkage");
  vector_push(&command, string_format("--obj=%s", file));
  strings_add_all(&command, addresses);
  Text output = {0};
  process_run(&command, &output);
  // The symbolizer's warnings come before its answers.
  cJSON *answers = cJSON_Parse(strstr(text_string(&output), "[{\"Address\""));
  text_finish(&output);
  strings_finish(&command);
  return answers;
}

// A list with an item for each, or null.
static cJSON *find_answers(const char *file, Code *const *codes, size_t count) {
  const char *object = codes[0]->mapping->object;
  Strings addresses = {0};
  for (size_t i = 0; i < count; i++)
    vector_push(&addresses, string_format("0x%" PRIx64, codes[i]->address));
  progress_begin("reading the lines of %s", path_base_name(object));
  cJSON *answers = ask_symbolizer(file, &addresses, false);
  if (answers)
    aliases_resolve(answers, file, ask_symbolizer);
  else
    diagnose(SEVERITY_WARNING,
             "%s: llvm-symbolizer cannot read it, so its code gets no names or lines", object);
  strings_finish(&addresses);
  return answers;
}

static uint32_t number_member(const cJSON *object, const char *key) {
  const cJSON *number = cJSON_GetObjectItemCaseSensitive(object, key);
  return cJSON_IsNumber(number) ? (uint32_t)number->valueint : 0;
}

static const char *path_member(Results *results, const cJSON *object, const char *key) {
  if (!*json_text_member(object, key))
    return no_text;
  char *path = path_simplify(json_text_member(object, key));
  const char *kept = results_intern_path(results, path);
  free(path);
  return kept;
}

// Without what LTO adds to a static function, or a compiler to a function's parts and copies.
static const char *name_of_symbol(Results *results, const char *symbol) {
  static const char *const endings[] = {".llvm.", ".lto_priv.",  ".cold", ".part.",
                                        ".isra.", ".constprop.", "@"};
  // This symbol has no size, and so seems to hold the stubs that follow it.
  char *plain = string_copy(string_equals(symbol, "_init") ? "" : symbol);
  FOR_EACH_IN_ARRAY (ending, endings)
    if (strstr(plain, *ending) && strstr(plain, *ending) != plain && !strchr(plain, ' '))
      *strstr(plain, *ending) = '\0';
  char *demangled = demangle(plain);
  // glibc has this obsolete alias, which comes first in its table.
  const char *name = results_intern(results, demangled                       ? demangled
                                             : string_equals(plain, "cfree") ? "free"
                                                                             : plain);
  free(plain);
  free(demangled);
  return name;
}

// An answer lists the frames innermost first. Returns whether any has a line.
static bool read_answer(Results *results, Code *code, const cJSON *frames) {
  bool has_line = false;
  for (int i = cJSON_GetArraySize(frames); i--;) {
    const cJSON *frame = cJSON_GetArrayItem(frames, i);
    SourceFrame read = {name_of_symbol(results, json_text_member(frame, "FunctionName")),
                        path_member(results, frame, "StartFileName"),
                        number_member(frame, "StartLine"), path_member(results, frame, "FileName"),
                        number_member(frame, "Line")};
    read.file = *read.file ? read.file : read.at_file;
    // Clang gives the body of an OpenMP task no line, but inlines it at that of the construct.
    if (!read.line && code->frames.count && string_starts_with(read.function, ".omp_outlined."))
      read.line = vector_last(&code->frames)->at_line;
    has_line |= read.at_line != 0;
    code->is_in_hook |= number_member(frame, "Column") == RESULT_HOOK_COLUMN;
    vector_push(&code->frames, read);
  }
  if (!code->frames.count)
    vector_push(&code->frames, (SourceFrame){no_text, no_text, 0, no_text, 0});
  return has_line;
}

static void note_state(Symbolizer *symbolizer, const Mapping *mapping, ObjectState state) {
  if (state > symbolizer_state(symbolizer, mapping))
    map_put(&symbolizer->states, mapping, map_number(state));
}

static void take_answer(Symbolizer *symbolizer, Code *code, const cJSON *frames) {
  note_state(symbolizer, code->mapping,
             read_answer(symbolizer->results, code, frames) ? OBJECT_WITH_LINES
                                                            : OBJECT_WITHOUT_LINES);
}

// They are all of one mapping.
static void resolve_codes(Symbolizer *symbolizer, Code *const *codes, size_t count) {
  const Mapping *mapping = codes[0]->mapping;
  const char *file = file_of(symbolizer, mapping);
  if (!file)
    warn_of_lost(symbolizer->results, mapping);
  cJSON *answers = file ? find_answers(file, codes, count) : NULL;
  const cJSON *answer = answers ? answers->child : NULL;
  note_state(symbolizer, mapping, OBJECT_LOST);
  for (size_t i = 0; i < count; i++, answer = answer ? answer->next : NULL) {
    const cJSON *frames = cJSON_GetObjectItemCaseSensitive(answer, "Symbol");
    if (!answer) {
      read_answer(symbolizer->results, codes[i], NULL);
      continue;
    }
    take_answer(symbolizer, codes[i], frames);
    kept_symbols_add(symbolizer->kept, mapping->identity, codes[i]->address, frames);
  }
  cJSON_Delete(answers);
}

static int compare_codes(const void *left_item, const void *right_item) {
  const Code *left = *(Code *const *)left_item, *right = *(Code *const *)right_item;
  int orders[] = {strcmp(left->mapping->object, right->mapping->object),
                  ORDER((uintptr_t)left->mapping, (uintptr_t)right->mapping),
                  ORDER(left->address, right->address)};
  return first_order(orders, COUNT_OF(orders));
}

void symbolizer_resolve(Symbolizer *symbolizer) {
  // The addresses must fit a command line.
  enum { MOST_AT_ONCE = 20000 };
  VECTOR(Code *) codes = {0};
  while (symbolizer->resolved_count < symbolizer->codes.count) {
    Code *code = pool_at(&symbolizer->codes, symbolizer->resolved_count++);
    const Mapping *mapping = code->mapping;
    // The user may point to a copy that is not stripped.
    bool is_redirected =
        mapping->object != mapping->original && file_of(symbolizer, mapping) == mapping->object;
    const cJSON *frames =
        is_redirected ? NULL
                      : kept_symbols_find(symbolizer->kept, mapping->identity, code->address);
    if (frames)
      take_answer(symbolizer, code, frames);
    else
      vector_push(&codes, code);
  }
  vector_sort(&codes, compare_codes);
  for (size_t first = 0, end = 0; first < codes.count; first = end) {
    while (end < codes.count && end - first < MOST_AT_ONCE &&
           codes.items[end]->mapping == codes.items[first]->mapping)
      end++;
    resolve_codes(symbolizer, codes.items + first, end - first);
  }
  vector_finish(&codes);
}

void symbolizer_finish(Symbolizer *symbolizer) {
  FOR_EACH_IN_POOL (Code, code, &symbolizer->codes)
    vector_finish(&code->frames);
  pool_finish(&symbolizer->codes);
  map_finish(&symbolizer->states);
  map_finish(&symbolizer->files);
}
