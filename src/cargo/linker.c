#include "cargo/cargo.h"

#include "driver/jobs.h"
#include "ir/binary_cache.h"
#include "ir/module.h"
#include "link/allocators.h"
#include "support/archive.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"
#include "support/process.h"
#include "support/response_file.h"

static const char *variable_or(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value ? value : fallback;
}

static char *new_temporary(const char *extension) {
  static unsigned count;
  return string_format("%s/%u%s", folder_for_temporaries(), count++, extension);
}

// Rust has names of its own for targets, such as riscv64gc. The bitcode has LLVM's.
static void add_target(Strings *command, const Member *bitcode) {
  char *triple = ir_bitcode_triple(bitcode->bytes, bitcode->length);
  if (triple)
    vector_push(command, string_format("--target=%s", triple));
  free(triple);
}

static Strings compiler_command(const Member *bitcode) {
  Strings command = {0};
  if (getenv(CARGO_IS_PLAIN)) {
    vector_push(&command, installation_llvm_program("clang"));
  } else {
    Strings options = strings_split(variable_or(CARGO_OPTIONS, ""), CARGO_SEPARATOR);
    vector_push(&command, installation_program());
    strings_add(&command, "cc");
    strings_add_all(&command, &options);
    strings_finish(&options);
  }
  vector_push(&command, string_format("-O%s", variable_or(CARGO_LEVEL, "0")));
  add_target(&command, bitcode);
  strings_add_words(&command, "-fPIC -ffunction-sections -fdata-sections -Wno-override-module -c");
  return command;
}

static void run_or_fail(Strings *command, const char *origin) {
  if (process_run(command, NULL))
    fatal("%s: its bitcode could not be compiled\nThe LLVM that 'rustc -vV' names must be no newer "
          "than that of instrumentor.",
          origin);
  strings_finish(command);
}

// Returns the path of a temporary file.
static char *object_of(const Member *member, const char *origin) {
  char *copy = new_temporary(member_is_bitcode(member) ? ".bc" : ".o");
  output_stage(copy, member->bytes, member->length);
  output_commit();
  if (!member_is_bitcode(member))
    return copy;
  char *object = new_temporary(".o");
  Strings command = compiler_command(member);
  vector_push(&command, copy);
  strings_add(&command, "-o");
  strings_add(&command, object);
  run_or_fail(&command, origin);
  return object;
}

static char *library_of(const Members *members, const char *origin) {
  char *library = new_temporary(".a");
  Strings command = {0};
  vector_push(&command, installation_llvm_program("llvm-ar"));
  strings_add(&command, "qcs");
  strings_add(&command, library);
  FOR_EACH (member, members)
    vector_push(&command, object_of(member, origin));
  run_or_fail(&command, origin);
  return library;
}

// Returns the path of the same object or library without bitcode, which may be `path` itself.
static char *machine_code_of(const char *path) {
  Text contents = file_read(path);
  Members members = archive_members(&contents);
  bool has_bitcode = false;
  FOR_EACH (member, &members)
    has_bitcode |= member_is_bitcode(member);
  bool is_library = string_ends_with(path, ".rlib") || string_ends_with(path, ".a");
  char *result = !has_bitcode ? string_copy(path)
                 : is_library ? library_of(&members, path)
                              : object_of(members.items, path);
  vector_finish(&members);
  text_finish(&contents);
  return result;
}

// The linker would pass over a library of which nothing is used, and coverage then lack its lines.
static void add_whole_library(Strings *command, const char *path, const char *uncompiled) {
  Text contents = file_read(path);
  Members members = archive_members(&contents), others = {0};
  FOR_EACH (member, &members)
    if (member_is_bitcode(member))
      vector_push(command, object_of(member, path));
    else
      vector_push(&others, *member);
  vector_push(command, library_of(&others, path));
  vector_push(command, machine_code_of(uncompiled));
  vector_finish(&members);
  vector_finish(&others);
  text_finish(&contents);
}

static void add_input(Strings *command, const char *path) {
  char *uncompiled = path_with_extension(path, UNCOMPILED_EXTENSION);
  if (string_ends_with(path, ".rlib") && !getenv(CARGO_IS_PLAIN) && file_exists(uncompiled))
    add_whole_library(command, path, uncompiled);
  else
    vector_push(command, machine_code_of(path));
  free(uncompiled);
}

int cargo_finish_library(const char *path) {
  char *finished = machine_code_of(path);
  Text contents = file_read(finished);
  output_write(path, &contents);
  text_finish(&contents);
  free(finished);
  return STATUS_DONE;
}

// Null if none of the objects is bitcode.
static char *triple_of_objects(const Strings *words) {
  char *triple = NULL;
  FOR_EACH (word, words)
    if (!triple && **word != '-' && string_ends_with(*word, ".o")) {
      Text contents = file_read(*word);
      Members members = archive_members(&contents);
      if (members.count && member_is_bitcode(members.items))
        triple = ir_bitcode_triple(contents.data, contents.length);
      vector_finish(&members);
      text_finish(&contents);
    }
  return triple;
}

int cargo_run_linker(const Strings *words) {
  Strings given = response_files_expand(words), command = {0};
  strings_add(&command, variable_or(CARGO_LINKER, "cc"));
  if (getenv(CARGO_UNCOMPILED))
    vector_push(&command, machine_code_of(getenv(CARGO_UNCOMPILED)));
  FOR_EACH (word, &given)
    if (**word != '-' && (string_ends_with(*word, ".o") || string_ends_with(*word, ".rlib")))
      add_input(&command, *word);
    else if (!string_starts_with(*word, "-Wl,-plugin-opt"))
      strings_add(&command, *word);
  char *triple =
      getenv(CARGO_WATCHES) && !getenv(CARGO_IS_PLAIN) ? triple_of_objects(&given) : NULL;
  int status = triple ? allocators_link(&(LinkCommand){&command, true, triple})
                      : process_run(&command, NULL);
  if (!status && getenv(CARGO_NAMES_CODE) && !getenv(CARGO_IS_PLAIN) && job_value(&given, "-o"))
    binary_cache_keep(job_value(&given, "-o"));
  free(triple);
  strings_finish(&command);
  strings_finish(&given);
  return status;
}
