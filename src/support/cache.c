// An entry is named after the command that made it. It holds a digest of the product and of the
// files that the compiler read, then their paths, each ended by a NUL; one more NUL; the product.
#include "support/cache.h"

#include "support/file.h"
#include "support/output.h"

#include <instrumentor/version.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

// What root creates in another user's home, that user could not remove.
static bool would_be_own(const char *path) {
  struct stat status;
  if (stat(path, &status) == 0)
    return status.st_uid == geteuid() || status.st_mode & S_ISVTX;
  char *parent = path_folder(path);
  bool is_own = !string_equals(parent, path) && would_be_own(parent);
  free(parent);
  return is_own;
}

char *cache_folder(void) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  char *candidates[] = {
      cache && *cache == '/' ? path_join(cache, "instrumentor") : NULL,
      home && *home == '/' ? path_join(home, ".cache/instrumentor") : NULL,
      string_format("/var/tmp/instrumentor-cache-%u", (unsigned)geteuid()),
  };
  char *found = NULL;
  FOR_EACH_IN_ARRAY (folder, candidates) {
    struct stat status;
    if (!found && *folder && would_be_own(*folder) && folder_create(*folder, S_IRWXU) &&
        lstat(*folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & S_IWOTH))
      found = string_copy(*folder);
    free(*folder);
  }
  return found;
}

static Strings search_folders_of(const Strings *command, const char *source) {
  static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
  static const char *const options[] = {"-I", "-isystem", "-iquote"};
  Strings folders = {0};
  vector_push(&folders, path_folder(source));
  FOR_EACH_IN_ARRAY (variable, variables) {
    const char *value = getenv(*variable);
    Strings listed = strings_split(value ? value : "", ":");
    FOR_EACH (folder, &listed)
      vector_push(&folders, path_absolute(*folder));
    strings_finish(&listed);
  }
  for (size_t i = 0; i + 1 < command->count; i++)
    FOR_EACH_IN_ARRAY (option, options)
      if (string_starts_with(command->items[i], *option)) {
        const char *joined = command->items[i] + strlen(*option);
        vector_push(&folders, path_absolute(*joined ? joined : command->items[i + 1]));
      }
  return folders;
}

CacheEntry cache_entry_open(const Strings *command, const char *source) {
  CacheEntry entry = {.search_folders = search_folders_of(command, source)};
  // This is the clock that files are stamped with.
  clock_gettime(CLOCK_REALTIME_COARSE, &entry.opened);
  uint64_t key = hash_string(HASH_SEED, INSTRUMENTOR_VERSION_STRING INSTRUMENTOR_LLVM_VERSION);
  FOR_EACH (word, command)
    key = hash_string(key, *word);
  FOR_EACH (folder, &entry.search_folders)
    key = hash_string(key, *folder);
  struct stat compiler;
  if (stat(command->items[0], &compiler) == 0)
    key = hash_number(key, (uint64_t)compiler.st_mtime);
  char *folder = cache_folder();
  entry.path = folder ? string_format("%s/%016" PRIx64, folder, key) : NULL;
  free(folder);
  return entry;
}

// A header is included by its name, or by that and a folder or two.
static uint64_t hash_namesakes(uint64_t hash, const CacheEntry *entry, const char *path) {
  enum { MOST_PARTS = 3 };
  const char *name = strchr(path, '\0');
  for (int parts = 0; parts < MOST_PARTS && (name = memrchr(path, '/', (size_t)(name - path)));
       parts++)
    FOR_EACH (folder, &entry->search_folders) {
      char *namesake = path_join(*folder, name + 1);
      hash = hash_number(hash, file_exists(namesake));
      free(namesake);
    }
  return hash;
}

static uint64_t digest_of(const CacheEntry *entry, const Strings *paths, const char *product,
                          size_t length) {
  uint64_t digest = hash_bytes(HASH_SEED, product, length);
  FOR_EACH (path, paths)
    digest = hash_namesakes(file_hash(digest, *path), entry, *path);
  return digest;
}

bool cache_entry_read(const CacheEntry *entry, Strings *sources, Text *product) {
  Text kept = {0};
  if (entry->path && file_try_read(entry->path, NO_SIZE_LIMIT, &kept) == 0) {
    const char *cursor = kept.data + strlen(kept.data) + 1, *end = kept.data + kept.length;
    for (; cursor < end && *cursor; cursor += strlen(cursor) + 1)
      strings_add(sources, cursor);
    size_t length = cursor < end ? (size_t)(end - cursor - 1) : 0;
    if (length && strtoull(kept.data, NULL, 16) == digest_of(entry, sources, cursor + 1, length))
      text_append_bytes(product, cursor + 1, length);
  }
  text_finish(&kept);
  if (!product->length)
    strings_finish(sources);
  return product->length;
}

// A path that the compiler could not spell in its list names no file.
static bool is_as_compiled(const CacheEntry *entry, const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && (status.st_ctim.tv_sec == entry->opened.tv_sec
                                          ? status.st_ctim.tv_nsec <= entry->opened.tv_nsec
                                          : status.st_ctim.tv_sec < entry->opened.tv_sec);
}

void cache_entry_write(const CacheEntry *entry, const Strings *sources, const Text *product) {
  Text kept = {0};
  text_printf(&kept, "%" PRIx64 "%c", digest_of(entry, sources, product->data, product->length),
              '\0');
  bool is_fit = entry->path;
  FOR_EACH (source, sources) {
    text_printf(&kept, "%s%c", *source, '\0');
    is_fit &= is_as_compiled(entry, *source);
  }
  text_append_bytes(&kept, "", 1);
  text_append_bytes(&kept, product->data, product->length);
  // A failure only means compiling again next time.
  if (is_fit)
    output_try_replace(entry->path, &kept);
  text_finish(&kept);
}

void cache_entry_finish(CacheEntry *entry) {
  free(entry->path);
  strings_finish(&entry->search_folders);
}
