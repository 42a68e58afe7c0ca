// JSON documents whose problems can be reported by line, column and path, which cJSON cannot do.
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "support/diagnostic.h"

#include <cjson/cJSON.h>

typedef struct {
  const char *name;
  Text source;
  cJSON *root;
  // If it is one item of a list in a larger file: where it starts there, and which item it is.
  size_t lines_before, columns_before, list_index;
  const char *list_key;
} JsonDocument;

typedef enum { AT_KEY, AT_VALUE } JsonPart;

// Takes over `source`. Reports a syntax error, by its likely cause, and then returns false.
bool json_parse(JsonDocument *document, const char *name, Text *source);
// The same, for a document that has its name and its place already.
bool json_parse_part(JsonDocument *document, Text *source);
void json_finish(JsonDocument *document);

// "FILE:LINE:COLUMN: path.to.node", for the caller to free. Takes time linear in the document.
char *json_place(const JsonDocument *document, const cJSON *node, JsonPart part);
// "a string", "an object" and so on.
const char *json_type_name(const cJSON *node);

// Empty unless the object has such a string.
static inline const char *json_text_member(const cJSON *object, const char *key) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
  return text ? text : "";
}

#endif
