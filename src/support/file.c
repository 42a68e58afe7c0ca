#include "support/file.h"

#include "support/diagnostic.h"
#include "support/guard.h"
#include "support/map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int descriptor_read_all(int descriptor, size_t limit, Text *contents) {
  text_append(contents, "");
  char chunk[1 << 16];
  int error = 0;
  for (ssize_t size; !error && (size = read(descriptor, chunk, sizeof chunk)) != 0;) {
    if (size < 0)
      error = errno == EINTR ? 0 : errno;
    else if (contents->length + (size_t)size > limit)
      error = EFBIG;
    else
      text_append_bytes(contents, chunk, (size_t)size);
  }
  return error;
}

int descriptor_write_all(int descriptor, const char *bytes, size_t length) {
  while (length) {
    ssize_t written = write(descriptor, bytes, length);
    if (written < 0 && errno != EINTR)
      return errno;
    if (written > 0) {
      bytes += written;
      length -= (size_t)written;
    }
  }
  return 0;
}

static StringMap supplied;

void file_supply(const char *path, Text contents) {
  Text *kept = allocate(1, sizeof *kept);
  *kept = contents;
  string_map_put(&supplied, path, kept);
}

bool file_is_supplied(const char *path) {
  return string_map_get(&supplied, path);
}

int file_try_read(const char *path, size_t limit, Text *contents) {
  const Text *given = string_map_get(&supplied, path);
  if (given) {
    text_append_bytes(contents, text_string(given), given->length);
    return 0;
  }
  if (string_equals(path, "-"))
    return descriptor_read_all(STDIN_FILENO, limit, contents);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno;
  int error = descriptor_read_all(descriptor, limit, contents);
  close(descriptor);
  return error;
}

Text file_read(const char *path) {
  Text contents = {0};
  int error = file_try_read(path, NO_SIZE_LIMIT, &contents);
  if (error)
    fatal("%s: cannot read: %s\n%s", file_display_name(path), strerror(error),
          error == EISDIR ? "Name a file, not a folder." : "Check the path and its permissions.");
  return contents;
}

Text file_map(const char *path) {
  struct stat status;
  int descriptor =
      stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0)
    return (Text){0};
  void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  return bytes == MAP_FAILED ? (Text){0} : (Text){bytes, (size_t)status.st_size, 0};
}

void file_unmap(Text *contents) {
  if (contents->data)
    munmap(contents->data, contents->length);
  *contents = (Text){0};
}

bool file_exists(const char *path) {
  return file_is_supplied(path) || access(path, F_OK) == 0;
}

bool file_is_regular(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

Strings file_numbered_lines(const char *path) {
  Strings numbered = {0};
  Text text = {0};
  file_try_read(path, NO_SIZE_LIMIT, &text);
  TextLines lines = text_lines_of(&text);
  for (const char *line = ""; line; line = text_lines_next(&lines))
    strings_add(&numbered, line);
  text_finish(&text);
  return numbered;
}

uint64_t file_hash(uint64_t hash, const char *path) {
  Text contents = {0};
  hash = hash_number(hash, (uint64_t)file_try_read(path, NO_SIZE_LIMIT, &contents));
  hash = hash_bytes(hash, contents.data, contents.length);
  text_finish(&contents);
  return hash;
}

const char *file_display_name(const char *path) {
  return string_equals(path, "-") ? "<stdin>" : path;
}

bool folder_create(const char *path, unsigned mode) {
  if (mkdir(path, mode) == 0 || errno == EEXIST)
    return true;
  if (errno != ENOENT)
    return false;
  char *parent = path_folder(path);
  bool made = !string_equals(parent, path) && folder_create(parent, mode);
  free(parent);
  return made && (mkdir(path, mode) == 0 || errno == EEXIST);
}

const char *folder_for_temporaries(void) {
  static char *folder;
  if (folder)
    return folder;
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent)
    parent = "/tmp";
  folder = path_join(parent, "instrumentor-XXXXXX");
  if (!mkdtemp(folder))
    fatal("%s: cannot create a temporary folder: %s\nSet TMPDIR to a folder you can write to.",
          parent, strerror(errno));
  guard_remove_at_exit(folder);
  return folder;
}

const char *path_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *path_folder(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash)
    return string_copy(".");
  return string_copy_bytes(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *folder, const char *path) {
  if (path[0] == '/' || !*folder || string_equals(folder, "."))
    return string_copy(path);
  while (string_starts_with(path, "./"))
    path += 2;
  return string_format("%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", path);
}

char *path_beside(const char *file, const char *path) {
  char *folder = path_folder(file);
  char *joined = path_join(folder, path);
  free(folder);
  return joined;
}

static bool can_step_back(const Text *path) {
  struct stat status;
  const char *last = path_base_name(text_string(path));
  return *last && !string_equals(last, "..") &&
         !(lstat(path->data, &status) == 0 && S_ISLNK(status.st_mode));
}

char *path_simplify(const char *path) {
  Text simple = {0};
  text_append_bytes(&simple, path, strspn(path, "/"));
  size_t root = simple.length;
  Strings parts = strings_split(path, "/");
  FOR_EACH (part, &parts) {
    if (string_equals(*part, "..") && can_step_back(&simple)) {
      size_t start = (size_t)(path_base_name(simple.data) - simple.data);
      simple.length = start > root ? start - 1 : root;
      simple.data[simple.length] = '\0';
    } else if (!string_equals(*part, ".")) {
      text_printf(&simple, "%s%s", simple.length > root ? "/" : "", *part);
    }
  }
  strings_finish(&parts);
  return text_release(&simple);
}

bool path_is_temporary(const char *path) {
  char *folder = path_absolute(folder_for_temporaries());
  bool is_inside =
      string_starts_with(path, folder) || string_starts_with(path, folder_for_temporaries());
  free(folder);
  return is_inside;
}

char *path_absolute(const char *path) {
  char *resolved = realpath(path, NULL);
  return resolved ? resolved : string_copy(path);
}

char *path_with_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path_base_name(path), '.');
  size_t stem = dot ? (size_t)(dot - path) : strlen(path);
  return string_format("%.*s%s", (int)stem, path, extension);
}

bool path_ends_in(const char *path, const char *ending) {
  return string_ends_with(path, ending) &&
         (strlen(path) == strlen(ending) || path[strlen(path) - strlen(ending) - 1] == '/');
}
