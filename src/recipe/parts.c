#include "recipe/parts.h"

#include "catalog/categories.h"
#include "config/declared.h"
#include "ir/globals.h"
#include "ir/layout.h"
#include "ir/module.h"
#include "link/core.h"
#include "link/kit.h"
#include "link/shape.h"
#include "link/share.h"
#include "plan/marks.h"
#include "plan/select.h"
#include "recipe/files.h"
#include "support/diagnostic.h"

#include <instrumentor/runtime.h>
#include <inttypes.h>

#define DEVICE_TOOL "device"
#define OBJECTS_COMPANION "companion-objects"

typedef struct {
  const Recipe *recipe;
  LLVMModuleRef module;
  Occasion occasion;
  Sources sources;
  Preparation *result;
} Preparer;

static void part_finish(Part *part) {
  FOR_EACH (config, &part->configs)
    config_free(*config);
  vector_finish(&part->configs);
  declarations_finish(&part->declared);
  runtime_finish(&part->runtime);
  free(part->suffix);
  free(part->tool_suffix);
}

static Part part_of(Runtime runtime, uint64_t seed) {
  Part part = {.runtime = runtime};
  part.declared = declarations_take(&part.runtime);
  part.fingerprint = runtime_fingerprint(&part.runtime) ^ seed;
  // Earlier releases made other code of such a runtime, which must not be merged with ours.
  bool is_changed = runtime_spare_vector_registers(&part.runtime);
  if (is_changed || part.declared.name || core_is_mentioned(part.runtime.module))
    part.fingerprint = hash_number(part.fingerprint, KIT_VERSION);
  if (part.declared.name) {
    Text shape = shape_build(&part.declared);
    part.fingerprint = hash_bytes(part.fingerprint, shape.data, shape.length);
    text_finish(&shape);
  }
  part.suffix = string_format("_%012" PRIx64, part.fingerprint >> 16);
  return part;
}

static bool is_shipped(const Part *part) {
  return part->runtime.files.items[0]->is_shipped;
}

static void declare_options(const Part *part, Config *config) {
  FOR_EACH (option, &part->declared.options)
    config_declare_option(config, runtime_path(&part->runtime), option->name, option->string,
                          option->number);
}

static void declare_filters(const Part *part, Config *config) {
  FOR_EACH (filter, &part->declared.filters)
    config_declare_filter(config, runtime_path(&part->runtime), filter->name, filter->string);
}

static void add_inferred_config(Part *part, const Configs *narrowings) {
  Config *config = config_new(runtime_path(&part->runtime));
  vector_push(&part->configs, config);
  config->numbers_alone = true;
  declare_options(part, config);
  FOR_EACH (narrowing, narrowings)
    config_narrow(config, *narrowing, is_shipped(part));
  // The kit may do all of a tool's work.
  config_infer(config, &part->runtime.prototypes, !part->declared.services);
  diagnostics_exit_on_errors();
  declare_filters(part, config);
}

static bool defines_hook_of(const Part *part, const Config *config) {
  Signatures signatures = config_signatures(config);
  bool found = false;
  FOR_EACH (signature, &signatures)
    found |= runtime_find_hook(&part->runtime, config, signature) != NULL;
  vector_finish(&signatures);
  return found;
}

static bool is_named_by(const Preparer *preparer, const Part *part, const Config *config) {
  FOR_EACH (file, &part->runtime.files)
    if (sources_named_by(&preparer->sources, *file, config))
      return true;
  return false;
}

static void add_given_config(Part *part, const Config *given, size_t position) {
  Config *config = config_derive(given);
  config->slot = position + 1;
  vector_push(&part->configs, config);
  if (!part->runtime.module)
    return;
  declare_options(part, config);
  declare_filters(part, config);
  // All of a tool's hooks are in its own files.
  for (HookId id = 0; part->declared.name && id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id]) {
      Signature twin = {.hook = &hooks[id], .phase = hook->choice.phase, .form = FORM_INDIRECT};
      hook->lacks_form[FORM_INDIRECT] = !runtime_find_hook(&part->runtime, config, &twin);
    }
}

// A config goes with the runtimes that it names; else with those that have its hooks; else with the
// first that is no tool, which may only help. Its hooks may also all be left to the final link.
static void match_config(Preparer *preparer, size_t position) {
  const Config *config = preparer->recipe->configs.items[position];
  enum { BY_NAME, BY_HOOKS, BY_DEFAULT, RULE_COUNT };
  bool is_matched = false;
  for (int rule = 0; rule < RULE_COUNT && !is_matched; rule++)
    FOR_EACH (part, &preparer->result->parts) {
      if (part->runtime.module && is_shipped(part))
        continue;
      bool fits = rule == BY_DEFAULT ? !is_matched && !part->declared.name
                  : rule == BY_NAME  ? is_named_by(preparer, part, config)
                                     : defines_hook_of(part, config);
      if (fits)
        add_given_config(part, config, position);
      is_matched |= fits;
    }
  if (!is_matched) {
    vector_push(&preparer->result->parts, (Part){0});
    add_given_config(vector_last(&preparer->result->parts), config, position);
  }
}

static bool is_wanted(const Preparer *preparer, const Config *config) {
  return config_has_hooks(config) &&
         (!select_module(config, preparer->module) || preparer->occasion.hosts_gpu_code);
}

static void warn_of_idle_hooks(const Preparer *preparer, const Part *part) {
  const Config *first = part->configs.items[0];
  FOR_EACH (config, &part->configs)
    if (defines_hook_of(part, *config) ||
        (config_has_hooks(*config) && !is_wanted(preparer, *config)))
      return;
  FOR_EACH (prototype, &part->runtime.prototypes)
    if (prototype_is_meant_as_hook(prototype, config_prefix(first))) {
      diagnose(SEVERITY_WARNING,
               "%s: enables none of the hooks in %s, so they are not called\nEnable them there. "
               "Only without such a config are they read off the runtime.",
               first->path, runtime_path(&part->runtime));
      return;
    }
}

static void check_part(const Preparer *preparer, Part *part) {
  uint32_t state_size = runtime_site_state_size(&part->runtime);
  FOR_EACH (config, &part->configs) {
    OptionValue *option = &(*config)->options[OPTION_SITE_STATE_SIZE];
    option->number = option->number > state_size ? option->number : state_size;
    (*config)->hook_suffix = part->suffix;
    (*config)->has_kit_word = part->declared.name || part->tool_suffix;
    (*config)->is_of_coverage = part->declared.coverage;
    if (preparer->recipe->build.is_for_debugging && part->runtime.module && !is_shipped(part))
      (*config)->options[OPTION_INLINE_RUNTIME].flag = false;
    runtime_check(&part->runtime, *config);
    (*config)->only_counts = part->runtime.module && config_runtime_suffix(*config) &&
                             kit_only_counts(part->runtime.module);
    (*config)->has_short_sites |= part->is_companion;
    // The host's half of the runtime may read a GPU's sites.
    (*config)->has_short_sites &= !target_of(preparer->module).is_gpu || part->declared.name;
  }
  diagnostics_exit_on_errors();
}

static bool applies(const Preparer *preparer, const Part *part) {
  FOR_EACH (config, &part->configs)
    if ((part->declared.name || config_has_hooks(*config)) &&
        !select_module(*config, preparer->module))
      return true;
  return false;
}

static bool collects_from_gpu(const Preparer *preparer, const Part *part) {
  bool collects = part->declared.columns.count && !(part->declared.services & MEASURES_TIME);
  FOR_EACH (config, &part->configs)
    collects |= (*config)->hooks[HOOK_MODULE][PHASE_POST].enabled;
  return collects && preparer->occasion.hosts_gpu_code;
}

static bool is_repeat(const Preparer *preparer, const Part *part) {
  FOR_EACH (config, &part->configs) {
    if (!module_has_had(preparer->module, config_prefix(*config), config_runtime_suffix(*config)))
      continue;
    if (preparer->occasion.skips_repeats)
      return true;
    fatal("%s: already instrumented with %s, under the prefix '%s'\n"
          "Rewrite the original module, with all configs at once; or set another runtime_prefix.",
          preparer->occasion.name, part->runtime.module ? runtime_path(&part->runtime) : "hooks",
          config_prefix(*config));
  }
  return false;
}

static Part load_companion(Preparer *preparer, const char *name, uint64_t seed) {
  vector_push(&preparer->result->files,
              runtime_file_load_shipped(name, preparer->module, &preparer->result->dependencies));
  Runtime runtime = {0};
  runtime_add(&runtime, *vector_last(&preparer->result->files));
  Part part = part_of(runtime, seed);
  add_inferred_config(&part, &(Configs){0});
  part.is_companion = true;
  part.configs.items[0]->slot = NO_SLOT;
  return part;
}

// It sees the functions that the tool sees.
static Part companion_of(Preparer *preparer, const Part *tool, const char *name) {
  if (target_of(preparer->module).is_gpu)
    fatal("%s: the %s tool is not supported in GPU code, since it follows calls\n"
          "Let it leave GPU code alone, with INSTRUMENTOR_OPTION(gpu_enabled, false);",
          preparer->occasion.name, tool->declared.name);
  Part part = load_companion(preparer, name, tool->fingerprint);
  Config *config = part.configs.items[0];
  const Config *model = tool->configs.items[0];
  FOR_EACH (narrowing, &model->narrowings)
    config_narrow(config, *narrowing, true);
  config_narrow(config, model, true);
  free(config->path);
  config->path = string_format("the calls of %s", model->path);
  config->marks_its_code = tool->declared.services & SAMPLES_FRAMES;
  part.tool_suffix = string_copy(tool->suffix);
  check_part(preparer, &part);
  // Its sites give locals their names.
  config->has_short_sites &= !string_equals(name, OBJECTS_COMPANION);
  return part;
}

// Their hooks enclose the tool's.
static void add_own_companions(Preparer *preparer, const Part *part) {
  const Declarations *tool = &part->declared;
  const char *names[] = {!(tool->services & USES_FRAMES)  ? NULL
                         : tool->services & MEASURES_TIME ? "companion-timed-calls"
                                                          : "companion-calls",
                         tool->traits & FOLLOWS_CALLERS ? "companion-callers" : NULL,
                         tool->traits & FINDS_OBJECTS ? OBJECTS_COMPANION : NULL};
  FOR_EACH_IN_ARRAY (name, names)
    if (*name)
      vector_push(&preparer->result->parts, companion_of(preparer, part, *name));
}

// This one follows the tool, so that an atomic's own access comes before its release.
static void add_ordering_companion(Preparer *preparer, const Part *part) {
  if (part->declared.callbacks[ON_ACQUIRE] || part->declared.callbacks[ON_RELEASE])
    vector_push(&preparer->result->parts, companion_of(preparer, part, "companion-ordering"));
}

static bool is_device_tool(const Part *part) {
  return part->declared.name && string_equals(part->declared.name, DEVICE_TOOL);
}

static bool is_heavy(const Part *part) {
  bool does_more = part->declared.services & USES_FRAMES ||
                   part->declared.traits & (FOLLOWS_CALLERS | FINDS_OBJECTS);
  FOR_EACH (config, &part->configs)
    does_more |= config_has_hooks(*config) && !(*config)->only_counts;
  // The device tool's hooks run only at launches and copies.
  return does_more && !(part->declared.services & SAMPLES_STACK) && !part->is_companion &&
         !is_device_tool(part);
}

// A runtime that is no tool has no traits of its own.
static bool has_heavy_runtime(const Preparation *preparation) {
  FOR_EACH (part, &preparation->parts)
    if (!part->declared.name && is_heavy(part))
      return true;
  return false;
}

static void check_names_differ(const Preparation *preparation) {
  FOR_EACH (part, &preparation->parts)
    for (const Part *other = preparation->parts.items; part->declared.name && other != part;
         other++)
      if (other->declared.name && string_equals(other->declared.name, part->declared.name))
        fatal("%s and %s both declare the tool '%s'\nRename one, since results are named after "
              "their tool.",
              runtime_path(&other->runtime), runtime_path(&part->runtime), part->declared.name);
}

// One of these serves all the tools of a module.
static void add_shared_companion(Preparer *preparer, const char *name) {
  Part part = load_companion(preparer, name, 0);
  check_part(preparer, &part);
  if (module_has_had(preparer->module, DEFAULT_PREFIX, part.suffix))
    part_finish(&part);
  else
    vector_push(&preparer->result->parts, part);
}

static bool may_run_on_gpu(const Part *part) {
  FOR_EACH (config, &part->configs) {
    bool is_enabled = config_flag(*config, OPTION_GPU_ENABLED);
    FOR_EACH (narrowing, &(*config)->narrowings)
      is_enabled &= config_flag(*narrowing, OPTION_GPU_ENABLED);
    if (is_enabled)
      return true;
  }
  return false;
}

static bool calls_gpu_runtime(LLVMModuleRef module) {
  Categorizer categorizer = {0};
  bool calls = false;
  FOR_EACH_FUNCTION (function, module)
    calls = calls || (LLVMIsDeclaration(function) &&
                      categorize(&categorizer, ir_name(function)) == INSTRUMENTOR_CATEGORY_GPU);
  categorizer_finish(&categorizer);
  return calls;
}

// Whoever asks where the time of a source with device code goes also wants that of its kernels. And
// the tool must hear of a reset in any source, since that destroys its events.
static void add_device_tool(Preparer *preparer) {
  FOR_EACH (part, &preparer->result->parts)
    if (is_device_tool(part))
      return;
  bool resets = global_find(preparer->module, "cudaDeviceReset") ||
                global_find(preparer->module, "hipDeviceReset");
  if (!(preparer->occasion.hosts_gpu_code || resets) ||
      !recipe_may_instrument_gpu(preparer->recipe) || !calls_gpu_runtime(preparer->module))
    return;
  Part part = load_companion(preparer, DEVICE_TOOL, 0);
  part.is_companion = false;
  check_part(preparer, &part);
  if (is_repeat(preparer, &part))
    part_finish(&part);
  else
    vector_push(&preparer->result->parts, part);
}

// Keeps the parts that have work to do here, and adds the companions that they need.
static void settle_parts(Preparer *preparer) {
  Preparation *result = preparer->result;
  __typeof__(result->parts) candidates = result->parts;
  memset(&result->parts, 0, sizeof result->parts);
  bool has_tool = false, measures_time = false, takes_samples = false;
  FOR_EACH (part, &candidates) {
    Stage stage = part->declared.stage ? part->declared.stage : STAGE_LATE;
    if ((preparer->occasion.stage && preparer->occasion.stage != stage) ||
        is_repeat(preparer, part)) {
      part_finish(part);
      continue;
    }
    if (applies(preparer, part))
      add_own_companions(preparer, part);
    if (applies(preparer, part) && part->declared.name)
      declarations_warn_of_namesakes(&part->runtime);
    // Its configs stay, so that --stats can say why nothing is done.
    if (!applies(preparer, part) && !collects_from_gpu(preparer, part) && part->runtime.module) {
      LLVMDisposeModule(part->runtime.module);
      part->runtime.module = NULL;
    }
    has_tool |= part_is_tool(part);
    result->has_tool_for_gpu |= part_is_tool(part) && may_run_on_gpu(part);
    measures_time |= part_is_tool(part) && part->declared.services & MEASURES_TIME;
    takes_samples |= part_is_tool(part) && (part->declared.services & SAMPLES_TIME ||
                                            part->declared.callbacks[ON_SAMPLE]);
    vector_push(&result->parts, *part);
    if (applies(preparer, part))
      add_ordering_companion(preparer, part);
  }
  vector_finish(&candidates);
  if (has_tool && !target_of(preparer->module).is_gpu)
    add_shared_companion(preparer, "companion-endings");
  if (takes_samples && !target_of(preparer->module).is_gpu)
    add_shared_companion(preparer, "companion-signals");
  if (measures_time) {
    add_shared_companion(preparer, "companion-regions");
    add_shared_companion(preparer, "companion-messages");
    add_shared_companion(preparer, "companion-locks");
    add_device_tool(preparer);
  }
}

// What separate runtimes both define, each keeps to itself; and so does a tool with all that it
// has.
static void keep_apart(Preparation *preparation, bool is_on_host) {
  bool is_beside_heavy = has_heavy_runtime(preparation);
  FOR_EACH (part, &preparation->parts) {
    Values symbols = part->runtime.module ? module_symbols(part->runtime.module) : (Values){0};
    FOR_EACH (symbol, &symbols) {
      const char *name = ir_name(*symbol);
      bool is_private = part->declared.name || string_equals(name, SITE_STATE_SIZE_NAME);
      FOR_EACH (other, &preparation->parts)
        FOR_EACH (file, &other->runtime.files)
          is_private |= other != part && module_claims((*file)->module, name);
      if (is_private && module_claims(part->runtime.module, name) &&
          !runtime_is_hook(&part->configs, name))
        LLVMSetLinkage(*symbol, LLVMInternalLinkage);
    }
    vector_finish(&symbols);
    if (!part->runtime.module)
      continue;
    kit_rename_mentions(part->runtime.module, part->tool_suffix ? part->tool_suffix : part->suffix);
    part->declared.has_hooks =
        !(part->declared.services & WATCHES_ALLOCATIONS) || part->declared.services & USES_FRAMES;
    FOR_EACH (config, &part->configs)
      part->declared.has_hooks |= config_has_hooks(*config);
    part->declared.traits |= is_heavy(part) || is_beside_heavy ? IS_HEAVY : 0;
    kit_define_tool(part->runtime.module,
                    part->declared.name && is_on_host ? &part->declared : NULL, part->suffix);
  }
}

static void form_parts(Preparer *preparer) {
  Preparation *result = preparer->result;
  const Recipe *recipe = preparer->recipe;
  Runtimes runtimes = groups_form(&result->files, &recipe->configs);
  FOR_EACH (runtime, &runtimes)
    vector_push(&result->parts, part_of(*runtime, 0));
  vector_finish(&runtimes);
  check_names_differ(result);
  for (size_t i = 0; i < recipe->configs.count; i++)
    match_config(preparer, i);
  FOR_EACH (part, &result->parts) {
    if (part->configs.count && part->runtime.module)
      warn_of_idle_hooks(preparer, part);
    if (!part->configs.count)
      add_inferred_config(part, &recipe->narrowings);
    // A GPU's code and its host's must agree on these, though their files may group differently.
    size_t file = part->runtime.module
                      ? sources_position(&preparer->sources, part->runtime.files.items[0])
                      : 0;
    FOR_EACH (config, &part->configs)
      (*config)->slot = part->runtime.module && is_shipped(part)
                            ? NO_SLOT
                            : (*config)->slot + file * (recipe->configs.count + 1);
    check_part(preparer, part);
  }
}

Preparation recipe_prepare(const Recipe *recipe, LLVMModuleRef module, Occasion occasion) {
  Preparation preparation = {0};
  Preparer preparer = {recipe, module, occasion, sources_list(recipe), &preparation};
  preparation.files = sources_load(&preparer.sources, recipe, module, occasion.hosts_gpu_code,
                                   &preparation.dependencies);
  form_parts(&preparer);
  settle_parts(&preparer);
  FOR_EACH (part, &preparation.parts)
    if (applies(&preparer, part))
      layout_complete(module);
  keep_apart(&preparation, !target_of(module).is_gpu);
  sources_finish(&preparer.sources);
  return preparation;
}

void preparation_finish(Preparation *preparation) {
  FOR_EACH (part, &preparation->parts)
    part_finish(part);
  vector_finish(&preparation->parts);
  FOR_EACH (file, &preparation->files)
    runtime_file_free(*file);
  vector_finish(&preparation->files);
  strings_finish(&preparation->dependencies);
}

static bool has_lifetime_hook(const Runtime *runtime) {
  FOR_EACH_FUNCTION (function, runtime->module)
    if (strstr(ir_name(function), hooks[HOOK_LIFETIME_START].name) ||
        strstr(ir_name(function), hooks[HOOK_LIFETIME_END].name))
      return true;
  return false;
}

Needs recipe_needs(const Recipe *recipe, const char *triple, bool hosts_gpu_code) {
  LLVMModuleRef module = ir_module_create_empty(triple);
  LLVMContextRef context = LLVMGetModuleContext(module);
  Preparation preparation = {0};
  Sources sources = sources_list(recipe);
  preparation.files =
      sources_load(&sources, recipe, module, hosts_gpu_code, &preparation.dependencies);
  Runtimes runtimes = groups_form(&preparation.files, &recipe->configs);
  Needs needs = {0};
  FOR_EACH (runtime, &runtimes) {
    Declarations declared = declarations_take(runtime);
    needs.stages |= 1U << (declared.stage ? declared.stage : STAGE_LATE);
    needs.services |= declared.services;
    needs.has_coverage |= declared.coverage != NULL;
    needs.wants_scopes |= declared.stage == STAGE_MID && has_lifetime_hook(runtime);
    declarations_finish(&declared);
    runtime_finish(runtime);
  }
  vector_finish(&runtimes);
  sources_finish(&sources);
  preparation_finish(&preparation);
  LLVMContextDispose(context);
  return needs;
}
