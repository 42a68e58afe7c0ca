#include "plan/select.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static const char *string_constant(LLVMValueRef pointer) {
  LLVMValueRef variable = LLVMIsAGlobalVariable(constant_without_casts(pointer));
  const char *string = variable ? variable_string(variable) : NULL;
  return string ? string : "";
}

void select_scan_annotations(Plan *plan) {
  LLVMValueRef variable = LLVMGetNamedGlobal(plan->module, "llvm.global.annotations");
  LLVMValueRef list = variable ? LLVMGetInitializer(variable) : NULL;
  for (unsigned i = 0; list && i < ir_operand_count(list); i++) {
    LLVMValueRef entry = LLVMGetOperand(list, i);
    if (ir_operand_count(entry) < 2)
      continue;
    LLVMValueRef function = constant_without_casts(LLVMGetOperand(entry, 0));
    const char *annotation = string_constant(LLVMGetOperand(entry, 1));
    if (string_equals(annotation, "instrument"))
      map_put(&plan->forced_functions, function, function);
    else if (string_equals(annotation, "no_instrument"))
      map_put(&plan->exempt_functions, function, function);
  }
}

static bool is_matched(const Config *config, OptionId option, const char *subject) {
  const Regex *regex = config->options[option].regex;
  return regex && regex_matches(regex, subject);
}

static bool is_missed(const Config *config, OptionId option, const char *subject) {
  return config->options[option].regex && !is_matched(config, option, subject);
}

static const char *reason_for_module(const Config *config, LLVMModuleRef module) {
  if (is_missed(config, OPTION_TARGET_REGEX, LLVMGetTarget(module)))
    return "target_regex does not match its triple";
  if (target_of(module).is_gpu)
    return config_flag(config, OPTION_GPU_ENABLED) ? NULL : "gpu_enabled is false";
  return config_flag(config, OPTION_HOST_ENABLED) ? NULL : "host_enabled is false";
}

const char *select_module(const Config *config, LLVMModuleRef module) {
  const char *reason = reason_for_module(config, module);
  FOR_EACH (narrowing, &config->narrowings)
    reason = reason ? reason : reason_for_module(*narrowing, module);
  return reason;
}

static bool has_prefix(const Config *config, LLVMValueRef global) {
  return *config_prefix(config) && string_starts_with(ir_name(global), config_prefix(config));
}

static bool is_too_small(const Config *config, LLVMValueRef function) {
  size_t count = 0, least = config->options[OPTION_MIN_INSTRUCTIONS].number;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (++count >= least)
        return false;
  Blocks order = cfg_reverse_post_order(function);
  bool has_loop = cfg_has_loop(&order);
  vector_finish(&order);
  return !has_loop;
}

bool select_is_from_other_instrumentation(LLVMValueRef global) {
  static const char *const prefixes[] = {
      "asan.",         "hwasan.",      "msan.",          "tsan.",    "sancov.",
      "memprof.",      "__profc_",     "__profd_",       "___asan_", "__asan_",
      "__sancov_gen_", "__llvm_gcov_", "__llvm_profile_"};
  const char *name = ir_name(global);
  FOR_EACH_IN_ARRAY (prefix, prefixes)
    if (**prefix == *name && string_starts_with(name, *prefix))
      return true;
  return false;
}

// Splitting these moves code around the frame's allocation, and cannot take calls ahead of it.
static bool is_continuation_coroutine(LLVMValueRef function) {
  if (!function_is_unsplit_coroutine(function))
    return false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (string_starts_with(called_intrinsic(instruction), "llvm.coro.id."))
        return true;
  return false;
}

static const char *reason_never(const Plan *plan, LLVMValueRef function) {
  if (!global_is_defined_here(function))
    return "its body is a copy of one defined elsewhere (available_externally)";
  if (attribute_is_set(function, ON_FUNCTION, "naked"))
    return "it is naked";
  if (attribute_is_set(function, ON_FUNCTION, "disable_sanitizer_instrumentation"))
    return "it has disable_sanitizer_instrumentation";
  if (select_is_from_other_instrumentation(function))
    return "a sanitizer or profiler made it";
  if (is_continuation_coroutine(function))
    return "it is a returned-continuation or async coroutine that is not split yet";
  if (map_get(&plan->exempt_functions, function))
    return "it is annotated no_instrument";
  if (map_get(&plan->run_by_loader, function))
    return "it is an ifunc resolver, or is called by one";
  return NULL;
}

static bool holds_wanted_source(Plan *plan, const Config *config, LLVMValueRef function) {
  Map seen = {0};
  bool holds = false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      SourcePlace place = locate(&plan->locator, instruction);
      if (holds || !place.line || map_get(&seen, place.file))
        continue;
      map_put(&seen, place.file, function);
      holds = !is_matched(config, OPTION_SOURCE_EXCLUDE_REGEX, place.file);
    }
  map_finish(&seen);
  return holds;
}

static const char *reason_for_function(Plan *plan, const Config *config, LLVMValueRef function) {
  SourcePlace location = locate(&plan->locator, function);
  const char *name = location.function;
  if (config_flag(config, OPTION_MATCH_DEMANGLED_NAMES))
    name = locator_demangle(&plan->locator, name);
  if (is_missed(config, OPTION_FUNCTION_REGEX, name))
    return "function_regex does not match";
  if (is_matched(config, OPTION_FUNCTION_EXCLUDE_REGEX, name))
    return "function_exclude_regex matches";
  if (is_missed(config, OPTION_SOURCE_REGEX, location.file))
    return "source_regex does not match";
  if (is_matched(config, OPTION_SOURCE_EXCLUDE_REGEX, location.file) &&
      !(config_flag(config, OPTION_KEEP_INLINED_SOURCES) &&
        holds_wanted_source(plan, config, function)))
    return "source_exclude_regex matches";
  if (is_too_small(config, function) && !is_matched(config, OPTION_FUNCTION_INCLUDE_REGEX, name))
    return "it is below min_instructions";
  return NULL;
}

const char *select_function(Plan *plan, const Config *config, LLVMValueRef function) {
  const char *reason = reason_never(plan, function);
  if (reason || attribute_string(function, "instrument") ||
      map_get(&plan->forced_functions, function))
    return reason;
  if (has_prefix(config, function))
    return "its name starts with runtime_prefix";

  reason = reason_for_function(plan, config, function);
  FOR_EACH (narrowing, &config->narrowings)
    reason = reason ? reason : reason_for_function(plan, *narrowing, function);
  return reason;
}

bool select_is_program_variable(const Config *config, LLVMValueRef variable) {
  const char *section = LLVMGetSection(variable);
  return !string_starts_with(ir_name(variable), "llvm.") && !has_prefix(config, variable) &&
         !select_is_from_other_instrumentation(variable) &&
         !(section && string_equals(section, "llvm.metadata"));
}

bool function_is_unsplit_coroutine(LLVMValueRef function) {
  return attribute_is_set(function, ON_FUNCTION, "presplitcoroutine");
}
