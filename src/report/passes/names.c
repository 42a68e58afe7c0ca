#include "report/passes/names.h"

#include "report/passes/origins.h"
#include "report/passes/short_name.h"
#include "support/file.h"

typedef VECTOR(const char *) Paths;

static size_t common_ending(const char *left, const char *right) {
  size_t left_length = strlen(left), right_length = strlen(right), length = 0;
  while (length < left_length && length < right_length &&
         left[left_length - 1 - length] == right[right_length - 1 - length])
    length++;
  return length;
}

static int compare_backwards(const void *left_item, const void *right_item) {
  const char *left = *(const char *const *)left_item, *right = *(const char *const *)right_item;
  size_t same = common_ending(left, right), left_rest = strlen(left) - same,
         right_rest = strlen(right) - same;
  return ORDER(left_rest ? left[left_rest - 1] : 0, right_rest ? right[right_rest - 1] : 0);
}

// In that order, the paths that end most alike are neighbours.
static void find_file_names(Names *names, Paths *paths) {
  vector_sort(paths, compare_backwards);
  FOR_EACH (path, paths) {
    size_t before = path == paths->items ? 0 : common_ending(*path, path[-1]),
           after = path == vector_last(paths) ? 0 : common_ending(*path, path[1]);
    const char *start = *path + strlen(*path) - (before > after ? before : after);
    while (start != *path && start[-1] != '/')
      start--;
    map_put(&names->file_names, *path, (void *)start);
  }
}

static bool is_of_system(const char *path) {
  return *path != '/' || file_is_foreign(path) || object_is_of_system(path);
}

static void add_file(Names *names, Paths *paths, Text *root, const char *path, bool is_source) {
  if (!*path || map_get(&names->file_names, path))
    return;
  map_put(&names->file_names, path, (void *)path);
  vector_push(paths, path);
  if (is_of_system(path) || !is_source)
    return;
  if (!root->length)
    text_append(root, path);
  while (root->data[root->length - 1] != '/' || strncmp(root->data, path, root->length) != 0)
    root->data[--root->length] = '\0';
}

typedef struct {
  const char *short_name, *function;
} Naming;

static int compare_namings(const void *left_item, const void *right_item) {
  const Naming *left = left_item, *right = right_item;
  int order = strcmp(left->short_name, right->short_name);
  return order ? order : strcmp(left->function, right->function);
}

static size_t count_distinct(const Naming *first, const Naming *end, NameDetail detail) {
  StringMap seen = {0};
  for (const Naming *each = first; each != end; each++) {
    char *name = short_name_with(each->function, detail);
    string_map_intern(&seen, name);
    free(name);
  }
  size_t count = seen.table.count;
  string_map_finish(&seen);
  return count;
}

// The fewest parts, from the left, that tell the most of them apart.
static NameDetail choose_detail(const Naming *first, const Naming *end) {
  enum { MOST_PARTS = 6, DEEPEST = 3 };
  NameDetail best = {0};
  size_t most = 1;
  for (unsigned depth = 1; depth <= DEEPEST; depth++)
    for (unsigned part = 0; part < MOST_PARTS && most < (size_t)(end - first); part++) {
      NameDetail tried = {best.parts | 1U << part, depth};
      size_t count = count_distinct(first, end, tried);
      best = count > most ? tried : best;
      most = count > most ? count : most;
    }
  return best;
}

// As in "sum<double>" or "add(int)". Those that are still alike, or too long, get numbers.
static void tell_apart(Names *names, const Naming *first, const Naming *end) {
  enum { LONGEST_DETAIL = 48 };
  NameDetail detail = choose_detail(first, end);
  Map uses = {0};
  for (const Naming *each = first; each != end; each++) {
    char *made = short_name_with(each->function, detail);
    bool fits = strlen(made) <= strlen(each->short_name) + LONGEST_DETAIL;
    const char *name = fits ? string_map_intern(names->strings, made) : each->short_name;
    map_put(&names->distinct_names, each->function, (void *)name);
    // A name that has lost its detail counts twice, and so gets a number.
    map_put(&uses, name, map_number((uintptr_t)map_get(&uses, name) + (fits ? 1 : 2)));
    free(made);
  }
  for (const Naming *each = first; each != end; each++) {
    const char *name = map_get(&names->distinct_names, each->function);
    if (map_get(&uses, name) == map_number(1))
      continue;
    char *numbered = string_format("%s [#%td]", name, each - first + 1);
    map_put(&names->distinct_names, each->function,
            (void *)string_map_intern(names->strings, numbered));
    free(numbered);
  }
  map_finish(&uses);
}

static void find_namesakes(Names *names, const Results *results) {
  VECTOR(Naming) namings = {0};
  Map seen = {0}, files = {0};
  FOR_EACH_IN_POOL (const Location, place, &results->profile.locations) {
    if (!*place->function || *place->category)
      continue;
    if (!map_get(&seen, place->function))
      vector_push(&namings, (Naming){names_short(names, place), place->function});
    map_put(&seen, place->function, names);
    const char *file = map_get(&files, place->function);
    if (place->kind == AT_CALL && file && file != place->file)
      map_put(&names->namesakes, place->function, names);
    if (place->kind == AT_CALL)
      map_put(&files, place->function, (void *)place->file);
  }
  FOR_EACH (owner, &results->owners.all)
    if ((*owner)->kind == BY_KERNEL && !map_get(&seen, (*owner)->name))
      vector_push(&namings, (Naming){names_short(names, &(Location){.function = (*owner)->name,
                                                                    .category = no_text}),
                                     (*owner)->name});
  vector_sort(&namings, compare_namings);
  for (size_t first = 0, end = 0; first < namings.count; first = end) {
    while (end < namings.count && namings.items[end].short_name == namings.items[first].short_name)
      end++;
    if (end - first > 1)
      tell_apart(names, namings.items + first, namings.items + end);
  }
  vector_finish(&namings);
  map_finish(&seen);
  map_finish(&files);
}

Names names_of(const Results *results, StringMap *strings) {
  Names names = {strings, .are_full = results->request->has_full_names};
  Paths paths = {0};
  Text root = {0};
  FOR_EACH_IN_POOL (const Location, place, &results->profile.locations) {
    add_file(&names, &paths, &root, place->file,
             !*place->category && *place->function != '[' && (place->line || !place->origin));
    add_file(&names, &paths, &root, place->call_file, true);
  }
  FOR_EACH_IN_POOL (const LineEntry, call, &results->profile.line_sets)
    add_file(&names, &paths, &root, call->file, true);
  FOR_EACH (table, &results->own_tables)
    FOR_EACH_IN_POOL (const Location, place, &(*table)->profile.locations)
      add_file(&names, &paths, &root, place->file, true);
  find_file_names(&names, &paths);
  find_namesakes(&names, results);
  names.root = string_map_intern(strings, root.length > 1 && !names.are_full ? root.data : "");
  text_finish(&root);
  vector_finish(&paths);
  return names;
}

Names names_of_files(const Texts *files) {
  Names names = {0};
  Paths paths = {0};
  FOR_EACH (file, files)
    add_file(&names, &paths, NULL, *file, false);
  find_file_names(&names, &paths);
  vector_finish(&paths);
  return names;
}

const char *names_short(Names *names, const Location *place) {
  if (!*place->function || location_is_region(place))
    return place->function;
  const char *name = map_get(&names->short_names, place->function);
  if (!name) {
    char *made = short_name(place->function);
    name = string_map_intern(names->strings, made);
    map_put(&names->short_names, place->function, (void *)name);
    free(made);
  }
  return name;
}

const char *names_function(Names *names, const Location *place) {
  if (names->are_full)
    return place->function;
  const char *name = *place->category ? NULL : map_get(&names->distinct_names, place->function);
  return name ? name : names_short(names, place);
}

bool names_needs_file(const Names *names, const Location *place) {
  return place->kind == AT_CALL && !*place->category && map_get(&names->namesakes, place->function);
}

const char *names_title(Names *names, const Location *call) {
  if (!names_needs_file(names, call))
    return names_function(names, call);
  char *made = string_format("%s (%s)", names_function(names, call), names_file(names, call->file));
  const char *title = string_map_intern(names->strings, made);
  free(made);
  return title;
}

const char *names_file(const Names *names, const char *path) {
  const char *name = map_get(&names->file_names, path);
  return name ? name : path_base_name(path);
}

const char *names_path(const Names *names, const char *path) {
  if (*names->root && string_starts_with(path, names->root))
    return path + strlen(names->root);
  return is_of_system(path) && *path == '/' && !names->are_full ? names_file(names, path) : path;
}

void names_finish(Names *names) {
  map_finish(&names->short_names);
  map_finish(&names->file_names);
  map_finish(&names->distinct_names);
  map_finish(&names->namesakes);
}

void text_append_name(Text *text, const char *name, const char *reserved) {
  for (; *name; name++) {
    bool is_plain = (unsigned char)*name >= ' ' && *name != 0x7f && !strchr(reserved, *name);
    text_append_byte(text, is_plain ? *name : '?');
  }
}
