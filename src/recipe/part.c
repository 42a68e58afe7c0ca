#include "recipe/part.h"

#include "config/declared.h"
#include "link/core.h"
#include "link/shape.h"
#include "link/share.h"
#include "support/diagnostic.h"

#include <inttypes.h>

void part_finish(Part *part) {
  FOR_EACH (config, &part->configs)
    config_free(*config);
  vector_finish(&part->configs);
  declarations_finish(&part->declared);
  runtime_finish(&part->runtime);
  free(part->suffix);
  free(part->tool_suffix);
}

Part part_of(Runtime runtime, uint64_t seed) {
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

bool part_is_shipped(const Part *part) {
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

void part_infer_config(Part *part, const Configs *narrowings) {
  Config *config = config_new(runtime_path(&part->runtime));
  vector_push(&part->configs, config);
  config->numbers_alone = true;
  declare_options(part, config);
  FOR_EACH (narrowing, narrowings)
    config_narrow(config, *narrowing, part_is_shipped(part));
  // The kit may do all of a tool's work.
  config_infer(config, &part->runtime.prototypes, !part->declared.services);
  diagnostics_exit_on_errors();
  declare_filters(part, config);
}

void part_add_config(Part *part, const Config *given, size_t position) {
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
