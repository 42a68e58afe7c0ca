#include "report/passes/functions.h"

#include "support/file.h"

static bool is_counted_function(const Layout *layout, const Location *location) {
  if (*location->category || *location->label)
    return false;
  return location->kind == AT_CALL ? location->origin == ORIGIN_COUNTED
                                   : location->kind == AT_SITE && layout->has_call_sites;
}

Functions functions_of(const Profile *profile) {
  Functions functions = {0};
  FOR_EACH_IN_POOL (const Location, location, &profile->locations) {
    if (!is_counted_function(profile->layout, location))
      continue;
    if (!map_get(&functions.by_name, location->function)) {
      vector_push(&functions.lists, allocate(1, sizeof(Locations)));
      map_put(&functions.by_name, location->function, *vector_last(&functions.lists));
    }
    Locations *namesakes = map_get(&functions.by_name, location->function);
    vector_push(namesakes, *location);
  }
  return functions;
}

const Location *functions_find(const Functions *functions, const char *name, const char *file,
                               uint32_t line, bool is_inlined) {
  const Locations *namesakes = map_get(&functions->by_name, name);
  if (!namesakes)
    return NULL;
  const Location *found = is_inlined || namesakes->count > 1 ? NULL : namesakes->items;
  const Location *in_file = NULL;
  size_t longest_ending = 0;
  FOR_EACH (function, namesakes) {
    // A prefix map can give several files one name.
    if (function->file == file && (!in_file || function->line == line))
      in_file = function;
    // Under a prefix map, DWARF may put the compiler's folder before a relative path.
    if (line && function->line == line && *function->file != '/' &&
        strlen(function->file) > longest_ending && path_ends_in(file, function->file)) {
      found = function;
      longest_ending = strlen(function->file);
    }
    // Without debug info, a symbol table has only the last part of the path.
    if (!function->line && string_equals(path_base_name(function->file), path_base_name(file)))
      found = function;
  }
  return in_file ? in_file : found || *file ? found : namesakes->items;
}

void functions_finish(Functions *functions) {
  FOR_EACH (list, &functions->lists) {
    vector_finish(*list);
    free(*list);
  }
  vector_finish(&functions->lists);
  map_finish(&functions->by_name);
}
