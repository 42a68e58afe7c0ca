// A cache entry is named after the command that made it. It holds a digest of the bitcode and of
// the files that the compiler read, then their paths, each ended by a NUL; one more NUL; the
// bitcode.
#include "link/compile.h"

#include "support/depfile.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"
#include "support/process.h"

#include <errno.h>
#include <instrumentor/version.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_is_source(const char *path) {
  const char *extension = strrchr(path_base_name(path), '.');
  return extension && string_is_one_of(extension, ".c .cc .cpp .cxx");
}

// Debug info and value names tell the parameters' names, and which pointers are const. No CPU is
// named, so that the hooks can be inlined into code for any.
static Strings command_for(const char *source, const Target *target, const RuntimeBuild *build) {
  Strings command = {0};
  vector_push(&command,
              build->compiler ? string_copy(build->compiler) : installation_llvm_program("clang"));
  vector_push(&command, string_format("--target=%s", target->triple));
  strings_add_words(&command, "-c -emit-llvm -O2 -g -fno-discard-value-names -MMD -MT runtime -I");
  vector_push(&command, installation_include_folder());
  if (target->is_gpu)
    strings_add_words(&command, "-nogpulib -nostdlibinc");
  else if (target->is_elf)
    strings_add(&command, "-fPIC");
  if (target->is_amdgpu)
    strings_add_words(&command, "-Xclang -mcode-object-version=none");
  strings_add_all(&command, &build->flags);
  strings_add_words(&command, string_ends_with(source, ".c") ? "-x c" : "-x c++");
  strings_add(&command, source);
  return command;
}

// Null if no folder can be had that only this user writes to.
static char *cache_folder(void) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  char *candidates[] = {
      cache && *cache == '/' ? path_join(cache, "instrumentor") : NULL,
      home && *home == '/' ? path_join(home, ".cache/instrumentor") : NULL,
      string_format("/var/tmp/instrumentor-cache-%u", (unsigned)geteuid()),
  };
  char *found = NULL;
  FOR_EACH_IN_ARRAY (folder, candidates) {
    struct stat status;
    if (!found && *folder && folder_create(*folder, S_IRWXU) && lstat(*folder, &status) == 0 &&
        S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & S_IWOTH))
      found = string_copy(*folder);
    free(*folder);
  }
  return found;
}

static char *cache_entry_path(const Strings *command) {
  char *folder = cache_folder();
  if (!folder)
    return NULL;
  uint64_t key = hash_string(HASH_SEED, INSTRUMENTOR_VERSION_STRING INSTRUMENTOR_LLVM_VERSION);
  FOR_EACH (word, command)
    key = hash_string(key, *word);
  char *path = string_format("%s/%016" PRIx64, folder, key);
  free(folder);
  return path;
}

static uint64_t digest_of(const Strings *paths, const char *bitcode, size_t length) {
  uint64_t digest = hash_bytes(HASH_SEED, bitcode, length);
  FOR_EACH (path, paths) {
    Text contents = {0};
    int error = file_try_read(*path, NO_SIZE_LIMIT, &contents);
    digest = hash_bytes(hash_bytes(digest, &error, sizeof error), contents.data, contents.length);
    text_finish(&contents);
  }
  return digest;
}

static bool cache_read(const char *path, Strings *sources, Text *bitcode) {
  Text entry = {0};
  if (path && file_try_read(path, NO_SIZE_LIMIT, &entry) == 0) {
    const char *cursor = entry.data + strlen(entry.data) + 1, *end = entry.data + entry.length;
    for (; cursor < end && *cursor; cursor += strlen(cursor) + 1)
      strings_add(sources, cursor);
    size_t length = cursor < end ? (size_t)(end - cursor - 1) : 0;
    if (length && strtoull(entry.data, NULL, 16) == digest_of(sources, cursor + 1, length))
      text_append_bytes(bitcode, cursor + 1, length);
  }
  text_finish(&entry);
  if (!bitcode->length)
    strings_finish(sources);
  return bitcode->length;
}

static void cache_write(const char *path, const Strings *sources, const Text *bitcode) {
  Text entry = {0};
  text_printf(&entry, "%" PRIx64 "%c", digest_of(sources, bitcode->data, bitcode->length), '\0');
  FOR_EACH (source, sources)
    text_printf(&entry, "%s%c", *source, '\0');
  text_append_bytes(&entry, "", 1);
  text_append_bytes(&entry, bitcode->data, bitcode->length);
  // A failure only means compiling again next time.
  output_try_replace(path, &entry);
  text_finish(&entry);
}

static Text run_compiler(Strings *command, const char *path, const Target *target,
                         Strings *sources) {
  char *output = path_join(folder_for_temporaries(), "runtime.bc");
  char *depfile = path_with_extension(output, ".d");
  const char *rest[] = {"-o", output, "-MF", depfile};
  FOR_EACH_IN_ARRAY (word, rest)
    strings_add(command, *word);
  if (process_run(command, NULL) != 0)
    fatal("%s: the runtime does not compile for %s\n%s", path, target->triple,
          target->is_gpu ? "A GPU has no C library: put host code under #if !INSTRUMENTOR_ON_GPU."
                         : "Mend the errors above.");
  Text bitcode = file_read(output), rule = file_read(depfile);
  *sources = depfile_prerequisites(rule.data);
  text_finish(&rule);
  free(output);
  free(depfile);
  return bitcode;
}

Text compile_runtime(const char *path, const Target *target, const RuntimeBuild *build,
                     Strings *dependencies) {
  if (!file_exists(path))
    fatal("%s: cannot read: %s\nCheck the path of the runtime.", path, strerror(errno));
  Text bitcode = {0};
  char *source = path_absolute(path);
  Strings command = command_for(source, target, build), sources = {0};
  char *entry = cache_entry_path(&command);
  if (!cache_read(entry, &sources, &bitcode)) {
    bitcode = run_compiler(&command, path, target, &sources);
    if (entry)
      cache_write(entry, &sources, &bitcode);
  }
  strings_add_all(dependencies, &sources);
  strings_finish(&sources);
  strings_finish(&command);
  free(entry);
  free(source);
  return bitcode;
}
