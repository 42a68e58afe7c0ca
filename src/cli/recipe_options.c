#include "cli/recipe_options.h"

#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/file.h"

static void add_listed_configs(Strings *paths, const char *list) {
  Text contents = file_read(list);
  encoding_to_utf8(&contents);
  Strings lines = strings_split(contents.data, "\r\n");
  size_t count = paths->count;
  FOR_EACH (line, &lines) {
    char *path = *line + strspn(*line, " \t");
    for (char *end = strchr(path, '\0'); end > path && strchr(" \t", end[-1]); end--)
      end[-1] = '\0';
    if (*path)
      vector_push(paths, path_beside(list, path));
  }
  if (paths->count == count)
    fatal("%s: lists no config\nWrite one path a line, relative to this file.", list);
  strings_finish(&lines);
  text_finish(&contents);
}

Recipe recipe_from_arguments(const Arguments *arguments) {
  Recipe recipe = {.build = {.compiler = arguments_value(arguments, "compiler"),
                             .is_for_debugging = arguments_value(arguments, "debug-runtime")}};
  FOR_EACH (given, &arguments->options) {
    const char *name = given->option->name;
    if (string_equals(name, "config"))
      strings_add(&recipe.config_paths, given->value);
    else if (string_equals(name, "config-list"))
      add_listed_configs(&recipe.config_paths, given->value);
    else if (string_equals(name, "runtime"))
      strings_add(&recipe.runtime_paths, given->value);
    else if (string_equals(name, "tool"))
      strings_add(&recipe.tools, given->value);
    else if (string_equals(name, "runtime-flag"))
      strings_add(&recipe.build.flags, given->value);
  }
  return recipe;
}
