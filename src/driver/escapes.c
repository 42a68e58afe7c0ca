#include "driver/escapes.h"

#include "catalog/options.h"
#include "ir/module.h"
#include "plan/marks.h"
#include "support/archive.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <llvm-c/BitReader.h>

// What cannot be read is for the linker to complain of.
static bool is_plain_bitcode(const Member *member) {
  if (!member_is_bitcode(member))
    return false;
  LLVMContextRef context = ir_context_create_silent();
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(member->bytes, member->length, "", false);
  LLVMModuleRef module;
  bool is_plain = !memmem(member->bytes, member->length, DEFAULT_PREFIX, strlen(DEFAULT_PREFIX)) &&
                  !LLVMParseBitcodeInContext2(context, buffer, &module) &&
                  !module_is_instrumented(module);
  LLVMContextDispose(context);
  LLVMDisposeMemoryBuffer(buffer);
  return is_plain;
}

static void check_input(const char *path) {
  Text contents = file_map(path);
  Members members = archive_members(&contents);
  bool has_plain = false;
  FOR_EACH (member, &members)
    has_plain = has_plain || is_plain_bitcode(member);
  if (has_plain)
    diagnose(SEVERITY_WARNING,
             "%s: this bitcode is not instrumented, and is linked as it is\n"
             "Compile its source with instrumentor, or pass it through 'instrumentor rewrite'.",
             path);
  vector_finish(&members);
  file_unmap(&contents);
}

// The system's libraries are large, and are not the user's to instrument.
static void check_library(const Job *link, const char *name) {
  FOR_EACH (word, link)
    if (string_starts_with(*word, "-L") && !string_starts_with(*word, "-L/usr/") &&
        !string_starts_with(*word, "-L/lib")) {
      char *path = string_format("%s/lib%s.a", *word + strlen("-L"), name);
      check_input(path);
      free(path);
    }
}

static void check_link(const Job *link) {
  for (size_t i = 1; i < link->count; i++) {
    const char *word = link->items[i], *extension = strrchr(word, '.');
    if (string_starts_with(word, "-l"))
      check_library(link, word + strlen("-l"));
    else if (extension && string_is_one_of(extension, ".o .a .obj .lo") && !job_is_value(link, i) &&
             !string_starts_with(word, "/usr/"))
      check_input(word);
  }
}

void escapes_warn(const JobList *list) {
  FOR_EACH (job, &list->jobs) {
    const char *language = job_value(job, "-x");
    if (job_is_elf_link(job))
      check_link(job);
    else if (language && string_starts_with(language, "f95") && !job_is_fortran(job))
      diagnose(SEVERITY_WARNING,
               "%s: this Fortran is not instrumented, since clang hands it to %s\n"
               "Compile it with 'instrumentor fc'.",
               *vector_last(job), path_base_name(job->items[0]));
  }
}
