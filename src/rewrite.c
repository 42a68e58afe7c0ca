#include "rewrite.h"

#include "assemble.h"
#include "emit/emit.h"
#include "generate/stubs.h"
#include "hooks/families.h"
#include "ir/module.h"
#include "ir/openmp_lines.h"
#include "ir/promote.h"
#include "plan/planner.h"
#include "plan/summary.h"
#include "plan/uncompiled.h"
#include "support/diagnostic.h"
#include "support/errand.h"
#include "support/file.h"
#include "support/guard.h"
#include "support/heap.h"
#include "support/output.h"

#include <stdio.h>
#include <time.h>

// Verifying a large input costs a tenth of the run. It is left for when the output fails to verify,
// to find out whose fault that is.
enum { LARGEST_VERIFIED_INPUT = 1 << 20 };
// From here on, writing the output while it is verified is worth a fork.
enum { SMALLEST_OVERLAPPED_INPUT = 256 << 10 };

typedef struct {
  const Rewrite *rewrite;
  const char *name;
  Text input;
  LLVMModuleRef module;
  bool is_input_verified;
  Preparation preparation;
  Plan plan;
  Lowering lowering;
  Errand serializer;
} Pipeline;

static void verify_input(Pipeline *pipeline, LLVMModuleRef module) {
  if (!pipeline->is_input_verified)
    ir_module_verify_input(module, pipeline->name);
  pipeline->is_input_verified = true;
}

static void add_uncompiled_functions(const Pipeline *pipeline) {
  Text bitcode = file_read(pipeline->rewrite->coverage_map);
  LLVMContextRef context = ir_context_create();
  if (!uncompiled_add_stand_ins(pipeline->module,
                                ir_module_parse(context, "clang's coverage map", &bitcode)))
    diagnose(SEVERITY_WARNING,
             "%s: coverage will lack the functions that nothing calls, since this clang's coverage "
             "map has a form that is not known",
             pipeline->name);
  LLVMContextDispose(context);
  text_finish(&bitcode);
}

static void read_input(Pipeline *pipeline) {
  pipeline->input = file_read(pipeline->rewrite->input);
  heap_expect_module(pipeline->input.length);
  pipeline->module = ir_module_parse(ir_context_create(), pipeline->name, &pipeline->input);
  if (!pipeline->rewrite->is_from_compiler && pipeline->input.length <= LARGEST_VERIFIED_INPUT)
    verify_input(pipeline, pipeline->module);
  if (pipeline->rewrite->offload && pipeline->rewrite->offload->is_on_device)
    target_mark_as_device(pipeline->module);
  if (pipeline->rewrite->coverage_map)
    add_uncompiled_functions(pipeline);
}

static bool has_tools(const Preparation *preparation) {
  FOR_EACH (part, &preparation->parts)
    if (part_is_tool(part))
      return true;
  return false;
}

static bool stage_is_early(Stage stage) {
  return 1U << stage & BEFORE_OPTIMISING;
}

static bool is_at_mid_stage(const Pipeline *pipeline) {
  if (pipeline->rewrite->chosen_stage)
    return pipeline->rewrite->chosen_stage == STAGE_MID;
  const Part *asking = NULL, *other = NULL;
  FOR_EACH (part, &pipeline->preparation.parts)
    if (!part->is_companion)
      *(part->declared.stage == STAGE_MID ? &asking : &other) = part;
  if (asking && other)
    diagnose(SEVERITY_WARNING,
             "%s asks for the mid stage, but sees %s as it is, like the others\nGive it a rewrite "
             "of its own, or give --stage.",
             runtime_path(&asking->runtime), pipeline->name);
  return asking && !other;
}

static bool depends_on_locals(const Config *config) {
  static const HookId affected[] = {HOOK_ALLOCA,       HOOK_LOAD,           HOOK_STORE,
                                    HOOK_GEP,          HOOK_LIFETIME_START, HOOK_LIFETIME_END,
                                    HOOK_MEMORY_BLOCK, HOOK_ACCESS};
  FOR_EACH_IN_ARRAY (hook, affected)
    if (config_enables(config, *hook))
      return true;
  return config_has_tags(config);
}

// Without optimisation, the late stage is to see the accesses to locals. So they stay in memory if
// that is all the same to the mid stage.
static bool should_promote_locals(const Pipeline *pipeline) {
  if (!pipeline->rewrite->is_late_stage_unoptimised)
    return true;
  FOR_EACH (part, &pipeline->preparation.parts)
    FOR_EACH (config, &part->configs)
      if (depends_on_locals(*config)) {
        diagnose(
            SEVERITY_WARNING,
            "%s needs the locals of %s in registers, so the late stage will see no accesses to "
            "them\nTo see those, build with each of the two alone.",
            (*config)->path, pipeline->name);
        return true;
      }
  return false;
}

static void prepare(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  if (rewrite->only_completes)
    return;
  bool is_gpu = target_of(pipeline->module).is_gpu;
  Occasion occasion = {.name = pipeline->name,
                       .stage = rewrite->stage,
                       .hosts_gpu_code =
                           rewrite->offload && offload_has_device_code(rewrite->offload) && !is_gpu,
                       .skips_repeats = rewrite->is_from_compiler};
  pipeline->preparation = recipe_prepare(rewrite->recipe, pipeline->module, occasion);
  if (has_tools(&pipeline->preparation) && is_gpu && !rewrite->offload)
    diagnose(SEVERITY_WARNING,
             "%s: no host code will collect the counts of this GPU code\n"
             "Results need host and device built together: instrumentor c++ -x hip, -x cuda or "
             "-fopenmp.",
             pipeline->name);
  guard_describe(pipeline->name,
                 "instrumentor failed while rewriting this\n"
                 "  If 'opt -passes=verify' accepts the input, this is our bug; please report it.");
  if (has_tools(&pipeline->preparation))
    openmp_add_missing_lines(pipeline->module);
  if (is_at_mid_stage(pipeline) && should_promote_locals(pipeline)) {
    if (!rewrite->is_from_compiler)
      verify_input(pipeline, pipeline->module);
    promote_locals(pipeline->module);
  }
}

static void choose(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  Plan *plan = &pipeline->plan;
  plan_init(plan, pipeline->module, hook_families,
            rewrite->offload && target_of(pipeline->module).is_gpu);
  FOR_EACH (part, &pipeline->preparation.parts)
    FOR_EACH (config, &part->configs)
      plan_add_run(plan, *config);
  diagnostics_exit_on_errors();
  Text text = {0};
  if (rewrite->prints_stats) {
    summary_append_stats(&text, plan, rewrite->is_dry_run);
    fputs(text_string(&text), stderr);
    text_finish(&text);
  }
  if (rewrite->sites_path) {
    summary_append_sites(&text, plan);
    output_stage(rewrite->sites_path, text.data, text.length);
    text_finish(&text);
  }
}

// Only the compiler wrapper knows. But a runtime for an early stage is given unoptimised code.
static bool is_optimised_next(const Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  if (rewrite->is_from_compiler)
    return rewrite->is_optimised_next;
  bool is_early = stage_is_early(rewrite->chosen_stage);
  FOR_EACH (part, &pipeline->preparation.parts)
    is_early |= !rewrite->chosen_stage && stage_is_early(part->declared.stage);
  return is_early;
}

static void emit(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  bool is_early = stage_is_early(rewrite->chosen_stage);
  pipeline->lowering =
      (Lowering){.plan = &pipeline->plan,
                 .is_early = is_early,
                 .is_mixed = rewrite->stage == STAGE_LATE && pipeline->plan.earlier_code.node &&
                             !rewrite->is_late_stage_unoptimised,
                 .may_postpone = rewrite->has_postponed && is_early && rewrite->postpones_counts,
                 .may_postpone_tests = rewrite->has_postponed && is_early,
                 .completes = rewrite->has_postponed && !is_early};
  if (has_tools(&pipeline->preparation) || pipeline->lowering.completes)
    effects_note_promises(&pipeline->lowering.effects, pipeline->module);
  Emitter emitter;
  emitter_init(&emitter, &pipeline->plan);
  if (rewrite->offload && rewrite->offload->is_on_device)
    offload_export_sites(&emitter, rewrite->offload);
  else if (rewrite->offload)
    offload_register_images(&emitter, rewrite->offload, pipeline->preparation.has_tool_for_gpu);
  emit_plan(&emitter, is_optimised_next(pipeline));
  emitter_finish(&emitter);
}

static void link_runtimes(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  assemble(&pipeline->preparation, &pipeline->lowering, rewrite->offload, rewrite->clean_up);
  if (pipeline->lowering.has_postponed)
    *rewrite->has_postponed = true;
  effects_finish(&pipeline->lowering.effects);
  plan_finish(&pipeline->plan);
  diagnostics_exit_on_errors();
  if (rewrite->dependencies)
    strings_add_all(rewrite->dependencies, &pipeline->preparation.dependencies);
}

static Text serialize(void *context) {
  const Pipeline *pipeline = context;
  return ir_module_serialize(pipeline->module, pipeline->rewrite->as_text);
}

static void verify(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  if (rewrite->skips_verifier)
    return;
  if (pipeline->input.length >= SMALLEST_OVERLAPPED_INPUT && !rewrite->is_dry_run &&
      !rewrite->prints_times)
    pipeline->serializer = errand_start(serialize, pipeline);
  char *defect = ir_module_find_defect(pipeline->module);
  if (!defect)
    return;
  verify_input(pipeline, ir_module_parse(ir_context_create(), pipeline->name, &pipeline->input));
  fatal("%s: the output does not verify: %s"
        "This is a bug in instrumentor; please report it. Until it is mended,\n"
        "function_exclude_regex can leave the function out.",
        pipeline->name, defect);
}

static void write_output(Pipeline *pipeline) {
  const Rewrite *rewrite = pipeline->rewrite;
  FOR_EACH (part, &pipeline->preparation.parts)
    FOR_EACH (config, &part->configs)
      stubs_stage_requested_files(*config);
  if (rewrite->is_dry_run)
    return;
  Text output = {0};
  if (!errand_collect(pipeline->serializer, &output))
    output = serialize(pipeline);
  output_stage(rewrite->output, output.data, output.length);
  text_finish(&output);
}

static void finish(Pipeline *pipeline) {
  // Leak checkers see the last module as still in use.
  static LLVMContextRef volatile kept;
  preparation_finish(&pipeline->preparation);
  text_finish(&pipeline->input);
  kept = LLVMGetModuleContext(pipeline->module);
  if (!pipeline->rewrite->is_last)
    LLVMContextDispose(kept);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void run_stage(Pipeline *pipeline, const char *name, void (*stage)(Pipeline *)) {
  double start = milliseconds();
  stage(pipeline);
  if (pipeline->rewrite->prints_times)
    fprintf(stderr, "%9.1f ms  %s\n", milliseconds() - start, name);
}

void rewrite_module(const Rewrite *rewrite) {
  Pipeline pipeline = {.rewrite = rewrite,
                       .name = rewrite->input_name ? rewrite->input_name
                                                   : file_display_name(rewrite->input)};
  run_stage(&pipeline, "read", read_input);
  run_stage(&pipeline, "prepare", prepare);
  run_stage(&pipeline, "choose", choose);
  run_stage(&pipeline, "emit", emit);
  run_stage(&pipeline, "link", link_runtimes);
  run_stage(&pipeline, "verify", verify);
  run_stage(&pipeline, "write", write_output);
  finish(&pipeline);
}
