#include "link/shipped.h"

#include "build.h"
#include "ir/globals.h"
#include "link/compile.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"

#include <dirent.h>
#include <inttypes.h>

static const char *label_of(const char *triple) {
  static const struct {
    const char *triple, *label;
  } targets[] = {{BUILD_HOST_TRIPLE, "host"},
                 {"amdgcn-amd-amdhsa", "amdgcn"},
                 {"nvptx64-nvidia-cuda", "nvptx64"}};
  FOR_EACH_IN_ARRAY (target, targets)
    if (triples_are_compatible(target->triple, triple))
      return target->label;
  return NULL;
}

static char *prebuilt_path(const char *name, const char *label, const char *extension) {
  char *file = string_format("%s-%s.%s", name, label, extension);
  char *path = installation_runtime_file(file);
  free(file);
  return path;
}

// Only the core has code for particular processors. Its landing pads cost nothing where they are
// not enforced, and x18 may hold the program's shadow call stack.
static const char *flags_for_processor(const Target *target) {
  static const char *const flags[] = {
      [PROCESSOR_X86_64] = "-mgeneral-regs-only -fcf-protection=branch",
      [PROCESSOR_I386] = "-mgeneral-regs-only -march=i686 -fcf-protection=branch",
      [PROCESSOR_AARCH64] = "-mgeneral-regs-only -mbranch-protection=bti -ffixed-x18",
      [PROCESSOR_RISCV64] = "-mno-relax",
  };
  // Variants such as x32 and aarch64_be share a processor's name, but not its system calls.
  bool is_usual =
      LLVMByteOrder(target->layout) == LLVMLittleEndian && !string_ends_with(target->triple, "32");
  return target->is_linux && is_usual ? flags[target->processor] : NULL;
}

// `folder` has the layout of rt/, with abi/ in it.
static Strings start_command(LLVMModuleRef program, const char *folder) {
  Target target = target_of(program);
  if (!flags_for_processor(&target))
    fatal("%s: the shipped tools and the kit are not supported on %s\n"
          "They run on Linux for x86-64, i386, AArch64 and RISC-V 64, and on AMD and NVIDIA GPUs.",
          ir_source_name(program), target.triple);
  Strings command = compile_command(&target, NULL);
  strings_add_words(&command, "-std=c11 -O2 -I");
  strings_add(&command, folder);
  // Stores have one layout everywhere.
  if (target.processor == PROCESSOR_I386)
    strings_add(&command, "-malign-double");
  // The core can call no library, and a libgcc without landing pads would cost a program its BTI.
  if (target.processor == PROCESSOR_AARCH64)
    strings_add(&command, "-mno-outline-atomics");
  return command;
}

static char *build(Strings *command, const char *source, const char *name, LLVMModuleRef program) {
  const char *triple = target_of(program).triple;
  char *path = string_format("%s/%s-%s", folder_for_temporaries(), name, triple);
  Strings dependencies = {0};
  Text product = compile_cached(command, source, &dependencies);
  if (!product.length)
    fatal("%s: the kit does not compile for %s\nInstall that target's C library, with its headers.",
          ir_source_name(program), triple);
  output_write(path, &product);
  text_finish(&product);
  strings_finish(&dependencies);
  strings_finish(command);
  return path;
}

static char *source_folder(void) {
  char *script = installation_runtime_file("source/core/core.ld"), *core = path_folder(script),
       *folder = path_folder(core);
  free(script);
  free(core);
  return folder;
}

char *shipped_bitcode_path(const char *name, LLVMModuleRef program) {
  static const struct {
    const char *name, *source, *flags;
  } pieces[] = {BUILD_RUNTIME_PIECES};
  Target target = target_of(program);
  const char *label = label_of(target.triple);
  if (label && !target_is_cpu_device(&target))
    return prebuilt_path(name, label, "bc");
  char *folder = source_folder(), *source = string_format("%s/tools/%s.c", folder, name);
  Strings command = start_command(program, folder);
  FOR_EACH_IN_ARRAY (piece, pieces)
    if (string_equals(piece->name, name)) {
      free(source);
      source = path_join(folder, piece->source);
      strings_add_words(&command, piece->flags);
    }
  strings_add_words(&command, "-c -emit-llvm -fno-discard-value-names");
  strings_add(&command, source);
  char *path = build(&command, source, name, program);
  free(source);
  free(folder);
  return path;
}

// An object without the marks of branch protection would cost the whole program those.
char *shipped_early_path(LLVMModuleRef program, const Strings *definitions) {
  Target target = target_of(program);
  char *folder = source_folder(), *source = path_join(folder, "companions/early.c");
  Strings command = start_command(program, folder);
  strings_add_words(&command,
                    "-c -ffreestanding -fno-stack-protector -fasynchronous-unwind-tables");
  strings_add_words(&command, target_is_x86(&target) ? "-fcf-protection=full"
                              : target.processor == PROCESSOR_AARCH64
                                  ? "-mbranch-protection=standard"
                                  : "");
  strings_add_all(&command, definitions);
  strings_add(&command, source);
  char *path = build(&command, source, "early", program);
  free(source);
  free(folder);
  return path;
}

static uint64_t hash_core_sources(const char *root) {
  static const char *const parts[] = {"abi", "core", "services"};
  uint64_t sum = 0;
  FOR_EACH_IN_ARRAY (part, parts) {
    char *path = path_join(root, *part);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
      char *file = path_join(path, entry->d_name);
      sum += *entry->d_name == '.' ? 0 : file_hash(HASH_SEED, file);
      free(file);
    }
    if (folder)
      closedir(folder);
    free(path);
  }
  return sum;
}

char *shipped_core_path(LLVMModuleRef program) {
  Target target = target_of(program);
  char *host = prebuilt_path("core", "host", "elf");
  if (label_of(target.triple))
    return host;
  char *folder = source_folder();
  Strings command = start_command(program, folder);
  strings_add_words(&command, flags_for_processor(&target));
  strings_add_words(&command,
                    BUILD_CORE_FLAGS " -Os -fuse-ld=lld -shared -nostdlib -Wl,--no-undefined -T");
  vector_push(&command, path_join(folder, "core/core.ld"));
  Strings sources = strings_split(BUILD_CORE_SOURCES, " ");
  FOR_EACH (source, &sources)
    vector_push(&command, path_join(folder, *source));
  // For the cache, this machine's build of the core stands for its sources, but not for their parts
  // that only other processors get.
  vector_push(&command, string_format("-DHASH_OF_SOURCES=%" PRIu64, hash_core_sources(folder)));
  char *path = build(&command, host, "core", program);
  strings_finish(&sources);
  free(folder);
  free(host);
  return path;
}
