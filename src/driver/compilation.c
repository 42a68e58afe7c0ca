#include "driver/compilation.h"

#include "driver/messages.h"
#include "rewrite.h"
#include "support/depfile.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/output.h"
#include "support/process.h"

#include <sys/stat.h>

// A front-end job ends in "-x LANGUAGE INPUT".
enum { INPUT_WORDS = 3 };

static bool is_optimised(const Job *job) {
  return job_has_prefix(job, "-O") && !strings_contain(job, "-O0");
}

// Options that one half must not get, because the other one does what they ask for.
typedef enum { FRONT = 1, BACK = 2, EARLY_FRONT = 4, LATE_BACK = 8, MAP = 16 } Half;

static const struct {
  const char *prefix;
  unsigned withheld_from;
  bool has_value;
} divided_options[] = {
    {"-fembed-offload-object=", FRONT, false},
    {"-ffat-lto-objects", FRONT, false},
    {"-dependency-file", BACK, true},
    {"-serialize-diagnostic-file", BACK, true},
    {"-fmodule-output=", BACK, false},
    {"-ftime-trace", BACK, false},
    {"-fcolor-diagnostics", BACK, false},
    {"-opt-record-", EARLY_FRONT | LATE_BACK, true},
    {"-debug-info-kind=", MAP, false},
    {"-fcoverage-mcdc", MAP, false},
    // Their passes have run, and must not again.
    {"-fsanitize", LATE_BACK, false},
    {"-fprofile-", LATE_BACK, false},
    {"-fmemory-profile", LATE_BACK, false},
    {"-coverage-", LATE_BACK, false},
};

// How many words, from this one on, the half does not get.
static size_t withheld_words(const char *word, unsigned half) {
  FOR_EACH_IN_ARRAY (option, divided_options)
    if (option->withheld_from & half && string_starts_with(word, option->prefix))
      return option->has_value ? 2 : 1;
  return half & BACK && string_equals(word, "-v");
}

static Job words_for(const Job *job, size_t count, unsigned half) {
  Job words = {0};
  for (size_t i = 0; i < count;) {
    size_t withheld = job_is_value(job, i) ? 0 : withheld_words(job->items[i], half);
    if (!withheld)
      strings_add(&words, job->items[i]);
    i += withheld ? withheld : 1;
  }
  return words;
}

static void make_bitcode_the_output(Job *half, const char *bitcode) {
  // As bitcode, a split LTO unit would be two modules.
  const char *action = strings_contain(half, "-fsplit-lto-unit") ? "-emit-llvm" : "-emit-llvm-bc";
  size_t action_position = job_codegen_action(half);
  for (size_t i = 1; i < half->count; i++) {
    bool is_output = string_equals(half->items[i - 1], "-o") && !job_is_value(half, i - 1);
    if (is_output || i == action_position) {
      free(half->items[i]);
      half->items[i] = string_copy(is_output ? bitcode : action);
    }
  }
}

static void drop_word(Job *half, const char *dropped) {
  size_t count = 0;
  FOR_EACH (word, half)
    if (string_equals(*word, dropped))
      free(*word);
    else
      half->items[count++] = *word;
  half->count = count;
}

// The front end uses its own kind of profile by itself. With Clang 19, only the file tells the
// kind.
static bool is_profile_for_optimiser(const char *path) {
  enum { BYTE_OF_KINDS = 15, OF_IR = 0x01, OF_MEMORY = 0x40 };
  Text profile = file_map(path);
  bool is_so = profile.length > BYTE_OF_KINDS && profile.data[BYTE_OF_KINDS] & (OF_IR | OF_MEMORY);
  file_unmap(&profile);
  return is_so;
}

static bool has_pipeline_for_profiles(const Job *job) {
  static const char *const starts[] = {"-fdebug-info-for-profiling", "-fpseudo-probe-for-profiling",
                                       "-fprofile-instrument=llvm",  "-fprofile-instrument=csllvm",
                                       "-fprofile-sample-use=",      "-fmemory-profile-use="};
  FOR_EACH_IN_ARRAY (start, starts)
    if (job_has_prefix(job, *start))
      return true;
  static const char use[] = "-fprofile-instrument-use-path=";
  FOR_EACH (word, job)
    if (string_starts_with(*word, use))
      return is_profile_for_optimiser(*word + strlen(use));
  return false;
}

// Line tables alone name an inlined A::run and B::run both "run". The option that mends this also
// picks the optimiser's pipeline for profiles, which would inline other calls than the plain build.
static void ask_for_full_names(Job *half) {
  if (!has_pipeline_for_profiles(half))
    strings_add_words(half, "-mllvm -enable-npm-pgo-inline-deferral=false");
  strings_add(half, "-fdebug-info-for-profiling");
}

static void add_clang_front_options(Job *half, Needs needs) {
  if (needs_name_code(needs) && strings_contain(half, "-debug-info-kind=line-tables-only"))
    ask_for_full_names(half);
  // The names of blocks tell where a loop's body begins, and which branches are the source's.
  if (needs.stages & 1U << STAGE_MID || needs.has_coverage)
    drop_word(half, "-discard-value-names");
  // An empty destructor would become an alias of its base's.
  if (needs.has_coverage && is_optimised(half))
    drop_word(half, "-mconstructor-aliases");
  // This option only makes clang mark the scopes of variables at -O0 too.
  if (needs.stages & 1U << STAGE_MID && needs.wants_scopes && !job_has_prefix(half, "-fsanitize="))
    strings_add(half, "-fsanitize-address-use-after-scope");
}

static int run_front_half(const Job *job, Needs needs, const char *bitcode) {
  bool is_early = needs.stages & BEFORE_OPTIMISING;
  Job half = words_for(job, job->count, FRONT | (is_early ? EARLY_FRONT : 0));
  make_bitcode_the_output(&half, bitcode);
  // Flang has no option to skip LLVM's passes. Its own must run, or the program would get other
  // sums and larger temporaries.
  if (is_early)
    strings_add_words(&half, job_is_fortran(job)
                                 ? "-mllvm -opt-bisect-limit=0 -mllvm -opt-bisect-verbose=false"
                                 : "-disable-llvm-passes");
  if (!job_is_fortran(job))
    add_clang_front_options(&half, needs);
  int status = process_run(&half, NULL);
  strings_finish(&half);
  return status;
}

// The options for a map change clang's branches, so it takes a run of its own. Returns the path of
// the map, or null.
static char *make_coverage_map(const Job *job) {
  if (job_is_fortran(job) || !job_has_prefix(job, "-debug-info-kind=") ||
      !file_is_regular(*vector_last(job)))
    return NULL;
  char *path = path_join(folder_for_temporaries(), "map.bc");
  Job half = words_for(job, job->count, FRONT | BACK | LATE_BACK | MAP);
  make_bitcode_the_output(&half, path);
  strings_add_words(&half, "-w -disable-llvm-passes -fprofile-instrument=clang -fcoverage-mapping "
                           "-mllvm -enable-name-compression=false");
  FOR_EACH (word, job)
    if (string_starts_with(*word, "-fdebug-prefix-map=") ||
        string_starts_with(*word, "-fdebug-compilation-dir="))
      vector_push(&half, string_format("-fcoverage%s", *word + strlen("-fdebug")));
  Text messages = {0};
  if (process_run(&half, &messages)) {
    diagnose(SEVERITY_WARNING,
             "%s: coverage will lack the functions that nothing calls, since clang "
             "-fcoverage-mapping has failed:\n%s",
             *vector_last(job), text_string(&messages));
    free(path);
    path = NULL;
  }
  text_finish(&messages);
  strings_finish(&half);
  return path;
}

// Clang reads DataFlowSanitizer's lists of native functions only along with a source.
static void add_dataflow_lists(Job *half, const Job *job) {
  bool is_wanted = false;
  FOR_EACH (word, job)
    is_wanted |= string_starts_with(*word, "-fsanitize=") && strstr(*word, "dataflow");
  FOR_EACH (word, job)
    if (is_wanted && (string_starts_with(*word, "-fsanitize-ignorelist=") ||
                      string_starts_with(*word, "-fsanitize-system-ignorelist="))) {
      strings_add(half, "-mllvm");
      vector_push(half, string_format("-dfsan-abilist%s", strchr(*word, '=')));
    }
}

static void add_clang_back_options(Job *half, const Job *job, bool is_early) {
  if (is_early) {
    add_dataflow_lists(half, job);
    // Hooks may keep a loop from being vectorised as a pragma asks, which must not fail the build.
    strings_add(half, "-Wno-error=pass-failed");
  }
  // What LTO needs, such as the summary, is itself made by passes. So is the knowledge of what an
  // AMD kernel does not use, without which it asks for services that a GPU's runtime may lack.
  const char *triple = job_value(job, "-triple");
  if (!is_early && !job_has_prefix(job, "-flto") &&
      !(triple && string_starts_with(triple, "amdgcn")))
    strings_add(half, "-disable-llvm-passes");
  // The places in its diagnostics are offsets into a source that it does not have.
  strings_add_words(half, "-fno-caret-diagnostics -fno-show-source-location "
                          "-Wno-unknown-warning-option -Wno-override-module");
}

// The bitcode comes on stdin, so that no temporary name can reach the output. With `optimised`, the
// work stops before code generation, and goes to that file.
static int run_back_half(const Job *job, bool is_early, const char *bitcode,
                         const char *optimised) {
  Job half = words_for(job, job->count - INPUT_WORDS,
                       BACK | (is_early ? 0 : LATE_BACK) | (optimised ? FRONT : 0));
  if (optimised)
    make_bitcode_the_output(&half, optimised);
  if (!job_is_fortran(job))
    add_clang_back_options(&half, job, is_early);
  strings_add_words(&half, "-x ir -");
  Text messages;
  int status = process_run_with_input(&half, bitcode, &messages);
  Job plain = words_for(job, job->count, BACK);
  strings_add_words(&plain, "-o /dev/null");
  messages_print_placed(&messages, &plain);
  if (status)
    diagnose(SEVERITY_ERROR, "%s: generating code failed", *vector_last(job));
  text_finish(&messages);
  strings_finish(&plain);
  strings_finish(&half);
  return status;
}

// The build system then compiles again when the config or the runtime changes.
static void extend_depfile(const Job *job, const Strings *dependencies) {
  const char *path = job_value(job, "-dependency-file");
  if (!path || !file_is_regular(path))
    return;
  Text old = file_read(path);
  Text extended = depfile_extend(old.data, dependencies, strings_contain(job, "-MP"));
  output_write(path, &extended);
  text_finish(&old);
  text_finish(&extended);
}

int compilation_parse(Needs needs, const Job *job) {
  Job whole = words_for(job, job->count, 0);
  add_clang_front_options(&whole, needs);
  int status = process_run(&whole, NULL);
  strings_finish(&whole);
  return status;
}

// `rewrite` has all but the files and the stage. If there is only one, all runtimes are applied.
static void instrument(Rewrite rewrite, const Job *job, unsigned stages, Stage stage,
                       const char *bitcode) {
  bool is_final = stage == STAGE_LATE && is_optimised(job) && !job_has_prefix(job, "-flto");
  rewrite.stage = stages & (stages - 1) ? stage : STAGE_ANY;
  rewrite.input = rewrite.output = bitcode;
  rewrite.clean_up = stages >> stage > 1 ? CLEAN_UP_NONE
                     : is_final          ? CLEAN_UP_THOROUGH
                                         : CLEAN_UP_LIGHT;
  rewrite.is_optimised_next = is_optimised(job) && !is_final;
  rewrite.is_late_stage_unoptimised = !is_optimised(job) && stages & 1U << STAGE_LATE;
  rewrite.chosen_stage = stage;
  if (rewrite.offload)
    rewrite.offload->stage = rewrite.stage;
  rewrite_module(&rewrite);
  output_commit();
}

// A sanitizer would take a counter's offset for an address.
static bool can_postpone(const Job *job) {
  return is_optimised(job) && !job_has_prefix(job, "-fsanitize");
}

// Flang, or a build for link-time optimisation, optimises again after a late rewrite, which is not
// worth it for counts alone.
static bool should_postpone_counts(const Job *job, bool has_late) {
  return has_late || (!job_is_fortran(job) && !job_has_prefix(job, "-flto"));
}

int compilation_run(const Recipe *recipe, Needs needs, const Job *job, Offload *offload) {
  char *bitcode = path_join(folder_for_temporaries(), "module.bc"),
       *optimised = path_join(folder_for_temporaries(), "optimised.bc");
  unsigned stages = needs.stages ? needs.stages : 1U << STAGE_LATE;
  bool is_early = stages & BEFORE_OPTIMISING, has_late = stages & 1U << STAGE_LATE,
       has_postponed = false;
  Strings dependencies = {0};
  FOR_EACH (path, &recipe->config_paths)
    vector_push(&dependencies, path_absolute(*path));
  Rewrite rewrite = {.recipe = recipe,
                     .input_name = file_display_name(*vector_last(job)),
                     .is_from_compiler = true,
                     .has_postponed = !offload && can_postpone(job) ? &has_postponed : NULL,
                     .postpones_counts = should_postpone_counts(job, has_late),
                     .offload = offload,
                     .dependencies = &dependencies};
  int status = run_front_half(job, needs, bitcode);
  // To a host, a GPU's functions would all seem unused, and the reverse.
  char *map =
      status == 0 && needs.has_coverage && is_early && !offload ? make_coverage_map(job) : NULL;
  rewrite.coverage_map = map;
  for (Stage stage = STAGE_EARLY; status == 0 && stage < STAGE_LATE; stage++)
    if (stages & 1U << stage) {
      instrument(rewrite, job, stages, stage, bitcode);
      rewrite.coverage_map = NULL;
    }
  bool is_twice = is_early && (has_late || has_postponed);
  if (status == 0 && is_early)
    status = run_back_half(job, true, bitcode, is_twice ? optimised : NULL);
  if (status == 0 && (has_late || has_postponed)) {
    rewrite.only_completes = !has_late;
    instrument(rewrite, job, stages, STAGE_LATE, is_twice ? optimised : bitcode);
    status = run_back_half(job, false, is_twice ? optimised : bitcode, NULL);
  }
  if (status == 0)
    extend_depfile(job, &dependencies);
  strings_finish(&dependencies);
  free(map);
  free(bitcode);
  free(optimised);
  return status;
}
