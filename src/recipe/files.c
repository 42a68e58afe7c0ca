#include "recipe/files.h"

#include "ir/layout.h"
#include "link/shipped.h"
#include "plan/select.h"
#include "support/diagnostic.h"
#include "support/file.h"

static void list_named(Sources *sources, const Configs *configs) {
  FOR_EACH (config, configs) {
    const char *single = (*config)->options[OPTION_RUNTIME_BITCODE].string;
    if (*single)
      vector_push(sources, (Source){.name = single, .config = *config});
    FOR_EACH (name, &(*config)->options[OPTION_RUNTIME_BITCODES].strings)
      vector_push(sources, (Source){.name = *name, .config = *config});
  }
}

Sources sources_list(const Recipe *recipe) {
  Sources sources = {0};
  list_named(&sources, &recipe->configs);
  list_named(&sources, &recipe->narrowings);
  FOR_EACH (tool, &recipe->tools)
    vector_push(&sources, (Source){.name = *tool, .is_tool = true});
  FOR_EACH (path, &recipe->runtime_paths)
    vector_push(&sources, (Source){.name = *path});
  return sources;
}

static bool applies(const Config *config, LLVMModuleRef module, bool hosts_gpu_code) {
  return !select_module(config, module) ||
         (hosts_gpu_code && config->hooks[HOOK_MODULE][PHASE_POST].enabled);
}

// A runtime need not even compile for a target that is left alone.
static bool is_wanted(const Source *source, const Recipe *recipe, LLVMModuleRef module,
                      bool hosts_gpu_code) {
  if (source->config && config_has_hooks(source->config))
    return applies(source->config, module, hosts_gpu_code);
  bool is_wanted = false;
  if (!source->is_tool && recipe->configs.count) {
    FOR_EACH (config, &recipe->configs)
      is_wanted |= applies(*config, module, hosts_gpu_code);
    return is_wanted;
  }
  FOR_EACH (narrowing, &recipe->narrowings)
    if (select_module(*narrowing, module) && !hosts_gpu_code)
      return false;
  return true;
}

static char *path_of(const Source *source, LLVMModuleRef module) {
  if (source->is_tool)
    return shipped_bitcode_path(source->name, module);
  if (!source->config || file_exists(source->name))
    return string_copy(source->name);
  char *path = path_beside(source->config->path, source->name);
  if (!file_exists(path))
    fatal("%s: the runtime '%s' is neither in the current folder nor beside the config\n"
          "Correct the path in runtime_bitcodes.",
          source->config->path, source->name);
  return path;
}

static bool is_same_file(const char *left, const char *right) {
  char *left_path = path_absolute(left), *right_path = path_absolute(right);
  bool is_same = string_equals(left_path, right_path);
  free(left_path);
  free(right_path);
  return is_same;
}

RuntimeFiles sources_load(Sources *sources, const Recipe *recipe, LLVMModuleRef module,
                          bool hosts_gpu_code, Strings *dependencies) {
  RuntimeFiles files = {0};
  FOR_EACH (source, sources) {
    if (!is_wanted(source, recipe, module, hosts_gpu_code))
      continue;
    layout_complete(module);
    char *path = path_of(source, module);
    FOR_EACH (file, &files)
      source->file = is_same_file((*file)->path, path) ? *file : source->file;
    if (!source->file) {
      source->file = source->is_tool
                         ? runtime_file_load_shipped(source->name, module, dependencies)
                         : runtime_file_load(path, module, &recipe->build, dependencies);
      vector_push(&files, source->file);
    }
    free(path);
  }
  return files;
}

bool sources_named_by(const Sources *sources, const RuntimeFile *file, const Config *config) {
  FOR_EACH (source, sources)
    if (source->file == file && source->config == config)
      return true;
  return false;
}

size_t sources_position(const Sources *sources, const RuntimeFile *file) {
  size_t position = 0;
  while (sources->items[position].file != file)
    position++;
  return position;
}

void sources_finish(Sources *sources) {
  vector_finish(sources);
}

size_t recipe_slot_count(const Recipe *recipe) {
  Sources sources = sources_list(recipe);
  size_t count = (sources.count ? sources.count : 1) * (recipe->configs.count + 1);
  sources_finish(&sources);
  return count;
}
