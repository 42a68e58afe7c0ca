#include "generate/reference.h"

#include "catalog/hooks.h"

#include <ctype.h>

static void append_enumerator(Text *text, const char *tag, const char *name, int value) {
  size_t start = text->length;
  text_printf(text, "  INSTRUMENTOR_%s_%s = %d,\n", tag, name, value);
  for (char *letter = text->data + start; *letter; letter++)
    *letter = (char)toupper((unsigned char)*letter);
}

void header_append_numbers(Text *text) {
  text_append(text, "enum instrumentor_hook {\n");
  for (int id = 0; id < HOOK_COUNT; id++)
    append_enumerator(text, "hook", hooks[id].name, id);
  text_append(text, "};\n");
  for (const NumberList *const *list = number_lists; *list; list++) {
    text_printf(text, "\n// %s.\nenum instrumentor_%s {\n", (*list)->title, (*list)->tag);
    FOR_EACH (number, *list)
      append_enumerator(text, (*list)->tag, number->name, number->value);
    text_append(text, "};\n");
  }
}

void header_append_type_names(Text *text) {
  FOR_EACH (type, &type_ids)
    text_printf(text, "  case %d: return \"%s\";\n", type->value, type->name);
}
