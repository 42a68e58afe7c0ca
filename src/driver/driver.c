#include "driver/driver.h"

#include "driver/compilation.h"
#include "driver/escapes.h"
#include "driver/exports.h"
#include "driver/gpu.h"
#include "driver/preprocessed.h"
#include "driver/separate_sources.h"
#include "ir/binary_cache.h"
#include "ir/compat.h"
#include "link/allocators.h"
#include "recipe/files.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/guard.h"
#include "support/installation.h"
#include "support/process.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// `extra` comes ahead of the user's arguments, which so have the last word.
static Strings compiler_command(const Driver *driver, const Strings *extra) {
  Strings command = {0};
  strings_add(&command, driver->compiler);
  strings_add_all(&command, extra);
  strings_add_all(&command, driver->arguments);
  return command;
}

static int run_compiler(const Driver *driver, const Strings *extra, Text *captured) {
  Strings command = compiler_command(driver, extra);
  int status = process_run(&command, captured);
  strings_finish(&command);
  return status;
}

static bool wants_colour(void) {
  const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
  return isatty(STDERR_FILENO) && terminal && !string_equals(terminal, "dumb") &&
         !(refusal && *refusal);
}

// So that <instrumentor/annotate.h> is found under any prefix. The system's own folder is left out,
// since a build for another target must not see the rest of it.
static void add_include_folder(Strings *arguments) {
  char *folder = installation_include_folder();
  if (!string_is_one_of(folder, "/usr/include /usr/local/include")) {
    strings_add(arguments, "--start-no-unused-arguments");
    vector_push(arguments, string_format("-idirafter%s", folder));
    strings_add(arguments, "--end-no-unused-arguments");
  }
  free(folder);
}

// The compiler cannot see the terminal while its output is captured.
static Strings prepare_arguments(const Driver *driver) {
  Strings arguments = strings_split(wants_colour() ? "-fcolor-diagnostics" : "", " ");
  if (!driver->is_fortran && !strings_contain(driver->arguments, "-###"))
    add_include_folder(&arguments);
  FOR_EACH (word, driver->arguments) {
    bool is_automatic = string_equals(*word, "-fdiagnostics-color=auto") && wants_colour();
    strings_add(&arguments, is_automatic ? "-fcolor-diagnostics" : *word);
  }
  return arguments;
}

// False if the compiler rejects the arguments.
static bool list_jobs(const Driver *driver, JobList *list) {
  Strings extra = strings_split("-###", " ");
  Text output = {0};
  int status = run_compiler(driver, &extra, &output);
  *list = job_list_parse(text_string(&output));
  strings_finish(&extra);
  text_finish(&output);
  return status == 0;
}

static unsigned ask_version(const Driver *driver) {
  Driver bare = {.compiler = driver->compiler, .arguments = &(Strings){0}};
  JobList list;
  list_jobs(&bare, &list);
  job_list_finish(&list);
  return list.version;
}

// An LLVM reads only the bitcode of its own or an older version, and ours goes both ways.
static void check_version(const Driver *driver, unsigned version) {
  unsigned ours = ir_llvm_major_version();
  if (!version)
    version = ask_version(driver);
  const char *wanted = driver->is_fortran ? "flang" : "clang";
  if (!version)
    fatal("%s is not %s, so it makes no LLVM bitcode\nUse --compiler %s-%u.", driver->compiler,
          wanted, wanted, ours);
  if (version != ours)
    fatal("%s is %s %u, but instrumentor is built with LLVM %u, and bitcode cannot make the "
          "round trip between them\nUse --compiler %s-%u.",
          driver->compiler, wanted, version, ours, wanted, ours);
}

static bool watches_allocations(const Driver *driver, const JobList *list) {
  return recipe_needs(driver->recipe, list->triple, false).services & WATCHES_ALLOCATIONS;
}

static int link_only(const Driver *driver, const JobList *list, const Job *link) {
  Strings exports = exports_for_link(driver->recipe, list->triple, link), extra = {0};
  FOR_EACH (option, &exports) {
    strings_add(&extra, "-Xlinker");
    strings_add(&extra, *option);
  }
  Strings command = compiler_command(driver, &extra);
  int status = watches_allocations(driver, list)
                   ? allocators_link(&(LinkCommand){&command, true, list->triple})
                   : process_run(&command, NULL);
  strings_finish(&exports);
  strings_finish(&extra);
  strings_finish(&command);
  return status;
}

static int run_plain_job(const Driver *driver, const JobList *list, Job *job, Needs needs) {
  if (!job_is_elf_link(job))
    return process_run(job, NULL);
  Strings exports = exports_for_link(driver->recipe, list->triple, job);
  strings_add_all(job, &exports);
  strings_finish(&exports);
  int status = needs.services & WATCHES_ALLOCATIONS
                   ? allocators_link(&(LinkCommand){job, .triple = list->triple})
                   : process_run(job, NULL);
  if (status)
    diagnose(SEVERITY_ERROR, "linker command failed with exit code %d", status);
  return status;
}

static bool mentions_any(const Job *job, const Strings *paths) {
  FOR_EACH (path, paths)
    if (strings_contain(job, *path))
      return true;
  return false;
}

// As clang does, this leaves no stale output, so that the build system will try again.
static void discard(const char *output) {
  struct stat status;
  if (lstat(output, &status) == 0 && S_ISREG(status.st_mode) && !string_equals(output, "-"))
    unlink(output);
}

// After a failure, the jobs that do not need its output still run.
static int run_jobs(const Driver *driver, const JobList *list) {
  Offload fresh = gpu_offload_of(list);
  fresh.slot_count = recipe_slot_count(driver->recipe);
  fresh.recipe_hash = recipe_hash_of_names(driver->recipe);
  Offload offload = fresh;
  Needs needs = recipe_needs(driver->recipe, list->triple, fresh.api);
  if (driver->stage)
    needs = (Needs){1U << driver->stage, .wants_scopes = true, needs.has_coverage, needs.services};
  if (needs.has_coverage && fresh.is_linked_later && recipe_may_instrument_gpu(driver->recipe))
    diagnose(SEVERITY_WARNING, "coverage will list a file's device code only if some of it runs, "
                               "since that code is linked later");
  Strings missing = {0};
  int result = 0;
  FOR_EACH (job, &list->jobs) {
    const char *output = job_value(job, "-o");
    bool is_offloaded = offload.api && (gpu_job_is_device(job) || gpu_job_is_host(job));
    offload.is_on_device = gpu_job_is_device(job);
    int status = STATUS_FAILED;
    if (!mentions_any(job, &missing) && !(result && offload.api)) {
      if (strings_contain(driver->arguments, "-v"))
        job_print(job);
      status = !job_codegen_action(job) ? run_plain_job(driver, list, job, needs)
               : is_offloaded && gpu_job_only_parses(job)
                   ? compilation_parse(needs, job)
                   : compilation_run(driver->recipe, needs, job, is_offloaded ? &offload : NULL);
      if (status && output)
        discard(output);
    }
    if (gpu_job_is_host(job) && job_codegen_action(job))
      offload = fresh;
    if (status && output)
      strings_add(&missing, output);
    result = result ? result : status;
  }
  strings_finish(&missing);
  return result;
}

// The driver writes the entry of a compilation database itself, and not under -###.
static void write_database_entry(const Driver *driver) {
  if (!job_has_prefix(driver->arguments, "-MJ"))
    return;
  Strings extra = strings_split("-fdriver-only -w", " ");
  run_compiler(driver, &extra, NULL);
  strings_finish(&extra);
}

static int drive(const Driver *driver);

static int compile_then_link(const Driver *driver, const JobList *list, const Job *link) {
  SeparateCommands commands = separate_commands_of(driver->arguments, list);
  Driver step = *driver;
  int status = 0;
  FOR_EACH (compilation, &commands.compilations) {
    step.arguments = compilation;
    status = status ? status : drive(&step);
  }
  step.arguments = &commands.link;
  status = status ? status : link_only(&step, list, link);
  separate_commands_finish(&commands);
  return status;
}

static int drive(const Driver *driver) {
  JobList list;
  bool is_valid = list_jobs(driver, &list) && !strings_contain(driver->arguments, "-###");
  check_version(driver, list.version);
  bool compiles = false;
  const Job *link = NULL;
  FOR_EACH (job, &list.jobs) {
    compiles |= is_valid && job_codegen_action(job);
    link = is_valid && job_is_elf_link(job) ? job : link;
    if (job_value(job, "-isysroot"))
      compile_use_sysroot(job_value(job, "-isysroot"));
    FOR_EACH (word, job)
      if (string_starts_with(*word, "--sysroot="))
        compile_use_sysroot(strchr(*word, '=') + 1);
  }
  if (is_valid)
    escapes_warn(&list);
  preprocessed_take_inputs(&list);
  if (compiles || link)
    recipe_read(driver->recipe);
  int status;
  if (link && gpu_link_needs_driver(&list)) {
    status = compiles ? compile_then_link(driver, &list, link) : link_only(driver, &list, link);
  } else if (compiles || (link && watches_allocations(driver, &list))) {
    gpu_refuse_unsupported(&list, driver->recipe);
    if (strings_contain(driver->arguments, "-v"))
      fputs(text_string(&list.banner), stderr);
    fputs(text_string(&list.diagnostics), stderr);
    write_database_entry(driver);
    status = run_jobs(driver, &list);
  } else {
    status = link ? link_only(driver, &list, link) : run_compiler(driver, &(Strings){0}, NULL);
    if (is_valid && !link && !status)
      preprocessed_embed_inputs(&list, driver->recipe);
  }
  if (link && !status && job_value(link, "-o") && !strings_contain(link, "-r") &&
      needs_name_code(recipe_needs(driver->recipe, list.triple, false)))
    binary_cache_keep(job_value(link, "-o"));
  job_list_finish(&list);
  return status;
}

int driver_run(const Driver *driver) {
  guard_die_of_interrupts();
  // The files that the jobs pass to each other then vanish with our own.
  setenv("TMPDIR", folder_for_temporaries(), true);
  Strings arguments = prepare_arguments(driver);
  Driver prepared = *driver;
  prepared.arguments = &arguments;
  int status = drive(&prepared);
  strings_finish(&arguments);
  return status;
}
