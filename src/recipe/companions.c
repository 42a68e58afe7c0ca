#include "recipe/companions.h"

#include "catalog/categories.h"
#include "config/declared.h"
#include "ir/globals.h"
#include "plan/marks.h"
#include "support/diagnostic.h"

#include <instrumentor/runtime.h>

#define DEVICE_TOOL "device"
#define OBJECTS_COMPANION "companion-objects"

static Part load_companion(Preparer *preparer, const char *name, uint64_t seed) {
  vector_push(&preparer->result->files,
              runtime_file_load_shipped(name, preparer->module, &preparer->result->dependencies));
  Runtime runtime = {0};
  runtime_add(&runtime, *vector_last(&preparer->result->files));
  Part part = part_of(runtime, seed);
  part_infer_config(&part, &(Configs){0});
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
  preparer_check(preparer, &part);
  if (string_equals(name, OBJECTS_COMPANION)) {
    config->only_notes_locals = true;
    // Its sites give locals their names.
    config->has_short_sites = false;
  }
  return part;
}

void companions_add_before(Preparer *preparer, const Part *part) {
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

void companions_add_after(Preparer *preparer, const Part *part) {
  if (part->declared.callbacks[ON_ACQUIRE] || part->declared.callbacks[ON_RELEASE])
    vector_push(&preparer->result->parts, companion_of(preparer, part, "companion-ordering"));
}

bool part_is_device_tool(const Part *part) {
  return part->declared.name && string_equals(part->declared.name, DEVICE_TOOL);
}

// One of these serves all the tools of a module.
static void add_shared_companion(Preparer *preparer, const char *name) {
  Part part = load_companion(preparer, name, 0);
  preparer_check(preparer, &part);
  if (module_has_had(preparer->module, DEFAULT_PREFIX, part.suffix))
    part_finish(&part);
  else
    vector_push(&preparer->result->parts, part);
}

static bool calls_library(LLVMModuleRef module, int category) {
  Categorizer categorizer = {0};
  bool calls = false;
  FOR_EACH_FUNCTION (function, module)
    calls = calls || (LLVMIsDeclaration(function) &&
                      categorize(&categorizer, ir_name(function)) == category);
  categorizer_finish(&categorizer);
  return calls;
}

// Whoever asks where the time of a source with device code goes also wants that of its kernels. And
// the tool must hear of a reset in any source, since that destroys its events.
static void add_device_tool(Preparer *preparer) {
  FOR_EACH (part, &preparer->result->parts)
    if (part_is_device_tool(part))
      return;
  bool resets = global_find(preparer->module, "cudaDeviceReset") ||
                global_find(preparer->module, "hipDeviceReset");
  if (!(preparer->occasion.hosts_gpu_code || resets) ||
      !recipe_may_instrument_gpu(preparer->recipe) ||
      !calls_library(preparer->module, INSTRUMENTOR_CATEGORY_GPU))
    return;
  Part part = load_companion(preparer, DEVICE_TOOL, 0);
  part.is_companion = false;
  preparer_check(preparer, &part);
  if (preparer_has_had(preparer, &part))
    part_finish(&part);
  else
    vector_push(&preparer->result->parts, part);
}

void companions_add_shared(Preparer *preparer) {
  bool has_tool = false, measures_time = false, takes_samples = false;
  FOR_EACH (part, &preparer->result->parts) {
    if (!part_is_tool(part))
      continue;
    has_tool = true;
    measures_time |= (part->declared.services & MEASURES_TIME) != 0;
    takes_samples |= part->declared.services & SAMPLES_TIME || part->declared.callbacks[ON_SAMPLE];
  }
  if (has_tool && !target_of(preparer->module).is_gpu)
    add_shared_companion(preparer, "companion-endings");
  if (takes_samples && !target_of(preparer->module).is_gpu)
    add_shared_companion(preparer, "companion-signals");
  if (measures_time) {
    add_shared_companion(preparer, "companion-regions");
    // It is the largest, and slow to load.
    if (calls_library(preparer->module, INSTRUMENTOR_CATEGORY_MPI))
      add_shared_companion(preparer, "companion-messages");
    add_shared_companion(preparer, "companion-locks");
    add_device_tool(preparer);
  }
}
