#include "report/model/keys.h"

#include <inttypes.h>

// It starts each key.
#define SEPARATOR '\x1f'

void keys_append(Text *label, const char *text) {
  text_append_byte(label, SEPARATOR);
  for (; *text; text++)
    text_append_byte(label, (char)(*text == SEPARATOR ? '?' : *text));
}

Strings keys_split(const Layout *layout, const char *label) {
  Strings texts = {0};
  for (size_t i = 0; i < layout->keys.count; i++) {
    const char *start = label + (*label == SEPARATOR);
    label = strchrnul(start, SEPARATOR);
    vector_push(&texts, string_copy_bytes(start, (size_t)(label - start)));
  }
  return texts;
}

bool keys_are_of_histogram(const Layout *layout) {
  return layout->keys.count && key_is_numeric(vector_last(&layout->keys));
}

int keys_compare(const Layout *layout, const char *left, const char *right) {
  Strings lefts = keys_split(layout, left), rights = keys_split(layout, right);
  int order = 0;
  for (size_t i = 0; !order && i < layout->keys.count; i++)
    order = key_is_numeric(&layout->keys.items[i])
                ? ORDER(strtold(lefts.items[i], NULL), strtold(rights.items[i], NULL))
                : strverscmp(lefts.items[i], rights.items[i]);
  strings_finish(&lefts);
  strings_finish(&rights);
  return order;
}

char *key_shown(const Key *key, const char *text) {
  uint64_t least = key->kind == KEY_MAGNITUDE ? strtoull(text, NULL, 10) : 0;
  return least > 1 ? string_format("%" PRIu64 "-%" PRIu64, least, 2 * least - 1)
                   : string_copy(text);
}
