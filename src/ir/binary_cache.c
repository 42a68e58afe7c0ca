#include "ir/binary_cache.h"

#include "ir/binaries.h"
#include "support/cache.h"
#include "support/file.h"
#include "support/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 30, LARGEST_FILE = MOST_BYTES / 2 };

// An identity comes from a result, and must not lead out of the folder.
static char *path_of(const char *identity) {
  char *folder = identity && *identity && !strpbrk(identity, "/.") ? cache_folder() : NULL,
       *path = folder ? string_format("%s/binaries/%s", folder, identity) : NULL;
  free(folder);
  return path;
}

static bool mark_as_used(const char *path) {
  return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

typedef struct {
  char *name;
  struct timespec used;
  off_t size;
} Copy;

static int compare_latest_first(const void *left_item, const void *right_item) {
  const struct timespec *left = &((const Copy *)left_item)->used,
                        *right = &((const Copy *)right_item)->used;
  return left->tv_sec != right->tv_sec ? ORDER(right->tv_sec, left->tv_sec)
                                       : ORDER(right->tv_nsec, left->tv_nsec);
}

static void shrink(const char *path) {
  DIR *folder = opendir(path);
  int descriptor = folder ? dirfd(folder) : -1;
  if (descriptor < 0)
    return;
  VECTOR(Copy) copies = {0};
  struct stat status;
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (fstatat(descriptor, entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
      vector_push(&copies, (Copy){string_copy(entry->d_name), status.st_mtim, status.st_size});
  vector_sort(&copies, compare_latest_first);
  off_t size = 0;
  FOR_EACH (copy, &copies) {
    size += copy->size;
    if (size > MOST_BYTES)
      unlinkat(descriptor, copy->name, 0);
    free(copy->name);
  }
  vector_finish(&copies);
  closedir(folder);
}

// A stripped file has the build id of the whole one, and must not take its place.
static bool has_as_much(const char *copy, size_t size) {
  struct stat status;
  return stat(copy, &status) == 0 && (size_t)status.st_size >= size && mark_as_used(copy);
}

void binary_cache_keep(const char *path) {
  char *identity = binary_identity(path, false), *copy = path_of(identity);
  Text contents = file_map(path);
  if (copy && contents.length <= LARGEST_FILE && !has_as_much(copy, contents.length)) {
    char *folder = path_folder(copy);
    if (folder_create(folder, S_IRWXU) && output_try_replace(copy, &contents) == 0)
      shrink(folder);
    free(folder);
  }
  file_unmap(&contents);
  free(identity);
  free(copy);
}

char *binary_cache_find(const char *identity) {
  char *copy = path_of(identity);
  if (copy && mark_as_used(copy))
    return copy;
  free(copy);
  return NULL;
}
