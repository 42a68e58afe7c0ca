#include "report/passes/names.h"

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
  return *path != '/' || string_starts_with(path, "/usr/") || string_starts_with(path, "/rustc/");
}

static void add_files(Names *names, Paths *paths, Text *root, const RowSet *set) {
  FOR_EACH (row, &set->rows) {
    const char *path = (*row)->key.file;
    if (!*path || map_get(&names->file_names, path))
      continue;
    map_put(&names->file_names, path, (void *)path);
    vector_push(paths, path);
    if (is_of_system(path) || *(*row)->key.category)
      continue;
    if (!root->length)
      text_append(root, path);
    while (root->data[root->length - 1] != '/' || strncmp(root->data, path, root->length) != 0)
      root->data[--root->length] = '\0';
  }
}

Names names_of(const Results *results, StringMap *strings) {
  Names names = {strings, .are_full = results->request->has_full_names};
  Paths paths = {0};
  Text root = {0};
  add_files(&names, &paths, &root, &results->records.set);
  add_files(&names, &paths, &root, &results->sampled_lines.set);
  find_file_names(&names, &paths);
  names.root = string_map_intern(strings, root.length > 1 && !names.are_full ? root.data : "");
  text_finish(&root);
  vector_finish(&paths);
  return names;
}

const char *names_short(Names *names, const Key *key) {
  // A region's name is the user's own text.
  if (!*key->function || string_is_one_of(key->category, "region kokkos openmp"))
    return key->function;
  const char *name = map_get(&names->short_names, key->function);
  if (!name) {
    char *made = short_name(key->function);
    name = string_map_intern(names->strings, made);
    map_put(&names->short_names, key->function, (void *)name);
    free(made);
  }
  return name;
}

const char *names_function(Names *names, const Key *key) {
  return names->are_full ? key->function : names_short(names, key);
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
}

void text_append_name(Text *text, const char *name, const char *reserved) {
  for (; *name; name++) {
    bool is_plain = (unsigned char)*name >= ' ' && *name != 0x7f && !strchr(reserved, *name);
    text_append_byte(text, is_plain ? *name : '?');
  }
}
