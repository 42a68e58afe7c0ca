// Walks the module in the order that numbers its events, and keeps those that hooks will see.
#include "plan/planner.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "plan/branches.h"
#include "plan/ifuncs.h"
#include "plan/pins.h"
#include "plan/select.h"
#include "plan/site_record.h"
#include "plan/unwind.h"
#include "support/diagnostic.h"

static const char LACKS_TWIN[] = "its value is wide, and the runtime has no _ind hook";

typedef struct {
  Plan *plan;
  Run *run;
  // The enabled hooks on instructions, and on their parts.
  VECTOR(HookId) instruction_hooks, part_hooks;
  // The phases of each hook that are enabled, and those that take an id or a site.
  uint8_t enabled[HOOK_COUNT], numbered[HOOK_COUNT];
  LLVMValueRef function;
  Map announced_objects;
  uint32_t ordinals[HOOK_COUNT];
} Planner;

// What the hooks about one event have in common.
typedef struct {
  int32_t id, record;
} Identity;

static const Identity ANONYMOUS = {0, NO_RECORD};

static Site site_for(const Planner *planner, const Event *event, Phase phase) {
  return (Site){planner->plan, planner->run, event, phase, event->subject, planner->function};
}

static void take_number(Planner *planner, Identity *identity) {
  if (!identity->id)
    identity->id = ++planner->plan->last_id;
}

static void count_pinned_arguments(const Site *site) {
  const Choice *choice = &site_config(site)->choice;
  ArgumentSet replaced = hook_replaced_arguments(site_config(site));
  FOR_EACH (argument, choice->hook) {
    if (!(replaced & argument_bit(choice->hook, argument)))
      continue;
    const char *reason = site_describe(site, argument->role).pinned_because;
    if (reason)
      run_omit(site->run, choice->hook, reason);
  }
}

static bool admit(Site *site, const char *obstacle) {
  const HookConfig *config = site_config(site);
  if (!filter_admits(config->filter, site_look_up, site))
    obstacle = "its filter is false";
  if (!obstacle)
    obstacle = site_obstacle(site);
  if (!obstacle && config->lacks_form[FORM_INDIRECT] && site_form(site) == FORM_INDIRECT)
    obstacle = LACKS_TWIN;
  if (obstacle)
    run_omit(site->run, config->choice.hook, obstacle);
  else
    count_pinned_arguments(site);
  return !obstacle;
}

static void plan_object(Planner *planner, LLVMValueRef object, Identity *access) {
  if (map_get(&planner->announced_objects, object))
    return;
  map_put(&planner->announced_objects, object, object);
  Event event = {object, .record = NO_RECORD, .hook = HOOK_BASE_POINTER_INFO, .phases = POST};
  if (planner->numbered[HOOK_BASE_POINTER_INFO]) {
    take_number(planner, access);
    event.id = access->id;
  }
  Site site = site_for(planner, &event, PHASE_POST);
  if (admit(&site, NULL))
    vector_push(&planner->run->events, event);
}

static void plan_objects(Planner *planner, Event *event, const Site *site, Identity *identity) {
  static const Role roles[OBJECT_COUNT] = {ROLE_POINTER_BASE, ROLE_SOURCE_BASE};
  for (ObjectSlot slot = 0; slot < OBJECT_COUNT; slot++) {
    if (event->objects[slot] || !choice_has_role(&site_config(site)->choice, roles[slot]))
      continue;
    event->objects[slot] = site_object(site, slot);
    if (event->objects[slot])
      plan_object(planner, event->objects[slot], identity);
  }
}

// Plans the event in those of `phases` that are enabled. An `obstacle` that the caller knows of
// keeps the calls out, but not the number.
static void plan_event(Planner *planner, Event event, unsigned phases, Identity *identity,
                       const char *obstacle) {
  HookId hook = event.hook;
  phases &= planner->enabled[hook];
  if (phases & planner->numbered[hook])
    take_number(planner, identity);
  event.id = identity->id;
  event.ordinal = planner->ordinals[hook]++;
  for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
    Site site = site_for(planner, &event, phase);
    if (!(phases & 1 << phase) || !admit(&site, obstacle))
      continue;
    event.phases |= 1 << phase;
    if (planner->enabled[HOOK_BASE_POINTER_INFO])
      plan_objects(planner, &event, &site, identity);
    if (identity->record == NO_RECORD && choice_has_role(&site_config(&site)->choice, ROLE_SITE))
      identity->record = site_record_add(&site);
  }
  event.id = identity->id;
  event.record = identity->record;
  if (event.phases)
    vector_push(&planner->run->events, event);
}

static void plan_alone(Planner *planner, HookId hook, unsigned phases, LLVMValueRef subject) {
  Identity identity = ANONYMOUS;
  plan_event(planner, (Event){subject, .hook = hook}, phases, &identity, NULL);
}

static void plan_instruction(Planner *planner, LLVMValueRef instruction, const char *obstacle) {
  // A block copy or a masked access is a call too, and is still one event.
  HookId matching[HOOK_COUNT];
  size_t count = 0;
  Identity identity = ANONYMOUS;
  FOR_EACH (hook, &planner->instruction_hooks)
    if (planner->plan->families[*hook]->matches(instruction)) {
      matching[count++] = *hook;
      if (planner->numbered[*hook])
        take_number(planner, &identity);
    }
  for (size_t i = 0; i < count; i++)
    plan_event(planner, (Event){instruction, .hook = matching[i]}, BOTH, &identity, obstacle);
}

// Why nothing can be inserted for the rest of the block, after this instruction.
static const char *obstacle_after(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction))
    return NULL;
  if (call_must_precede_return(instruction))
    return "it stands between a musttail call and its ret";
  if (string_starts_with(called_intrinsic(instruction), "llvm.coro.suspend"))
    return "it stands between a coroutine's suspend and its switch";
  return NULL;
}

static void plan_start_of_block(Planner *planner, LLVMBasicBlockRef block) {
  Event event = {LLVMBasicBlockAsValue(block), .hook = HOOK_BASIC_BLOCK};
  FOR_EACH_INSTRUCTION (instruction, block)
    event.instruction_count += !instruction_is_ours(planner->plan->earlier_code, instruction);
  Identity identity = ANONYMOUS;
  plan_event(planner, event, PRE, &identity, NULL);
}

static void plan_parts(Planner *planner, LLVMValueRef instruction, const char *obstacle) {
  FOR_EACH (hook, &planner->part_hooks)
    for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
      Identity identity = ANONYMOUS;
      if (planner->plan->families[*hook]->has_part(instruction, i))
        plan_event(planner, (Event){instruction, .part = i, .hook = *hook, .is_part = true}, BOTH,
                   &identity, obstacle);
    }
}

// To coverage, a condition has its two edges even if no jump is made.
static void plan_condition(Planner *planner, LLVMValueRef instruction, const char *obstacle) {
  if (!planner->run->config->is_of_coverage || !planner->enabled[HOOK_EDGE] ||
      !condition_without_jump(instruction))
    return;
  for (unsigned way = 0; way < 2; way++) {
    Identity identity = ANONYMOUS;
    plan_event(planner, (Event){instruction, .part = way, .hook = HOOK_EDGE, .is_part = true}, BOTH,
               &identity, obstacle);
  }
}

static void plan_block(Planner *planner, LLVMBasicBlockRef block) {
  if (block_is_ours(planner->plan->earlier_code, block))
    return;
  if (planner->enabled[HOOK_BASIC_BLOCK])
    plan_start_of_block(planner, block);
  if (!planner->instruction_hooks.count && !planner->part_hooks.count)
    return;
  const char *obstacle = NULL;
  FOR_EACH_INSTRUCTION (instruction, block) {
    if (instruction_is_ours(planner->plan->earlier_code, instruction))
      continue;
    plan_instruction(planner, instruction, obstacle);
    plan_parts(planner, instruction, obstacle);
    plan_condition(planner, instruction, obstacle);
    obstacle = obstacle ? obstacle : obstacle_after(instruction);
  }
}

static const Loops *loops_of(Plan *plan, LLVMValueRef function) {
  Loops *loops = map_get(&plan->loops_by_function, function);
  if (loops)
    return loops;
  loops = allocate(1, sizeof *loops);
  *loops = loops_find(function, plan->earlier_code);
  vector_push(&plan->loops, loops);
  map_put(&plan->loops_by_function, function, loops);
  FOR_EACH (loop, loops)
    map_put(&plan->loops_by_header, loop->header, loop);
  return loops;
}

static void plan_loop(Planner *planner, const Loop *loop, HookId hook, unsigned phase,
                      Identity *identity) {
  if (planner->enabled[hook] & phase)
    plan_event(planner, (Event){LLVMBasicBlockAsValue(loop->header), .hook = hook}, phase, identity,
               NULL);
}

// Hooks on one edge run in the order of the plan: loops are left from the inside, and then entered.
static void plan_loops(Planner *planner) {
  const Loops *loops = loops_of(planner->plan, planner->function);
  Identity *identities = allocate(loops->count, sizeof *identities);
  for (size_t i = 0; i < loops->count; i++) {
    identities[i] = ANONYMOUS;
    if (planner->numbered[HOOK_LOOP])
      take_number(planner, &identities[i]);
  }
  for (size_t i = loops->count; i-- > 0;)
    plan_loop(planner, &loops->items[i], HOOK_LOOP, POST, &identities[i]);
  for (size_t i = 0; i < loops->count; i++) {
    Identity own = ANONYMOUS;
    plan_loop(planner, &loops->items[i], HOOK_LOOP, PRE, &identities[i]);
    plan_loop(planner, &loops->items[i], HOOK_ITERATION, PRE, &own);
  }
  for (size_t i = 0; i < loops->irreducible_count; i++)
    run_omit(planner->run, &hooks[HOOK_LOOP],
             "it is irreducible: it can be entered at several places");
  free(identities);
}

static void plan_exits(Planner *planner, const Blocks *order) {
  if (!(planner->enabled[HOOK_FUNCTION] & POST))
    return;
  Identity identity = ANONYMOUS;
  if (planner->numbered[HOOK_FUNCTION] & POST)
    take_number(planner, &identity);
  FOR_EACH (block, order) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(terminator);
    if (opcode == LLVMRet || opcode == LLVMResume || opcode == LLVMUnreachable)
      plan_event(planner, (Event){terminator, .hook = HOOK_FUNCTION}, POST, &identity, NULL);
  }
  if (config_flag(planner->run->config, OPTION_EXIT_ON_UNWIND) &&
      unwind_can_leave(&planner->plan->target, planner->function))
    plan_event(planner, (Event){planner->function, .hook = HOOK_FUNCTION}, POST, &identity,
               unwind_obstacle(&planner->plan->target, planner->function));
}

static void find_allocas_after_stack_save(Plan *plan, LLVMValueRef function) {
  bool is_saved = false;
  FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
    is_saved |= string_starts_with(called_intrinsic(instruction), "llvm.stacksave");
    if (is_saved && LLVMIsAAllocaInst(instruction) &&
        LLVMIsConstant(LLVMGetOperand(instruction, 0)))
      map_put(&plan->allocas_after_stack_save, instruction, instruction);
  }
}

// On a GPU, to take such a parameter's address may itself make a copy.
static void plan_copied_parameters(Planner *planner) {
  LLVMValueRef function = planner->function;
  for (unsigned i = 0; !planner->plan->target.is_gpu && i < LLVMCountParams(function); i++) {
    Identity identity = ANONYMOUS;
    Event event = {LLVMGetParam(function, i), .part = i, .hook = HOOK_ACCESS, .is_part = true};
    if (parameter_copied_type(function, i))
      plan_event(planner, event, PRE, &identity, NULL);
  }
}

static void plan_function(Planner *planner, LLVMValueRef function) {
  Run *run = planner->run;
  FunctionPlan result = {function, {run->events.count, 0}, run->passed_over};
  if (!result.passed_over)
    result.passed_over = select_function(planner->plan, run->config, function);
  if (!result.passed_over) {
    planner->function = function;
    memset(planner->ordinals, 0, sizeof planner->ordinals);
    if (planner->enabled[HOOK_ALLOCA])
      find_allocas_after_stack_save(planner->plan, function);
    if (planner->enabled[HOOK_ACCESS])
      plan_copied_parameters(planner);
    Blocks order = cfg_reverse_post_order(function);
    FOR_EACH (block, &order)
      plan_block(planner, *block);
    if (planner->enabled[HOOK_LOOP] || planner->enabled[HOOK_ITERATION])
      plan_loops(planner);
    plan_alone(planner, HOOK_FUNCTION, PRE, function);
    plan_exits(planner, &order);
    for (size_t i = LLVMCountBasicBlocks(function) - order.count; i > 0; i--)
      run_omit(run, NULL, "a block that is unreachable");
    result.events.count = run->events.count - result.events.first;
    vector_finish(&order);
    map_finish(&planner->announced_objects);
    objects_finish(&planner->plan->objects);
  }
  vector_push(&run->functions, result);
}

static void plan_module(Planner *planner) {
  Plan *plan = planner->plan;
  for (Phase phase = 0; phase < PHASE_COUNT; phase++)
    plan_alone(planner, HOOK_MODULE, 1U << phase, NULL);
  for (Phase phase = 0; phase < PHASE_COUNT && planner->enabled[HOOK_GLOBAL]; phase++)
    FOR_EACH_GLOBAL (variable, plan->module)
      if (select_is_program_variable(planner->run->config, variable))
        plan_alone(planner, HOOK_GLOBAL, 1U << phase, variable);
  planner->run->module_event_count = planner->run->events.count;
}

static void prepare_hook(Planner *planner, HookId hook) {
  for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
    const HookConfig *config = run_hook(planner->run, hook, phase);
    if (!config->enabled)
      continue;
    planner->enabled[hook] |= 1 << phase;
    if (choice_has_role(&config->choice, ROLE_ID) || choice_has_role(&config->choice, ROLE_SITE))
      planner->numbered[hook] |= 1 << phase;
    for (Form form = 0; form < FORM_COUNT; form++)
      planner->run->signatures[hook][phase][form] = signature_of(&config->choice, form);
  }
  if (planner->enabled[hook] && planner->plan->families[hook]->matches)
    vector_push(&planner->instruction_hooks, hook);
  if (planner->enabled[hook] && planner->plan->families[hook]->has_part)
    vector_push(&planner->part_hooks, hook);
}

static void warn_of_missing_twins(const Plan *plan, const Run *run) {
  FOR_EACH (omission, &run->omissions)
    if (omission->reason == LACKS_TWIN)
      diagnose(SEVERITY_WARNING,
               "%s: %zu %s site%s with wide values passed over in %s\n"
               "Define the hook's _ind twin to see vectors, aggregates and values over 64 bits.",
               run->config->path, omission->count, omission->hook->name,
               omission->count == 1 ? "" : "s", ir_source_name(plan->module));
}

// Whether that code has hooks is not known here.
static void warn_of_early_hooks(Plan *plan, const Run *run) {
  if (run->passed_over || !config_has_hooks(run->config))
    return;
  FOR_EACH (resolver, &plan->unsafe_resolvers)
    diagnose(SEVERITY_WARNING,
             "%s: the ifunc resolver '%s' calls code in other files, whose hooks would run before "
             "the C library has started\nIf the program crashes as it starts, annotate that "
             "code no_instrument, and all that it calls.",
             ir_source_name(plan->module), ir_name(*resolver));
  plan->unsafe_resolvers.count = 0;
}

void plan_add_run(Plan *plan, const Config *config) {
  vector_push(&plan->runs, (Run){.config = config,
                                 .passed_over = select_module(config, plan->module),
                                 .has_tags = config_has_tags(config)});
  Planner planner = {.plan = plan, .run = vector_last(&plan->runs)};
  for (HookId hook = 0; hook < HOOK_COUNT; hook++)
    prepare_hook(&planner, hook);
  int32_t shared_id = plan->last_id;
  plan->last_id = config->numbers_alone ? 0 : shared_id;
  if (!planner.run->passed_over)
    plan_module(&planner);
  FOR_EACH_FUNCTION (function, plan->module)
    if (!LLVMIsDeclaration(function))
      plan_function(&planner, function);
  plan->last_id = config->numbers_alone ? shared_id : plan->last_id;
  warn_of_missing_twins(plan, planner.run);
  warn_of_early_hooks(plan, planner.run);
  vector_finish(&planner.instruction_hooks);
  vector_finish(&planner.part_hooks);
}

void plan_init(Plan *plan, LLVMModuleRef module, const Family *const *families,
               bool is_collected_by_host) {
  *plan = (Plan){.module = module,
                 .families = families,
                 .target = target_of(module),
                 .locator = {.module = module},
                 .is_collected_by_host = is_collected_by_host};
  plan->variables = (Variables){.locator = &plan->locator, .target = &plan->target};
  if (module_is_instrumented(module))
    plan->earlier_code = mark_in(LLVMGetModuleContext(module));
  select_scan_annotations(plan);
  ifuncs_scan(plan);
  pins_find(module, &plan->pins);
}
