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
  const char *tool = arguments_value(arguments, "tool");
  Recipe recipe = {.tool = tool ? tool_find(tool) : NULL};
  FOR_EACH (given, &arguments->options) {
    const char *name = given->option->name;
    if (string_equals(name, "config"))
      strings_add(&recipe.config_paths, given->value);
    else if (string_equals(name, "config-list"))
      add_listed_configs(&recipe.config_paths, given->value);
    else if (string_equals(name, "runtime"))
      strings_add(&recipe.runtime_paths, given->value);
    else if (string_equals(name, "tool") && tool && !string_equals(given->value, tool))
      fatal_usage("only one --tool can be used at a time\nBuild the program once for each.");
  }
  if (tool && recipe.runtime_paths.count)
    fatal_usage("--tool and --runtime cannot be combined\nA tool brings its own runtime.");
  if (tool && recipe.config_paths.count > 1)
    fatal_usage("--tool takes at most one config\nPut the options that narrow it in one file.");
  return recipe;
}
