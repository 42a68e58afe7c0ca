// A program for the build, not for users. It keeps the files that are derived from the catalogs.
//
//   derive check ROOT     fails if a committed file under ROOT is stale
//   derive update ROOT    rewrites the stale ones
//   derive bash|zsh       prints shell completions
#include "cli/command.h"
#include "generate/reference.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/output.h"

typedef struct {
  const char *path;
  // The name after "BEGIN GENERATED" in the file; null if all of it is derived.
  const char *region;
  void (*append)(Text *text);
} Derivation;

static const Derivation derivations[] = {
    {"schemas/config.schema.json", NULL, schema_append},
    {"include/instrumentor/runtime.h", "numbers", header_append_numbers},
    {"include/instrumentor/runtime.h", "type-names", header_append_type_names},
    {"man/instrumentor-hooks.7.md", "hooks", manual_append_hooks},
    {"man/instrumentor-hooks.7.md", "numbers", manual_append_numbers},
    {"man/instrumentor-config.5.md", "options", manual_append_options},
    {"man/instrumentor-tools.7.md", "settings", manual_append_settings},
};

static Text derive(const Derivation *derivation, const char *old) {
  Text text = {0};
  const char *rest = "";
  if (derivation->region) {
    char *marker = string_format("BEGIN GENERATED %s", derivation->region);
    const char *begin = strstr(old, marker);
    rest = begin ? strstr(begin, "END GENERATED") : NULL;
    if (!rest)
      fatal("%s: has no region '%s'", derivation->path, derivation->region);
    while (rest[-1] != '\n')
      rest--;
    text_append_bytes(&text, old, (size_t)(strchr(begin, '\n') + 1 - old));
    free(marker);
  }
  derivation->append(&text);
  text_append(&text, rest);
  return text;
}

static void refresh(const Derivation *derivation, const char *root, bool updates) {
  char *path = path_join(root, derivation->path);
  Text old = file_read(path), fresh = derive(derivation, old.data);
  if (!string_equals(old.data, fresh.data)) {
    if (updates)
      output_write(path, &fresh);
    else
      diagnose(SEVERITY_ERROR, "%s is stale\nRun './dev generate'.", derivation->path);
  }
  text_finish(&old);
  text_finish(&fresh);
  free(path);
}

int main(int argc, char **argv) {
  if (argc == 3 && string_is_one_of(argv[1], "check update")) {
    FOR_EACH_IN_ARRAY (derivation, derivations)
      refresh(derivation, argv[2], string_equals(argv[1], "update"));
  } else if (argc == 2 && string_is_one_of(argv[1], "bash zsh")) {
    Text text = {0};
    (string_equals(argv[1], "bash") ? completion_append_bash : completion_append_zsh)(&text);
    output_write(NULL, &text);
    text_finish(&text);
  } else {
    fatal_usage("usage: derive check ROOT | update ROOT | bash | zsh");
  }
  return diagnostics_error_count() ? STATUS_FAILED : STATUS_DONE;
}
