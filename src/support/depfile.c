#include "support/depfile.h"

#include "support/cache.h"
#include "support/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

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

// Make and Ninja have no spelling in common for any other character.
static bool can_be_spelt(const char *path) {
  for (; *path; path++)
    if (isascii(*path) && !isalnum((unsigned char)*path) && !strchr("/._-+,@ #$", *path))
      return false;
  return true;
}

// A link in the cache can have any name.
static char *link_to(const char *path) {
  char *folder = cache_folder();
  char *link =
      string_format("%s/link-%016" PRIx64, folder ? folder : "", hash_string(HASH_SEED, path));
  bool exists = folder && (symlink(path, link) == 0 || file_exists(link));
  free(folder);
  if (exists)
    return link;
  free(link);
  return string_copy(path);
}

// Build systems take a relative path to start in the compiler's folder.
static char *name_for(const char *path, const char *here) {
  if (can_be_spelt(path))
    return string_copy(path);
  size_t length = strlen(here);
  if (string_starts_with(path, here) && path[length] == '/' && can_be_spelt(path + length))
    return string_copy(path + length + 1);
  return link_to(path);
}

Text depfile_extend(const char *contents, const Strings *paths, bool as_phony) {
  const char *end = end_of_first_rule(contents);
  char *here = path_absolute(".");
  Text text = {0}, phony = {0};
  text_append_bytes(&text, contents, (size_t)(end - contents));
  Strings names = depfile_prerequisites(contents);
  FOR_EACH (path, paths) {
    if (path_is_temporary(*path) || file_is_supplied(*path))
      continue;
    char *name = name_for(*path, here);
    if (!strings_contain(&names, name)) {
      text_append(&text, " \\\n  ");
      append_escaped(&text, name);
      append_escaped(&phony, name);
      text_append(&phony, ":\n");
    }
    vector_push(&names, name);
  }
  text_append(&text, *end ? end : "\n");
  text_append(&text, as_phony ? text_string(&phony) : "");
  text_finish(&phony);
  strings_finish(&names);
  free(here);
  return text;
}
