#include "support/depfile.h"

static const char *end_of_first_rule(const char *contents) {
  while (*contents && *contents != '\n')
    contents += contents[0] == '\\' && contents[1] ? 2 : 1;
  return contents;
}

Strings depfile_prerequisites(const char *contents) {
  Strings paths = {0};
  Text path = {0};
  const char *end = end_of_first_rule(contents), *colon = strstr(contents, ": ");
  for (const char *cursor = colon ? colon + 1 : end; cursor <= end; cursor++) {
    if (cursor == end || strchr(" \n", *cursor) || string_starts_with(cursor, "\\\n")) {
      if (path.length)
        vector_push(&paths, text_release(&path));
      continue;
    }
    cursor += string_starts_with(cursor, "\\ ") || string_starts_with(cursor, "\\#") ||
              string_starts_with(cursor, "$$");
    text_append_bytes(&path, cursor, 1);
  }
  return paths;
}

static void append_escaped(Text *text, const char *path) {
  for (; *path; path++) {
    if (strchr(" #$", *path))
      text_append(text, *path == '$' ? "$" : "\\");
    text_append_bytes(text, path, 1);
  }
}

Text depfile_extend(const char *contents, const Strings *paths, bool as_phony) {
  const char *end = end_of_first_rule(contents);
  Text text = {0};
  text_append_bytes(&text, contents, (size_t)(end - contents));
  FOR_EACH (path, paths) {
    text_append(&text, " \\\n  ");
    append_escaped(&text, *path);
  }
  text_append(&text, *end ? end : "\n");
  for (size_t i = 0; as_phony && i < paths->count; i++) {
    append_escaped(&text, paths->items[i]);
    text_append(&text, ":\n");
  }
  return text;
}
