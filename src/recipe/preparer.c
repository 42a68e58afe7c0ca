#include "recipe/preparer.h"

#include "link/kit.h"
#include "link/share.h"
#include "plan/marks.h"
#include "plan/select.h"
#include "support/diagnostic.h"

void preparer_check(const Preparer *preparer, Part *part) {
  uint32_t state_size = runtime_site_state_size(&part->runtime);
  FOR_EACH (config, &part->configs) {
    OptionValue *option = &(*config)->options[OPTION_SITE_STATE_SIZE];
    option->number = option->number > state_size ? option->number : state_size;
    (*config)->hook_suffix = part->suffix;
    (*config)->has_kit_word = part->declared.name || part->tool_suffix;
    (*config)->is_of_coverage = part->declared.coverage;
    (*config)->keeps_tail_callers = part->declared.callbacks[ON_ALLOCATE];
    if (preparer->recipe->build.is_for_debugging && part->runtime.module && !part_is_shipped(part))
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

bool preparer_applies(const Preparer *preparer, const Part *part) {
  FOR_EACH (config, &part->configs)
    if ((part->declared.name || config_has_hooks(*config)) &&
        !select_module(*config, preparer->module))
      return true;
  return false;
}

bool preparer_has_had(const Preparer *preparer, const Part *part) {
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

void preparation_finish(Preparation *preparation) {
  FOR_EACH (part, &preparation->parts)
    part_finish(part);
  vector_finish(&preparation->parts);
  FOR_EACH (file, &preparation->files)
    runtime_file_free(*file);
  vector_finish(&preparation->files);
  strings_finish(&preparation->dependencies);
}
