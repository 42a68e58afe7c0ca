#include "report/passes/kept_symbols.h"

#include "support/file.h"
#include "support/output.h"

#include <inttypes.h>

enum { SYMBOLS_VERSION = 1 };

static char *key_of(const char *identity, uint64_t address) {
  return string_format("%s+%" PRIx64, identity, address);
}

// Takes over `frames`.
static void add(KeptSymbols *symbols, const char *key, cJSON *frames) {
  if (string_map_get(&symbols->by_key, key)) {
    cJSON_Delete(frames);
    return;
  }
  symbols->answers = symbols->answers ? symbols->answers : cJSON_CreateObject();
  string_map_put(&symbols->by_key, key, frames);
  cJSON_AddItemToObject(symbols->answers, key, frames);
}

void kept_symbols_read(KeptSymbols *symbols, const char *path) {
  Text text = {0};
  file_try_read(path, NO_SIZE_LIMIT, &text);
  cJSON *root = cJSON_Parse(text_string(&text)),
        *answers = cJSON_GetObjectItemCaseSensitive(root, "addresses");
  bool is_whole =
      cJSON_IsObject(answers) &&
      cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(root, "version")) == SYMBOLS_VERSION;
  if (!is_whole)
    diagnose(SEVERITY_WARNING,
             "%s: it is damaged or from a newer instrumentor, so names come from the binaries",
             path);
  while (is_whole && answers->child) {
    char *key = string_copy(answers->child->string);
    add(symbols, key, cJSON_DetachItemViaPointer(answers, answers->child));
    free(key);
  }
  cJSON_Delete(root);
  text_finish(&text);
}

void kept_symbols_write(const KeptSymbols *symbols, const char *path) {
  if (!symbols->answers)
    return;
  char *answers = cJSON_PrintUnformatted(symbols->answers);
  Text text = {0};
  text_printf(&text, "{\"version\":%d,\"addresses\":%s}\n", SYMBOLS_VERSION, answers);
  output_write(path, &text);
  text_finish(&text);
  cJSON_free(answers);
}

const cJSON *kept_symbols_find(const KeptSymbols *symbols, const char *identity, uint64_t address) {
  char *key = key_of(identity, address);
  const cJSON *frames = string_map_get(&symbols->by_key, key);
  free(key);
  return frames;
}

void kept_symbols_add(KeptSymbols *symbols, const char *identity, uint64_t address,
                      const cJSON *frames) {
  if (!symbols->takes_more || !*identity)
    return;
  char *key = key_of(identity, address);
  add(symbols, key, frames ? cJSON_Duplicate(frames, true) : cJSON_CreateArray());
  free(key);
}

void kept_symbols_finish(KeptSymbols *symbols) {
  cJSON_Delete(symbols->answers);
  string_map_finish(&symbols->by_key);
}
