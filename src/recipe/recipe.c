#include "recipe/recipe.h"

#include "support/diagnostic.h"
#include "support/file.h"

static bool names_runtime(const Config *config) {
  return config_sets(config, OPTION_RUNTIME_BITCODE) ||
         config_sets(config, OPTION_RUNTIME_BITCODES);
}

static void warn_of_what_tools_ignore(const Config *config) {
  if (config_has_hooks(config))
    diagnose(SEVERITY_WARNING,
             "%s: its hooks are ignored, since --tool brings its own\nRemove them, or give their "
             "runtime with --runtime.",
             config->path);
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (options[id].shapes_runtime && config_sets(config, id))
      diagnose(SEVERITY_WARNING, "%s: %s has no effect on a shipped tool\nRemove it.", config->path,
               options[id].name);
}

static void warn_of_idle_options(const Recipe *recipe, bool has_runtimes) {
  // A runtime that a config names may be a source too.
  bool has_source = has_runtimes && !recipe->runtime_paths.count;
  FOR_EACH (path, &recipe->runtime_paths)
    has_source |= path_is_source(*path);
  if (recipe->build.flags.count && !has_source)
    diagnose(SEVERITY_WARNING, "--runtime-flag has no effect, since no --runtime is a source file");
  if (recipe->build.is_for_debugging && !has_runtimes)
    diagnose(SEVERITY_WARNING, "--debug-runtime has no effect without --runtime");
}

void recipe_read(Recipe *recipe) {
  Configs all = {0};
  FOR_EACH (path, &recipe->config_paths)
    vector_push(&all, config_read(*path));
  if (!all.count && !recipe->runtime_paths.count && !recipe->tools.count)
    vector_push(&all, config_new_default());
  diagnostics_exit_on_errors();
  bool has_runtimes = recipe->runtime_paths.count;
  FOR_EACH (config, &all)
    has_runtimes |= names_runtime(*config);
  warn_of_idle_options(recipe, has_runtimes);
  bool has_only_tools = recipe->tools.count && !has_runtimes;
  bool has_hooks = false;
  FOR_EACH (config, &all)
    has_hooks |= config_has_hooks(*config);
  FOR_EACH (config, &all) {
    if (has_only_tools)
      warn_of_what_tools_ignore(*config);
    bool has_only_options = !config_has_hooks(*config) && !(*config)->lists_hooks;
    bool narrows = has_only_tools || (has_only_options && (recipe->tools.count || has_runtimes));
    if (!config_has_hooks(*config) && has_hooks && !recipe->tools.count)
      diagnose(SEVERITY_WARNING,
               "%s: enables no hook, and does not narrow a config that does\nMove its options into "
               "that one.",
               (*config)->path);
    vector_push(narrows ? &recipe->narrowings : &recipe->configs, *config);
  }
  vector_finish(&all);
  diagnostics_exit_on_errors();
}

bool recipe_may_instrument_gpu(const Recipe *recipe) {
  bool is_inferred = recipe->tools.count || !recipe->configs.count;
  FOR_EACH (narrowing, &recipe->narrowings)
    is_inferred &= config_flag(*narrowing, OPTION_GPU_ENABLED);
  FOR_EACH (config, &recipe->configs)
    if (config_flag(*config, OPTION_GPU_ENABLED))
      return true;
  return is_inferred;
}

unsigned recipe_hash_of_names(const Recipe *recipe) {
  const Strings *lists[] = {&recipe->runtime_paths, &recipe->config_paths};
  uint64_t hash = HASH_SEED;
  FOR_EACH_IN_ARRAY (list, lists)
    FOR_EACH (path, *list)
      hash = hash_string(hash, path_base_name(*path));
  return (unsigned)hash;
}

void recipe_finish(Recipe *recipe) {
  Configs *lists[] = {&recipe->configs, &recipe->narrowings};
  FOR_EACH_IN_ARRAY (list, lists) {
    FOR_EACH (config, *list)
      config_free(*config);
    vector_finish(*list);
  }
  strings_finish(&recipe->config_paths);
  strings_finish(&recipe->runtime_paths);
  strings_finish(&recipe->tools);
  strings_finish(&recipe->build.flags);
}
