#include "recipe/parts.h"

#include "config/declared.h"
#include "ir/globals.h"
#include "ir/layout.h"
#include "link/kit.h"
#include "link/share.h"
#include "plan/select.h"
#include "recipe/companions.h"
#include "support/diagnostic.h"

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

// A config goes with the runtimes that it names; else with those that have its hooks; else with the
// first that is no tool, which may only help. Its hooks may also all be left to the final link.
static void match_config(Preparer *preparer, size_t position) {
  const Config *config = preparer->recipe->configs.items[position];
  enum { BY_NAME, BY_HOOKS, BY_DEFAULT, RULE_COUNT };
  bool is_matched = false;
  for (int rule = 0; rule < RULE_COUNT && !is_matched; rule++)
    FOR_EACH (part, &preparer->result->parts) {
      if (part->runtime.module && part_is_shipped(part))
        continue;
      bool fits = rule == BY_DEFAULT ? !is_matched && !part->declared.name
                  : rule == BY_NAME  ? is_named_by(preparer, part, config)
                                     : defines_hook_of(part, config);
      if (fits)
        part_add_config(part, config, position);
      is_matched |= fits;
    }
  if (!is_matched) {
    vector_push(&preparer->result->parts, (Part){0});
    part_add_config(vector_last(&preparer->result->parts), config, position);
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

static bool collects_from_gpu(const Preparer *preparer, const Part *part) {
  bool collects = part->declared.columns.count && !(part->declared.services & MEASURES_TIME);
  FOR_EACH (config, &part->configs)
    collects |= (*config)->hooks[HOOK_MODULE][PHASE_POST].enabled;
  return collects && preparer->occasion.hosts_gpu_code;
}

static bool is_heavy(const Part *part) {
  bool does_more = part->declared.services & USES_FRAMES ||
                   part->declared.traits & (FOLLOWS_CALLERS | FINDS_OBJECTS);
  FOR_EACH (config, &part->configs)
    does_more |= config_has_hooks(*config) && !(*config)->only_counts;
  // The device tool's hooks run only at launches and copies.
  return does_more && !(part->declared.services & SAMPLES_STACK) && !part->is_companion &&
         !part_is_device_tool(part);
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

// Keeps the parts that have work to do here, and adds the companions that they need.
static void settle_parts(Preparer *preparer) {
  Preparation *result = preparer->result;
  __typeof__(result->parts) candidates = result->parts;
  memset(&result->parts, 0, sizeof result->parts);
  FOR_EACH (part, &candidates) {
    Stage stage = part->declared.stage ? part->declared.stage : STAGE_LATE;
    if ((preparer->occasion.stage && preparer->occasion.stage != stage) ||
        preparer_has_had(preparer, part)) {
      part_finish(part);
      continue;
    }
    bool is_at_work = preparer_applies(preparer, part);
    if (is_at_work)
      companions_add_before(preparer, part);
    if (is_at_work && part->declared.name)
      declarations_warn_of_namesakes(&part->runtime);
    // Its configs stay, so that --stats can say why nothing is done.
    if (!is_at_work && !collects_from_gpu(preparer, part) && part->runtime.module) {
      LLVMDisposeModule(part->runtime.module);
      part->runtime.module = NULL;
    }
    result->has_tool_for_gpu |= part_is_tool(part) && may_run_on_gpu(part);
    vector_push(&result->parts, *part);
    if (is_at_work)
      companions_add_after(preparer, part);
  }
  vector_finish(&candidates);
  companions_add_shared(preparer);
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
      part_infer_config(part, &recipe->narrowings);
    // A GPU's code and its host's must agree on these, though their files may group differently.
    size_t file = part->runtime.module
                      ? sources_position(&preparer->sources, part->runtime.files.items[0])
                      : 0;
    FOR_EACH (config, &part->configs)
      (*config)->slot = part->runtime.module && part_is_shipped(part)
                            ? NO_SLOT
                            : (*config)->slot + file * (recipe->configs.count + 1);
    preparer_check(preparer, part);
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
    if (preparer_applies(&preparer, part))
      layout_complete(module);
  keep_apart(&preparation, !target_of(module).is_gpu);
  sources_finish(&preparer.sources);
  return preparation;
}
