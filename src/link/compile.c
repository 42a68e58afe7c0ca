#include "link/compile.h"

#include "support/cache.h"
#include "support/depfile.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/process.h"

#include <errno.h>

static const char *sysroot;

void compile_use_sysroot(const char *folder) {
  sysroot = folder;
}

bool path_is_source(const char *path) {
  const char *extension = strrchr(path_base_name(path), '.');
  return extension && string_is_one_of(extension, ".c .cc .cpp .cxx");
}

// No CPU is named, so that hooks can be inlined into code for any.
Strings compile_command(const Target *target, const char *compiler) {
  Strings command = {0};
  vector_push(&command, compiler ? string_copy(compiler) : installation_llvm_program("clang"));
  vector_push(&command, string_format("--target=%s", target->triple));
  strings_add(&command, "-I");
  vector_push(&command, installation_include_folder());
  if (target->is_gpu)
    strings_add_words(&command, "-nogpulib -nostdlibinc");
  if (target_is_cpu_device(target))
    strings_add(&command, "-D__INSTRUMENTOR_ON_DEVICE");
  if (target->is_elf && !target->is_amdgpu)
    strings_add(&command, "-fPIC");
  if (target->is_amdgpu)
    strings_add_words(&command, "-Xclang -mcode-object-version=none");
  if (sysroot && !target->is_gpu)
    vector_push(&command, string_format("--sysroot=%s", sysroot));
  return command;
}

// Returns nothing if the compiler fails.
static Text run_compiler(Strings *command, const char *source, Strings *sources) {
  char *output = path_join(folder_for_temporaries(), "compiled");
  char *depfile = path_with_extension(output, ".d");
  const char *rest[] = {"-o", output, "-MD", "-MT", "compiled", "-MF", depfile};
  FOR_EACH_IN_ARRAY (word, rest)
    strings_add(command, *word);
  Text product = {0};
  if (process_run(command, NULL) == 0) {
    product = file_read(output);
    Text rule = file_read(depfile);
    *sources = depfile_prerequisites(rule.data);
    text_finish(&rule);
  }
  FOR_EACH (path, sources) {
    char *absolute = path_absolute(*path);
    free(*path);
    *path = absolute;
  }
  if (!strings_contain(sources, source))
    strings_add(sources, source);
  free(output);
  free(depfile);
  return product;
}

Text compile_cached(Strings *command, const char *source, Strings *dependencies) {
  Text product = {0};
  Strings sources = {0};
  CacheEntry entry = cache_entry_open(command, source);
  if (!cache_entry_read(&entry, &sources, &product)) {
    product = run_compiler(command, source, &sources);
    if (product.length)
      cache_entry_write(&entry, &sources, &product);
  }
  FOR_EACH (path, &sources)
    if (file_exists(*path))
      strings_add(dependencies, *path);
  strings_finish(&sources);
  cache_entry_finish(&entry);
  return product;
}

char *compiled_name(const char *path, const char *triple) {
  return string_format("%s for %s", path, triple);
}

// Debug info and value names tell the parameters' names, and which pointers are const.
static Text compile_source(const char *path, const Target *target, const RuntimeBuild *build,
                           Strings *dependencies) {
  char *source = path_absolute(path);
  Strings command = compile_command(target, build->compiler);
  strings_add_words(&command, "-c -emit-llvm -O2 -g -fno-discard-value-names");
  strings_add_all(&command, &build->flags);
  // Flags may hold relative paths.
  if (build->flags.count) {
    strings_add(&command, "-working-directory");
    vector_push(&command, path_absolute("."));
  }
  strings_add_words(&command, string_ends_with(source, ".c") ? "-x c" : "-x c++");
  strings_add(&command, source);
  Text bitcode = compile_cached(&command, source, dependencies);
  strings_finish(&command);
  free(source);
  return bitcode;
}

Text compile_runtime(const char *path, const Target *target, const RuntimeBuild *build,
                     Strings *dependencies) {
  if (!file_exists(path))
    fatal("%s: cannot read: %s\nCheck the path of the runtime.", path, strerror(errno));
  char *name = compiled_name(path, target_is_cpu_device(target) ? "a device" : target->triple);
  Text bitcode =
      file_is_supplied(name) ? file_read(name) : compile_source(path, target, build, dependencies);
  free(name);
  if (!bitcode.length)
    fatal("%s: the runtime does not compile for %s\n%s", path, target->triple,
          target->is_gpu ? "A GPU has no C library: put host code under #if !INSTRUMENTOR_ON_GPU."
                         : "Mend the errors above.");
  return bitcode;
}
