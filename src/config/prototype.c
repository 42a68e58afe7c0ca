#include "config/prototype.h"

#include "abi/spelling.h"
#include "support/diagnostic.h"
#include "support/file.h"

void prototype_finish(Prototype *prototype) {
  FOR_EACH (parameter, &prototype->parameters) {
    free(parameter->name);
    free(parameter->type);
  }
  vector_finish(&prototype->parameters);
  free(prototype->name);
  free(prototype->result);
}

static void prototype_append(Text *text, const Prototype *prototype) {
  text_printf(text, "%s%s(", prototype->result, prototype->name);
  FOR_EACH (parameter, &prototype->parameters) {
    text_printf(text, "%s%s%s", parameter == prototype->parameters.items ? "" : ", ",
                parameter->type, parameter->name ? parameter->name : "");
    if (string_ends_with(text->data, " "))
      text->length--;
  }
  text_append(text, prototype->parameters.count ? ")" : "void)");
}

static bool type_agrees(const char *type, AbiType wanted) {
  const char *spelling = abi_type_spelling(wanted);
  return string_equals(type, string_ends_with(spelling, "*") ? "void *" : spelling);
}

static bool types_agree(const Prototype *prototype, const Signature *signature) {
  if (prototype->parameters.count != signature->count)
    return false;
  for (size_t i = 0; i < signature->count; i++)
    if (!type_agrees(prototype->parameters.items[i].type, signature->items[i].type))
      return false;
  return type_agrees(prototype->result, signature->result);
}

static void report_mismatch(const Prototype *prototype, const Signature *signature,
                            const char *prefix, const char *problem) {
  Text found = {0}, wanted = {0};
  prototype_append(&found, prototype);
  signature_append(&wanted, signature, prefix);
  diagnose(SEVERITY_ERROR, "%s: %s: %s\ndefined as: %s\nshould be:  %s", prototype->file,
           prototype->name, problem, found.data, wanted.data);
  text_finish(&found);
  text_finish(&wanted);
}

bool prototype_check(const Prototype *prototype, const Signature *signature, const Config *config) {
  if (types_agree(prototype, signature))
    return true;
  char *problem = string_format("its signature differs from the one in %s", config->path);
  report_mismatch(prototype, signature, config_prefix(config), problem);
  free(problem);
  return false;
}

ArgumentSet prototype_changed_arguments(const Prototype *prototype, const Signature *signature) {
  ArgumentSet changed = 0;
  for (size_t i = 0; i < signature->count; i++) {
    const Parameter *parameter = &signature->items[i];
    const PrototypeParameter *defined = prototype ? &prototype->parameters.items[i] : NULL;
    if ((parameter->is_read_back && !(defined && defined->is_only_read)) ||
        (parameter->argument == signature->returned && !(defined && defined->is_returned)))
      changed |= argument_bit(signature->hook, parameter->argument);
  }
  return changed;
}

// What one definition is taken to mean. Mistakes are corrected to the nearest valid reading, so
// that the first of them can be reported with the prototype that was probably meant.
typedef struct {
  const Prototype *prototype;
  const char *prefix;
  Choice choice;
  Form form;
  Text problem;
} Reading;

PRINTF_LIKE(2) static void note_problem(Reading *reading, const char *format, ...) {
  if (reading->problem.length)
    return;
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&reading->problem, format, arguments);
  va_end(arguments);
}

static void read_hook_name(Reading *reading) {
  const char *name = reading->prototype->name;
  size_t nearest = SIZE_MAX;
  bool is_exact = false;
  for (HookId id = 0; id < HOOK_COUNT; id++)
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      for (Form form = 0; form < FORM_COUNT && hooks[id].sections[phase]; form++) {
        Signature bare = {.hook = &hooks[id], .phase = phase, .form = form};
        char *candidate = signature_name(&bare, reading->prefix);
        size_t distance = spelling_distance(name, candidate);
        if (distance < nearest) {
          nearest = distance;
          is_exact = string_equals(name, candidate);
          reading->choice = (Choice){.hook = &hooks[id], .phase = phase};
          reading->form = form;
        }
        free(candidate);
      }
  if (!is_exact)
    note_problem(reading, "there is no such hook");
}

static const Argument *read_parameter_name(Reading *reading, const char *name) {
  const Choice *choice = &reading->choice;
  size_t length = strlen(name) - (string_ends_with(name, "_ptr") ? strlen("_ptr") : 0);
  char *stem = string_copy_bytes(name, length);
  // Every hook has an id, as its last argument.
  const Argument *nearest = vector_last(choice->hook);
  FOR_EACH (argument, choice->hook) {
    bool exists = argument_exists_in(argument, choice->phase);
    if (!exists && string_equals(argument->name, stem))
      note_problem(reading, "only post_%s has '%s'", choice->hook->name, stem);
    if (exists && spelling_distance(stem, argument->name) < spelling_distance(stem, nearest->name))
      nearest = argument;
  }
  if (!string_equals(nearest->name, stem))
    note_problem(reading, "this hook has no argument '%s'; did you mean '%s'?", name,
                 nearest->name);
  free(stem);
  return nearest;
}

static void read_parameters(Reading *reading) {
  Choice *choice = &reading->choice;
  const Argument *previous = NULL;
  FOR_EACH (parameter, &reading->prototype->parameters) {
    const Argument *argument = read_parameter_name(reading, parameter->name);
    if (previous && argument <= previous)
      note_problem(reading, "its parameters are out of order: '%s' goes before '%s'",
                   argument->name, previous->name);
    previous = argument;
    choice->enabled |= argument_bit(choice->hook, argument);
    bool is_slot = argument->may_be_indirect ? reading->form == FORM_INDIRECT
                                             : string_ends_with(parameter->name, "_ptr");
    if ((is_slot || argument->type == ABI_PACK) && !parameter->points_to_const &&
        argument_is_replaceable_in(argument, choice->phase))
      choice->replaced |= argument_bit(choice->hook, argument);
  }
}

static void read_result(Reading *reading) {
  Choice *choice = &reading->choice;
  bool is_void = type_agrees(reading->prototype->result, ABI_VOID);
  choice->gives_no_info = is_void;
  if (is_void || choice->hook->returns_info)
    return;
  ArgumentSet replaceable = 0;
  FOR_EACH (argument, choice->hook)
    if (argument_is_replaceable_in(argument, choice->phase) && argument->type != ABI_PACK)
      replaceable |= argument_bit(choice->hook, argument);
  ArgumentSet taken = replaceable & choice->enabled;
  FOR_EACH (argument, choice->hook)
    if (argument->is_replaced_on_request && taken & (taken - 1))
      taken &= ~argument_bit(choice->hook, argument);
  if (!taken)
    note_problem(reading, "it returns a value, but takes nothing that it could replace");
  else if (taken & (taken - 1))
    note_problem(reading, "it is not clear which pointer its result replaces");
  choice->replaced |= taken;
}

static bool has_names(const Prototype *prototype) {
  FOR_EACH (parameter, &prototype->parameters)
    if (!parameter->name)
      return false;
  return true;
}

// Without debug info, a slot that the body never writes to looks const. The direct twin knows
// better.
static void follow_direct_twin(Reading *reading, const Config *config) {
  Choice *choice = &reading->choice;
  const Choice *direct = &config->hooks[choice->hook - hooks][choice->phase].choice;
  FOR_EACH (argument, choice->hook)
    if (reading->form == FORM_INDIRECT && argument->may_be_indirect)
      choice->replaced |= direct->replaced & choice->enabled & argument_bit(choice->hook, argument);
}

static void read_definition(Config *config, const Prototype *prototype) {
  Reading reading = {.prototype = prototype, .prefix = config_prefix(config)};
  read_hook_name(&reading);
  read_parameters(&reading);
  read_result(&reading);
  follow_direct_twin(&reading, config);
  if (!choice_has_form(&reading.choice, reading.form)) {
    note_problem(&reading, "it takes no value that could be indirect, so it is never called");
    reading.form = FORM_DIRECT;
  }
  Signature signature = signature_of(&reading.choice, reading.form);
  if (!types_agree(prototype, &signature))
    note_problem(&reading, "its types are wrong");

  HookConfig *hook = &config->hooks[reading.choice.hook - hooks][reading.choice.phase];
  if (hook->enabled && hook->choice.enabled != reading.choice.enabled) {
    note_problem(&reading, "a hook and its _ind twin must take the same arguments");
    signature = signature_of(&hook->choice, reading.form);
  } else if (hook->enabled) {
    // A slot that is merely not const does not make the direct twin return a value.
    const Signature direct = signature_of(&hook->choice, FORM_DIRECT);
    if (!direct.returned != !signature_of(&reading.choice, FORM_DIRECT).returned &&
        (direct.returned || signature.returned)) {
      note_problem(&reading, "a hook and its _ind twin must replace the same arguments");
      signature = signature_of(&hook->choice, reading.form);
    }
    hook->lacks_form[reading.form] = false;
  } else {
    *hook = (HookConfig){.enabled = true, .choice = reading.choice};
    hook->lacks_form[reading.form == FORM_DIRECT ? FORM_INDIRECT : FORM_DIRECT] = true;
  }
  if (reading.problem.length)
    report_mismatch(prototype, &signature, reading.prefix, reading.problem.data);
  text_finish(&reading.problem);
}

bool prototype_is_meant_as_hook(const Prototype *prototype, const char *prefix) {
  if (!string_starts_with(prototype->name, prefix))
    return false;
  const char *rest = prototype->name + strlen(prefix);
  FOR_EACH_IN_ARRAY (hook, hooks)
    if (string_ends_with(rest, hook->name))
      return true;
  return string_starts_with(rest, "pre") || string_starts_with(rest, "post");
}

static void check_whole(const Config *config, bool needs_hook) {
  const char *runtime = config->path;
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id]) {
      if (config_unserved_arguments(config, &hook->choice))
        diagnose(SEVERITY_WARNING,
                 "%s: %s_%s will get null as its base_pointer_info\n"
                 "Define " DEFAULT_PREFIX "post_base_pointer_info too.",
                 runtime, phase_name(hook->choice.phase), hooks[id].name);
    }
  if (needs_hook && !config_has_hooks(config))
    diagnose(SEVERITY_ERROR,
             "%s: defines no hook\nDefine one that is neither static nor inline, and in C++ is "
             "extern \"C\":\n"
             "void " DEFAULT_PREFIX "pre_store(void *pointer, int64_t value_size)",
             runtime);
}

void config_infer(Config *config, const Prototypes *prototypes, bool needs_hook) {
  unsigned errors = diagnostics_error_count();
  // Direct hooks come first, since their results say most clearly what is replaced.
  for (Form form = 0; form < FORM_COUNT; form++)
    FOR_EACH (prototype, prototypes) {
      if (!prototype_is_meant_as_hook(prototype, config_prefix(config)) ||
          string_ends_with(prototype->name, "_ind") != (form == FORM_INDIRECT))
        continue;
      if (has_names(prototype))
        read_definition(config, prototype);
      else
        diagnose(SEVERITY_ERROR,
                 "%s: %s: a parameter has no name, so no config can be read off it\n"
                 "Name every parameter, or give a config with -c. Bitcode has neither value names "
                 "nor debug info\nunless it is compiled with -g or -fno-discard-value-names.",
                 prototype->file, prototype->name);
    }
  if (diagnostics_error_count() == errors)
    check_whole(config, needs_hook);
}
