#include "recipe/recipe.h"

#include "build.h"
#include "ir/layout.h"
#include "plan/select.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"

static Config *read_shipped_config(const char *stem) {
  char *name = string_format("%s.json", stem);
  char *path = installation_runtime_file(name);
  Config *config = config_read(path);
  free(name);
  free(path);
  return config;
}

// The hooks that save the result apply wherever the tool does, whichever functions it records.
static void read_tool_configs(Recipe *recipe) {
  Config *config = read_shipped_config(recipe->tool->name),
         *process = read_shipped_config("process");
  Config *narrowing =
      recipe->config_paths.count ? config_read(recipe->config_paths.items[0]) : NULL;
  diagnostics_exit_on_errors();
  if (narrowing)
    config_narrow(config, narrowing);
  config_free(narrowing);
  process->leader = config;
  vector_push(&recipe->configs, config);
  vector_push(&recipe->configs, process);
}

static void warn_of_idle_runtime(const Recipe *recipe) {
  FOR_EACH (config, &recipe->configs)
    if (config_has_hooks(*config))
      return;
  if (recipe->runtime_paths.count && recipe->config_paths.count)
    diagnose(
        SEVERITY_WARNING,
        "%s: enables no hook, so %s is not used\n"
        "Enable the runtime's hooks there. Only without a config are they read off the runtime.",
        recipe->config_paths.items[0], recipe->runtime_paths.items[0]);
}

void recipe_read(Recipe *recipe) {
  if (recipe->tool)
    read_tool_configs(recipe);
  else if (!recipe->config_paths.count && !recipe->runtime_paths.count)
    vector_push(&recipe->configs, config_new_default());
  else
    FOR_EACH (path, &recipe->config_paths)
      vector_push(&recipe->configs, config_read(*path));
  diagnostics_exit_on_errors();
  warn_of_idle_runtime(recipe);
  diagnostics_exit_on_errors();
}

void recipe_finish(Recipe *recipe) {
  FOR_EACH (config, &recipe->configs)
    config_free(*config);
  vector_finish(&recipe->configs);
  strings_finish(&recipe->config_paths);
  strings_finish(&recipe->runtime_paths);
}

char *shipped_runtime(const char *name, LLVMModuleRef module) {
  static const struct {
    const char *triple, *label;
  } targets[] = {{BUILD_HOST_TRIPLE, "host"},
                 {"amdgcn-amd-amdhsa", "amdgcn"},
                 {"nvptx64-nvidia-cuda", "nvptx64"}};
  const char *triple = target_of(module).triple;
  FOR_EACH_IN_ARRAY (target, targets) {
    if (!triples_are_compatible(target->triple, triple))
      continue;
    char *file = string_format("%s-%s.bc", name, target->label);
    char *path = installation_runtime_file(file);
    free(file);
    return path;
  }
  fatal("%s: the %s runtime is not supported on %s\n"
        "It is built for " BUILD_HOST_TRIPLE ", amdgcn-amd-amdhsa and nvptx64-nvidia-cuda.",
        ir_source_name(module), name, triple);
}

static void add_tool_runtime(const Recipe *recipe, Runtime *runtime, LLVMModuleRef module) {
  if (target_of(module).is_gpu && !recipe->tool->runs_on_gpu)
    fatal("%s: the %s tool is not supported in GPU code\n"
          "Use memory, flops or coverage; or leave GPU code alone with a config that holds\n"
          "{\"configuration\": {\"gpu_enabled\": false}}",
          ir_source_name(module), recipe->tool->name);
  char *path = shipped_runtime(recipe->tool->name, module);
  runtime_add(runtime, path, module, NULL);
  free(path);
}

static void add_named_runtime(const Recipe *recipe, Runtime *runtime, const Config *config,
                              const char *name, LLVMModuleRef module) {
  char *path = file_exists(name) ? string_copy(name) : path_beside(config->path, name);
  if (!file_exists(path))
    fatal("%s: the runtime '%s' is neither in the current folder nor beside the config\n"
          "Correct the path in runtime_bitcodes.",
          config->path, name);
  runtime_add(runtime, path, module, recipe->compiler);
  free(path);
}

static void add_config_runtimes(const Recipe *recipe, Runtime *runtime, const Config *config,
                                LLVMModuleRef module) {
  const char *single = config->options[OPTION_RUNTIME_BITCODE].string;
  if (*single)
    add_named_runtime(recipe, runtime, config, single, module);
  FOR_EACH (name, &config->options[OPTION_RUNTIME_BITCODES].strings)
    add_named_runtime(recipe, runtime, config, *name, module);
}

Preparation recipe_prepare(const Recipe *recipe, LLVMModuleRef module, bool hosts_gpu_code) {
  Preparation preparation = {0};
  Configs applying = {0};
  FOR_EACH (config, &recipe->configs) {
    vector_push(&preparation.configs, *config);
    if (config_has_hooks(*config) &&
        (!select_module(*config, module) ||
         (hosts_gpu_code && (*config)->hooks[HOOK_MODULE][PHASE_POST].enabled)))
      vector_push(&applying, *config);
  }
  if (recipe->configs.count && !applying.count)
    return preparation;
  layout_complete(module);
  Runtime *runtime = &preparation.runtime;
  FOR_EACH (config, &applying)
    add_config_runtimes(recipe, runtime, *config, module);
  vector_finish(&applying);
  if (recipe->tool)
    add_tool_runtime(recipe, runtime, module);
  FOR_EACH (path, &recipe->runtime_paths)
    runtime_add(runtime, *path, module, recipe->compiler);

  if (!recipe->configs.count && runtime->paths.count) {
    preparation.inferred = config_infer(&runtime->prototypes, runtime->paths.items[0]);
    diagnostics_exit_on_errors();
    vector_push(&preparation.configs, preparation.inferred);
  }
  uint32_t state_size = runtime_site_state_size(runtime);
  FOR_EACH (config, &preparation.configs) {
    OptionValue *option = &(*config)->options[OPTION_SITE_STATE_SIZE];
    option->number = option->number > state_size ? option->number : state_size;
    runtime_check(runtime, *config);
  }
  diagnostics_exit_on_errors();
  return preparation;
}

void preparation_finish(Preparation *preparation) {
  vector_finish(&preparation->configs);
  runtime_finish(&preparation->runtime);
  config_free(preparation->inferred);
}
