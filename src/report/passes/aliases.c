#include "report/passes/aliases.h"

#include "ir/binaries.h"
#include "ir/demangle.h"
#include "report/passes/short_name.h"
#include "support/pool.h"

#include <inttypes.h>

// The symbols at the start of a function that some answer is in.
typedef struct {
  uint64_t address;
  Strings symbols;
  // The debug info's name for it, once that has been asked for.
  const char *name;
} Start;

static cJSON *outermost_frame(const cJSON *answer) {
  const cJSON *frames = cJSON_GetObjectItemCaseSensitive(answer, "Symbol");
  return cJSON_GetArrayItem(frames, cJSON_GetArraySize(frames) - 1);
}

// 0 if the debug info does not have the function.
static uint64_t start_of(const cJSON *frame) {
  const cJSON *line = cJSON_GetObjectItemCaseSensitive(frame, "StartLine");
  return cJSON_IsNumber(line) && line->valueint
             ? strtoull(json_text_member(frame, "StartAddress"), NULL, 16)
             : 0;
}

static void add_symbol(const char *symbol, uint64_t address, void *starts) {
  Start *start = pool_find(starts, &address);
  if (start)
    strings_add(&start->symbols, symbol);
}

static bool is_named(const char *symbol, const char *name) {
  char *demangled = demangle(symbol);
  bool agree = names_agree(demangled ? demangled : symbol, name);
  free(demangled);
  return agree;
}

// The variants of a constructor or destructor differ only in their symbols.
static bool has_several_names(const Start *start) {
  if (start->symbols.count < 2)
    return false;
  char *first = demangle(start->symbols.items[0]);
  bool differ = false;
  FOR_EACH (symbol, &start->symbols)
    differ |= !is_named(*symbol, first ? first : start->symbols.items[0]);
  free(first);
  return differ;
}

static void rename_frame(cJSON *frame, const Start *start) {
  if (!start || !start->name || is_named(json_text_member(frame, "FunctionName"), start->name))
    return;
  FOR_EACH (symbol, &start->symbols)
    if (is_named(*symbol, start->name))
      cJSON_ReplaceItemInObjectCaseSensitive(frame, "FunctionName", cJSON_CreateString(*symbol));
}

void aliases_resolve(cJSON *answers, const char *file, AskSymbolizer *ask) {
  Pool starts = {sizeof(uint64_t), .item_size = sizeof(Start)};
  const cJSON *answer;
  cJSON_ArrayForEach (answer, answers)
    if (start_of(outermost_frame(answer)))
      pool_get(&starts, &(uint64_t){start_of(outermost_frame(answer))});
  if (starts.count)
    binary_visit_functions(file, add_symbol, &starts);
  Strings addresses = {0};
  FOR_EACH_IN_POOL (const Start, start, &starts)
    if (has_several_names(start))
      vector_push(&addresses, string_format("0x%" PRIx64, start->address));
  cJSON *names = addresses.count ? ask(file, &addresses, true) : NULL;
  cJSON_ArrayForEach (answer, names) {
    Start *start =
        pool_find(&starts, &(uint64_t){strtoull(json_text_member(answer, "Address"), NULL, 16)});
    if (start)
      start->name = json_text_member(outermost_frame(answer), "FunctionName");
  }
  cJSON_ArrayForEach (answer, answers)
    rename_frame(outermost_frame(answer),
                 pool_find(&starts, &(uint64_t){start_of(outermost_frame(answer))}));
  cJSON_Delete(names);
  strings_finish(&addresses);
  FOR_EACH_IN_POOL (Start, start, &starts)
    strings_finish(&start->symbols);
  pool_finish(&starts);
}
