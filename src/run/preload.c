#include "run/preload.h"

#include "abi/store.h"
#include "build.h"
#include "ir/binaries.h"
#include "support/cache.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool gains_rights(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 &&
         ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
          (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
          (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

// Why the loader would not preload into this ELF file, or null.
static const char *find_obstacle(const char *path) {
  char *loader = binary_interpreter(path), *own_loader = binary_interpreter("/proc/self/exe");
  bool is_ours =
      loader && (!own_loader || string_equals(path_base_name(loader), path_base_name(own_loader)));
  const char *obstacle = !loader   ? "it is linked statically"
                         : is_ours ? NULL
                                   : "it is for another C library or processor";
  free(loader);
  free(own_loader);
  return obstacle;
}

void preload_check_program(const char *path) {
  if (gains_rights(path))
    fatal("%s: no tool can be loaded into it, since it is set-uid or has capabilities\n"
          "Run a copy of it that has neither.",
          path);
  Text contents = file_map(path);
  bool needs_loader = contents.length >= SELFMAG && memcmp(contents.data, ELFMAG, SELFMAG) == 0 &&
                      !memmem(contents.data, contents.length, STORE_MAGIC, strlen(STORE_MAGIC));
  file_unmap(&contents);
  const char *obstacle = needs_loader ? find_obstacle(path) : NULL;
  if (obstacle)
    fatal("%s: no tool can be loaded into it, since %s\n"
          "Build it with 'instrumentor cc --tool', and then run it.",
          path, obstacle);
}

// The loader splits its list at these, and has no way to quote them. Takes over the path.
static char *without_separators(char *path) {
  char *folder = strpbrk(path, " :") ? cache_folder() : NULL;
  if (!folder)
    return path;
  char *link = string_format("%s/%016" PRIx64 "-%s", folder, hash_string(HASH_SEED, path),
                             path_base_name(path));
  if (strpbrk(link, " :") || (symlink(path, link) != 0 && !file_exists(link)))
    fatal("%s: the loader takes no path with a space or a colon\n"
          "Install instrumentor elsewhere, or set XDG_CACHE_HOME to a folder with neither.",
          path);
  free(folder);
  free(path);
  return link;
}

// The user's own libraries go first, as they would without ours. Only the last library can start
// before all others, so the order of ours matters.
char *preload_setting(const Strings *tools) {
  const char *earlier = getenv("LD_PRELOAD");
  Strings known = strings_split(BUILD_PRELOADED_TOOLS, " ");
  Text libraries = {0};
  FOR_EACH (tool, &known) {
    if (!strings_contain(tools, *tool))
      continue;
    char *name = string_format("preload-%s.so", *tool),
         *path = without_separators(installation_runtime_file(name));
    text_printf(&libraries, "%s%s", libraries.length || (earlier && *earlier) ? ":" : "", path);
    free(name);
    free(path);
  }
  char *setting = libraries.length
                      ? string_format("LD_PRELOAD=%s%s", earlier ? earlier : "", libraries.data)
                      : NULL;
  text_finish(&libraries);
  strings_finish(&known);
  return setting;
}
