#include "support/installation.h"

#include "build.h"
#include "support/diagnostic.h"
#include "support/file.h"

char *installation_program(void) {
  return path_absolute("/proc/self/exe");
}

// The folder that holds `name`: beside the program, under its prefix, or under the configured one.
static char *find_folder(const char *built, const char *installed, const char *name) {
  char *program = installation_program();
  char *folder = path_folder(program), *prefix = path_folder(folder), *found = NULL;
  char *candidates[] = {path_join(folder, built), path_join(prefix, installed),
                        path_join(BUILD_PREFIX, installed)};
  FOR_EACH_IN_ARRAY (candidate, candidates) {
    char *path = path_join(*candidate, name);
    if (!found && file_exists(path))
      found = string_copy(*candidate);
    free(path);
    free(*candidate);
  }
  if (!found)
    fatal("%s/%s/%s is missing\nInstall instrumentor again, with 'meson install'.", prefix,
          installed, name);
  free(program);
  free(folder);
  free(prefix);
  return found;
}

char *installation_include_folder(void) {
  return find_folder("include", BUILD_INCLUDEDIR, "instrumentor/runtime.h");
}

char *installation_runtime_file(const char *name) {
  char *folder = find_folder("rt", BUILD_RUNTIMEDIR, name);
  char *path = path_join(folder, name);
  free(folder);
  return path;
}

char *installation_llvm_program(const char *name) {
  char *path = path_join(BUILD_LLVM_BINDIR, name);
  if (file_exists(path))
    return path;
  free(path);
  return string_copy(name);
}
