#include "link/declarations.h"

#include "ir/globals.h"
#include "support/diagnostic.h"

#include <ctype.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#define DECLARATION_PREFIX DEFAULT_PREFIX "declare_"

bool module_declares_tool(LLVMModuleRef module) {
  return LLVMGetNamedGlobal(module, DECLARATION_PREFIX "tool");
}

static const char *after(const char *name, const char *prefix) {
  return string_starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

static Declared read_value(const char *name, LLVMValueRef variable) {
  LLVMValueRef value = LLVMGetInitializer(variable);
  const char *string = variable_string(variable);
  bool is_number = LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
  return (Declared){string_copy(name), string ? string_copy(string) : NULL,
                    is_number ? LLVMConstIntGetZExtValue(value) : UINT64_MAX};
}

static const char *string_of(const char *path, LLVMValueRef variable) {
  const char *string = variable_string(variable);
  if (!string)
    fatal("%s: the value for '%s' is not a string\nWrite it in double quotes.", path,
          after(ir_name(variable), DECLARATION_PREFIX));
  return string;
}

static void read_stage(Declarations *declarations, const char *path, LLVMValueRef variable) {
  const char *stage = string_of(path, variable);
  if (!string_is_one_of(stage, STAGE_NAMES))
    fatal(
        "%s: INSTRUMENTOR_OPTION(stage): unknown stage '%s'\nIt is \"early\", \"mid\" or \"late\".",
        path, stage);
  declarations->stage = stage_named(stage);
}

static bool read_setting(Declarations *declarations, const char *what, LLVMValueRef variable) {
  static const char *const prefixes[] = {
      [AS_TEXT] = "text_setting_", [AS_FLAG] = "flag_setting_", [AS_NUMBER] = "number_setting_"};
  for (SettingType type = 0; type < COUNT_OF(prefixes); type++)
    if (after(what, prefixes[type])) {
      vector_push(&declarations->settings,
                  (DeclaredSetting){string_copy(after(what, prefixes[type])), type,
                                    LLVMGetInitializer(variable)});
      return true;
    }
  return false;
}

static unsigned services_named(const char *kind) {
  if (string_equals(kind, "stacks"))
    return USES_STACK | SAMPLES_STACK;
  if (string_equals(kind, "timeline"))
    return USES_FRAMES | USES_TIMELINE;
  return USES_FRAMES | USES_FRAME_ROWS |
         (string_equals(kind, "timed") ? TIMES_FRAMES : SAMPLES_FRAMES);
}

static void read_level(Declarations *declarations, const char *words) {
  char **const parts[] = {&declarations->level, &declarations->peak};
  FOR_EACH_IN_ARRAY (part, parts) {
    size_t length = strcspn(words, " ");
    **part = string_copy_bytes(words, length);
    words += length + (words[length] == ' ');
  }
  declarations->level_name = string_copy(words);
}

static void read_declaration(Declarations *declarations, const char *path, const char *what,
                             LLVMValueRef variable) {
  if (string_equals(what, "tool")) {
    Strings words = strings_split(string_of(path, variable), ", ");
    declarations->name = string_copy(words.count ? words.items[0] : "");
    for (size_t i = 1; i < words.count; i++)
      strings_add(&declarations->columns, words.items[i]);
    strings_finish(&words);
  } else if (string_equals(what, "weight")) {
    declarations->weight = strings_split(string_of(path, variable), ", ");
  } else if (string_equals(what, "label")) {
    declarations->label = string_copy(string_of(path, variable));
  } else if (string_equals(what, "coverage")) {
    declarations->coverage = string_copy(string_of(path, variable));
  } else if (string_equals(what, "level")) {
    read_level(declarations, string_of(path, variable));
  } else if (string_equals(what, "lost")) {
    declarations->lost = string_copy(string_of(path, variable));
  } else if (string_equals(what, "calls")) {
    declarations->services = services_named(string_of(path, variable));
  } else if (string_equals(what, "thread_state")) {
    declarations->thread_state_size = LLVMConstIntGetZExtValue(LLVMGetInitializer(variable));
  } else if (string_equals(what, "option_stage")) {
    read_stage(declarations, path, variable);
  } else if (after(what, "option_")) {
    vector_push(&declarations->options, read_value(after(what, "option_"), variable));
  } else if (after(what, "filter_") && string_of(path, variable)) {
    vector_push(&declarations->filters, read_value(after(what, "filter_"), variable));
  } else if (after(what, "unit_") && string_of(path, variable)) {
    vector_push(&declarations->units, read_value(after(what, "unit_"), variable));
  } else if (after(what, "merge_") && string_of(path, variable)) {
    vector_push(&declarations->mergings, read_value(after(what, "merge_"), variable));
  } else if (after(what, "mean_") && string_of(path, variable)) {
    vector_push(&declarations->means, read_value(after(what, "mean_"), variable));
  } else if (after(what, "table_")) {
    vector_push(&declarations->tables,
                own_table_parse(path, after(what, "table_"), string_of(path, variable)));
  } else if (after(what, "intercept_")) {
    vector_push(&declarations->interceptors, LLVMGetInitializer(variable));
  } else if (string_equals(what, "experiments")) {
    declarations->has_experiments = true;
  } else if (!read_setting(declarations, what, variable)) {
    fatal(
        "%s: unknown declaration '%s'\nCompile it with this instrumentor's <instrumentor/tool.h>.",
        path, what);
  }
}

static bool uses(LLVMModuleRef module, const char *name) {
  LLVMValueRef global = global_find(module, name);
  return global && LLVMGetFirstUse(global);
}

// A thread is first seen when it enters a function, so its callbacks need the calls too.
static unsigned services_needed(const Declarations *declarations, LLVMModuleRef module) {
  if (uses(module, CORE_PREFIX "count_path") || uses(module, CORE_PREFIX "counters_here"))
    return USES_FRAMES | USES_FRAME_ROWS;
  bool needs_frames = uses(module, CORE_PREFIX "call_path") ||
                      declarations->callbacks[ON_THREAD_START] ||
                      declarations->callbacks[ON_THREAD_END] || declarations->callbacks[ON_SAMPLE];
  return needs_frames ? USES_FRAMES : 0;
}

static unsigned traits_of(const Declarations *declarations, LLVMModuleRef module) {
  bool counts_at_paths =
      uses(module, CORE_PREFIX "count_at") || uses(module, CORE_PREFIX "counters_at");
  bool has_spans = false;
  FOR_EACH (table, &declarations->tables)
    has_spans |= string_equals(table->name, RESULT_SPANS_TABLE);
  return (counts_at_paths ? COUNTS_AT_PATHS : 0) | (has_spans ? HAS_SPANS : 0) |
         (declarations->tables.count ? HAS_OWN_TABLES : 0) |
         (uses(module, CORE_PREFIX "object_at") ? FINDS_OBJECTS : 0) |
         (uses(module, CORE_PREFIX "callers") ? FOLLOWS_CALLERS : 0);
}

static void check_column(const Declarations *declarations, const char *path, const char *macro,
                         const char *column) {
  if (column && !strings_contain(&declarations->columns, column))
    fatal("%s: %s: the tool has no column '%s'\nList it in INSTRUMENTOR_TOOL.", path, macro,
          column);
}

bool has_columns(const Strings *columns, const char *words) {
  Strings wanted = strings_split(words, " ");
  bool has_all = wanted.count >= 1 && strings_contain(columns, wanted.items[0]) &&
                 (wanted.count < 2 || strings_contain(columns, wanted.items[1]));
  strings_finish(&wanted);
  return has_all;
}

// A unit or a mean may be for the tool's columns, or for those of one of its own tables.
static void check_columns_of_any(const Declarations *declarations, const char *path,
                                 const char *macro, const char *words) {
  FOR_EACH (table, &declarations->tables)
    if (has_columns(&table->columns, words))
      return;
  Strings columns = strings_split(words, " ");
  for (size_t i = 0; i < columns.count && i < 2; i++)
    check_column(declarations, path, macro, columns.items[i]);
  strings_finish(&columns);
}

static void check_key(const Declarations *declarations, const char *path, const char *key) {
  if (!name_is_plain(key) ||
      string_is_one_of(
          key, "function file line depth base process rank thread kernel launches by_thread "
               "category at_line sampled_at bytes_sent short_name spread") ||
      (declarations->level && string_is_one_of(key, "recording history callers")) ||
      (declarations->coverage &&
       string_is_one_of(key,
                        "lines lines_run branches branches_taken branch_counts " RESULT_CHECKSUM_KEY
                        " " RESULT_UNCOMPILED_KEY)))
    fatal("%s: '%s' cannot name a column or a label\nUse letters, digits and underscores, and no "
          "key that results have already.",
          path, key);
}

static void check_level(const Declarations *declarations, const char *path) {
  check_column(declarations, path, "INSTRUMENTOR_LEVEL", declarations->level);
  check_column(declarations, path, "INSTRUMENTOR_LEVEL", declarations->peak);
  check_column(declarations, path, "INSTRUMENTOR_ON_LOST", declarations->lost);
  if (declarations->level && string_equals(declarations->level, declarations->peak))
    fatal("%s: INSTRUMENTOR_LEVEL: '%s' cannot be its own peak\nGive the peak another column.",
          path, declarations->level);
  if ((declarations->level || declarations->services & WATCHES_ALLOCATIONS) &&
      (declarations->services & MEASURES_TIME || declarations->coverage))
    fatal("%s: a tool that measures time or coverage cannot have a level or watch allocations\n"
          "Do that in a second tool beside it.",
          path);
  if (declarations->level && !(declarations->traits & COUNTS_AT_PATHS))
    fatal("%s: INSTRUMENTOR_LEVEL: nothing changes '%s'\nUse instrumentor_count_at for it.", path,
          declarations->level);
}

static void check_own_table(const Declarations *declarations, const char *path,
                            const OwnTable *table) {
  FOR_EACH (merging, &declarations->mergings)
    if (strings_contain(&table->columns, merging->name))
      fatal("%s: INSTRUMENTOR_LEAST or _MOST: the table %s has a column '%s', and those are always "
            "sums\nRename one of the two.",
            path, table->name, merging->name);
  Strings means = {0};
  FOR_EACH (mean, &declarations->means)
    if (has_columns(&table->columns, mean->string))
      strings_add(&means, mean->name);
  own_table_check_means(path, table, &means);
  strings_finish(&means);
}

static void check_tool(const Declarations *declarations, const char *path) {
  size_t count = declarations->columns.count;
  if (!name_is_plain(declarations->name))
    fatal("%s: INSTRUMENTOR_TOOL: '%s' cannot name a tool\nUse letters, digits and underscores.",
          path, declarations->name);
  if (count > MOST_OWN_COLUMNS)
    fatal("%s: INSTRUMENTOR_TOOL: %zu columns are too many\nA tool has at most %d.", path, count,
          MOST_OWN_COLUMNS);
  if (declarations->services & HAS_TIME_COLUMNS && count < TIMED_COLUMNS)
    fatal("%s: INSTRUMENTOR_%s needs three columns\nStart them with: calls, inclusive_ns, "
          "self_ns",
          path,
          declarations->services & TIMES_FRAMES    ? "TIME_CALLS"
          : declarations->services & SAMPLES_STACK ? "SAMPLE_STACKS"
                                                   : "SAMPLE_CALLS");
  if (declarations->services & USES_TIMELINE && count)
    fatal("%s: a tool with INSTRUMENTOR_TIMELINE has no columns\nCount in a second tool beside it.",
          path);
  FOR_EACH (column, &declarations->columns)
    check_key(declarations, path, *column);
  if (declarations->label)
    check_key(declarations, path, declarations->label);
  if (declarations->label && strings_contain(&declarations->columns, declarations->label))
    fatal("%s: INSTRUMENTOR_LABEL: '%s' is a column already", path, declarations->label);
  FOR_EACH (column, &declarations->weight)
    check_column(declarations, path, "INSTRUMENTOR_WEIGHT", *column);
  FOR_EACH (unit, &declarations->units)
    check_columns_of_any(declarations, path, "INSTRUMENTOR_UNIT", unit->name);
  check_column(declarations, path, "INSTRUMENTOR_COVERAGE", declarations->coverage);
  check_level(declarations, path);
  FOR_EACH (table, &declarations->tables)
    check_own_table(declarations, path, table);
  FOR_EACH (merging, &declarations->mergings)
    check_column(declarations, path, "INSTRUMENTOR_LEAST or _MOST", merging->name);
  FOR_EACH (mean, &declarations->means) {
    check_key(declarations, path, mean->name);
    check_columns_of_any(declarations, path, "INSTRUMENTOR_MEAN or _PERCENT", mean->string);
  }
}

// In the order that <instrumentor/tool.h> numbers them.
static void add_experiment_columns(Declarations *declarations, const char *path) {
  if (declarations->columns.count || declarations->label)
    fatal("%s: a tool with INSTRUMENTOR_EXPERIMENTS has no columns or label\nCount in a second "
          "tool beside it.",
          path);
  strings_add_words(&declarations->columns,
                    "experiments pieces microseconds pieces_squared product microseconds_squared");
  declarations->label = string_copy("speedup");
}

// Filters, options and the kit's memory need no tool.
static bool needs_tool(const Declarations *declarations, LLVMModuleRef module) {
  return declarations->services || declarations->settings.count || declarations->units.count ||
         declarations->weight.count || declarations->label || declarations->coverage ||
         declarations->callbacks[ON_ACQUIRE] || declarations->callbacks[ON_RELEASE] ||
         declarations->callbacks[ON_PROCESS_START] || declarations->callbacks[ON_PROCESS_END] ||
         uses(module, DEFAULT_PREFIX "this_tool") || uses(module, DEFAULT_PREFIX "count_site") ||
         uses(module, DEFAULT_PREFIX "count_lines") ||
         uses(module, DEFAULT_PREFIX "device_findings");
}

// A tool needs no hook, so one that C++ has mangled would be passed over in silence.
static void check_linkage_of_hooks(const Runtime *runtime) {
  FOR_EACH_FUNCTION (function, runtime->module) {
    const char *name = ir_name(function);
    if (!string_starts_with(name, "_Z") || LLVMIsDeclaration(function))
      continue;
    char *rest;
    long length = strtol(name + strlen("_Z"), &rest, 10);
    if (string_starts_with(rest, DEFAULT_PREFIX "pre_") ||
        string_starts_with(rest, DEFAULT_PREFIX "post_"))
      fatal("%s: the hook %.*s has C++ linkage\nDeclare it extern \"C\".", runtime_path(runtime),
            (int)length, rest);
  }
}

void declarations_warn_of_namesakes(const Runtime *runtime) {
  void *c_library = dlopen(LIBC_SO, RTLD_LAZY);
  FOR_EACH_FUNCTION (function, runtime->module)
    if (c_library && !LLVMIsDeclaration(function) &&
        LLVMGetLinkage(function) == LLVMExternalLinkage && dlsym(c_library, ir_name(function)))
      diagnose(SEVERITY_WARNING,
               "%s: the program does not call this %s, since a tool's names are its own\nUse "
               "INSTRUMENTOR_INTERCEPT to take the C library's place, or make it static.",
               runtime_path(runtime), ir_name(function));
}

Declarations declarations_take(Runtime *runtime) {
  static const char *const callback_names[CALLBACK_COUNT] = {
      DECLARATION_PREFIX "on_process_start", DECLARATION_PREFIX "on_process_end",
      DECLARATION_PREFIX "on_thread_start",  DECLARATION_PREFIX "on_thread_end",
      DECLARATION_PREFIX "on_sample",        DECLARATION_PREFIX "on_allocate",
      DECLARATION_PREFIX "on_free",          DECLARATION_PREFIX "on_lost",
      DECLARATION_PREFIX "on_acquire",       DECLARATION_PREFIX "on_release"};
  const char *path = runtime_path(runtime);
  Declarations declarations = {0};
  FOR_EACH_GLOBAL (variable, runtime->module) {
    const char *what = after(ir_name(variable), DECLARATION_PREFIX);
    // A static variable in a callback has that one's name, a dot, and its own.
    if (what && !strchr(what, '.') && !LLVMIsDeclaration(variable)) {
      read_declaration(&declarations, path, what, variable);
      // The compiler may have merged an equal literal into it.
      ir_set_name(variable, "");
      LLVMSetLinkage(variable, LLVMPrivateLinkage);
      if (!LLVMGetFirstUse(variable))
        LLVMDeleteGlobal(variable);
    }
  }
  for (KitCallback which = 0; which < CALLBACK_COUNT; which++)
    declarations.callbacks[which] = LLVMGetNamedFunction(runtime->module, callback_names[which]);
  if (!declarations.services)
    declarations.services = services_needed(&declarations, runtime->module);
  declarations.traits = traits_of(&declarations, runtime->module);
  if (declarations.traits & (COUNTS_AT_PATHS | FOLLOWS_CALLERS) ||
      declarations.interceptors.count || uses(runtime->module, CORE_PREFIX "path_here") ||
      uses(runtime->module, CORE_PREFIX "finding"))
    declarations.services |= USES_STACK;
  if (declarations.callbacks[ON_ALLOCATE] || declarations.callbacks[ON_FREE] ||
      declarations.callbacks[ON_LOST] || declarations.traits & FINDS_OBJECTS)
    declarations.services |= WATCHES_ALLOCATIONS | USES_STACK;
  if (declarations.has_experiments)
    add_experiment_columns(&declarations, path);
  if (declarations.name)
    check_tool(&declarations, path);
  else if (needs_tool(&declarations, runtime->module) && !runtime->files.items[0]->is_shipped)
    fatal("%s: uses the kit, but declares no tool\nGive it a name and its columns: "
          "INSTRUMENTOR_TOOL(stores, writes, bytes);",
          path);
  if (declarations.name)
    check_linkage_of_hooks(runtime);
  return declarations;
}

static void finish_list(DeclaredList *list) {
  FOR_EACH (declared, list) {
    free(declared->name);
    free(declared->string);
  }
  vector_finish(list);
}

void declarations_finish(Declarations *declarations) {
  free(declarations->name);
  free(declarations->label);
  free(declarations->coverage);
  free(declarations->level);
  free(declarations->peak);
  free(declarations->level_name);
  free(declarations->lost);
  strings_finish(&declarations->columns);
  strings_finish(&declarations->weight);
  finish_list(&declarations->options);
  finish_list(&declarations->filters);
  finish_list(&declarations->units);
  finish_list(&declarations->mergings);
  finish_list(&declarations->means);
  FOR_EACH (table, &declarations->tables)
    own_table_finish(table);
  vector_finish(&declarations->tables);
  vector_finish(&declarations->interceptors);
  FOR_EACH (setting, &declarations->settings)
    free(setting->name);
  vector_finish(&declarations->settings);
}

Stage stage_named(const char *name) {
  Strings names = strings_split(STAGE_NAMES, " ");
  Stage stage = STAGE_ANY;
  FOR_EACH (each, &names)
    if (name && string_equals(*each, name))
      stage = STAGE_EARLY + (Stage)(each - names.items);
  strings_finish(&names);
  return stage;
}
