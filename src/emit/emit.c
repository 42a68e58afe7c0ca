#include "emit/emit.h"

#include "emit/call.h"
#include "emit/chains.h"
#include "emit/ifuncs.h"
#include "emit/moved_globals.h"
#include "emit/promises.h"
#include "emit/tags.h"
#include "emit/tail_calls.h"
#include "emit/unwind.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static void emit_at_position(Emitter *emitter, const Site *site) {
  const Family *family = emitter->plan->families[site->event->hook];
  if (family->emit)
    family->emit(emitter, site);
  else
    emit_call(emitter, site, NULL, 0);
  emitter_mark_emitted(emitter);
}

static Site site_in_body(const Emitter *emitter, Run *run, const Event *event, Phase phase) {
  return (Site){emitter->plan, run, event, phase, event->subject, emitter->body.function};
}

// The post hook is emitted first, while the operands are still the original ones.
static void emit_around_instruction(Emitter *emitter, Run *run, const Event *event) {
  if (event_has_phase(event, PHASE_POST)) {
    Site site = site_in_body(emitter, run, event, PHASE_POST);
    emitter_go_after(emitter, event->subject);
    emit_at_position(emitter, &site);
    if (type_is(LLVMTypeOf(event->subject), LLVMPointerTypeKind) &&
        !map_get(&emitter->body.hook_ends, event->subject))
      map_put(&emitter->body.hook_ends, event->subject, emitter_last_instruction(emitter));
  }
  if (event_has_phase(event, PHASE_PRE)) {
    Site site = site_in_body(emitter, run, event, PHASE_PRE);
    emitter_go_before(emitter, event->subject);
    emit_at_position(emitter, &site);
  }
}

static void emit_inner_event(Emitter *emitter, Run *run, const Event *event) {
  if (emitter->plan->families[event->hook]->matches && !event->is_part) {
    emit_around_instruction(emitter, run, event);
    return;
  }
  // The family chooses the position.
  for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
    Site site = site_in_body(emitter, run, event, phase);
    if (event_has_phase(event, phase))
      emit_at_position(emitter, &site);
  }
}

// A function's own hooks enclose those of every run.
typedef enum { PART_ENTRY, PART_INSIDE, PART_EXITS } Part;

static Part part_of(const Event *event) {
  if (event->hook != HOOK_FUNCTION)
    return PART_INSIDE;
  return event->phases == PRE ? PART_ENTRY : PART_EXITS;
}

static void emit_part(Emitter *emitter, Run *run, size_t function, Part part) {
  Range range = run->functions.items[function].events;
  for (size_t i = range.first; i < range.first + range.count; i++)
    if (part_of(&run->events.items[i]) == part &&
        !map_get(&emitter->replayed, &run->events.items[i]))
      emit_inner_event(emitter, run, &run->events.items[i]);
  map_finish(&emitter->body.base_infos);
}

static bool carries_tags(const Run *run, size_t function) {
  return run->has_tags && !run->functions.items[function].passed_over;
}

static void replace_callees(Emitter *emitter, const Values *originals) {
  Map *callees = &emitter->body.callees;
  for (size_t i = 0; callees->count && i < originals->count; i++) {
    LLVMValueRef call = originals->items[i], callee = map_get(callees, call);
    if (callee)
      LLVMSetOperand(call, ir_operand_count(call) - 1, callee);
  }
  map_finish(callees);
}

static void emit_hooks(Emitter *emitter, size_t index, const Values *originals) {
  Plan *plan = emitter->plan;
  emitter->body.index = index;
  FOR_EACH (run, &plan->runs)
    if (carries_tags(run, index))
      tags_begin(emitter, run, originals);
  FOR_EACH (run, &plan->runs)
    emit_part(emitter, run, index, PART_ENTRY);
  FOR_EACH (run, &plan->runs)
    emit_part(emitter, run, index, PART_INSIDE);
  for (size_t i = plan->runs.count; i-- > 0;)
    emit_part(emitter, &plan->runs.items[i], index, PART_EXITS);
  replace_callees(emitter, originals);
  FOR_EACH (run, &plan->runs)
    if (carries_tags(run, index))
      tags_end(emitter, run, originals);
  FOR_EACH (run, &plan->runs)
    map_finish(&emitter_output(emitter, run)->memos);
}

// Clang gives no line to the code that puts the parameters in their variables.
static bool is_of_prologue(LLVMValueRef instruction) {
  return !LLVMGetDebugLocLine(instruction) &&
         (LLVMIsAAllocaInst(instruction) || LLVMIsAStoreInst(instruction) ||
          LLVMIsACastInst(instruction) || LLVMIsAGetElementPtrInst(instruction));
}

static bool sees_prologue(const Run *run) {
  static const HookId seeing[] = {HOOK_ALLOCA, HOOK_STORE,  HOOK_CAST,
                                  HOOK_GEP,    HOOK_ACCESS, HOOK_BASE_POINTER_INFO};
  FOR_EACH_IN_ARRAY (hook, seeing)
    if (config_enables(run->config, *hook))
      return true;
  return run->has_tags || hook_replaced_arguments(run_hook(run, HOOK_FUNCTION, PHASE_PRE));
}

// A debugger stops at a function's first instruction that has a line, and reads the parameters from
// their variables. So the hooks of the entry come after those are set, where that is all the same.
static void keep_prologue_first(Emitter *emitter, const Values *originals) {
  LLVMValueRef function = emitter->body.function;
  if (!LLVMGetSubprogram(function) || !attribute_is_set(function, ON_FUNCTION, "optnone") ||
      emitter->address_holders.count)
    return;
  FOR_EACH (run, &emitter->plan->runs)
    if (sees_prologue(run))
      return;
  const LLVMValueRef *first_other = originals->items;
  while (is_of_prologue(*first_other))
    first_other++;
  emitter_move_entry(emitter, *first_other);
}

static Values instructions_of(LLVMValueRef function) {
  Values instructions = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      vector_push(&instructions, instruction);
  return instructions;
}

static bool tail_calls_need_help(const Tails *tails, LLVMValueRef function) {
  const TailCalls *own = map_get(&tails->by_function, function);
  return own && own->needs_help;
}

// Unoptimised code keeps each hook in its place, for a debugger. So does code in which a value may
// not be what its operands give.
static bool may_chain(const Emitter *emitter, const Promises *promises, const Run *run,
                      size_t index) {
  const FunctionPlan *plan = &run->functions.items[index];
  return config_flag(run->config, OPTION_SKIP_FINITE_RESULTS) && plan->events.count &&
         !run->has_tags && !promises->values_are_replaced &&
         !attribute_is_set(plan->function, ON_FUNCTION, "optnone") && emitter->target->is_linux;
}

// All that happens to a function happens at once, while it is in the cache. Hooks must see the
// replaced addresses, and the flags that are about to be dropped.
static void rewrite_function(Emitter *emitter, Promises *promises, const Tails *tails,
                             size_t index) {
  Plan *plan = emitter->plan;
  LLVMValueRef function = plan->runs.items[0].functions.items[index].function;
  Values originals = instructions_of(function);
  if (emitter->address_holders.count && !map_get(&plan->run_by_loader, function) &&
      !attribute_is_set(function, ON_FUNCTION, "naked"))
    FOR_EACH (instruction, &originals)
      moved_globals_redirect(emitter, *instruction);

  bool has_events = false;
  FOR_EACH (run, &plan->runs)
    has_events |= run->functions.items[index].events.count || carries_tags(run, index);
  has_events |= tail_calls_need_help(tails, function) ||
                (map_get(&tails->by_function, function) && tail_callers_are_kept(plan, index));
  FOR_EACH (run, &plan->runs)
    if (may_chain(emitter, promises, run, index))
      chains_emit(emitter, run, index, &emitter->replayed);
  if (has_events) {
    emitter_enter(emitter, function);
    keep_prologue_first(emitter, &originals);
    emit_hooks(emitter, index, &originals);
    tail_calls_restore(emitter, tails, &originals);
  }
  FOR_EACH (instruction, &originals)
    promises_withdraw_from_instruction(promises, *instruction);
  vector_finish(&originals);
  if (!has_events)
    return;
  emitter_leave(emitter);
  if (emitter->body.unwind_pad)
    unwind_redirect(emitter->builder, function, emitter->body.unwind_pad, &emitter->body.jumps);
  map_finish(&emitter->body.jumps);
}

// The optimiser may have found tail calls that an earlier rewrite could not, and has counts after.
static void restore_only_tail_calls(Emitter *emitter) {
  Tails tails = tails_find(emitter->module, false);
  FOR_EACH_FUNCTION (function, emitter->module) {
    if (!tail_calls_need_help(&tails, function))
      continue;
    Values originals = instructions_of(function);
    emitter_enter(emitter, function);
    tail_calls_restore(emitter, &tails, &originals);
    emitter_leave(emitter);
    map_finish(&emitter->body.jumps);
    vector_finish(&originals);
  }
  tails_finish(&tails);
}

// Even a module with no site of its own may call into one that has some.
static void rewrite_functions(Emitter *emitter, bool is_optimised_next) {
  Plan *plan = emitter->plan;
  bool has_hooks = false, replaces = false;
  FOR_EACH (run, &plan->runs) {
    has_hooks |= !run->passed_over && config_has_hooks(run->config);
    replaces |= !run->passed_over && config_replaces(run->config);
  }
  if (!has_hooks && module_postponed_counters(emitter->module, 0))
    restore_only_tail_calls(emitter);
  if (!has_hooks)
    return;
  Promises promises;
  promises_init(&promises, emitter->context, replaces);
  Tails tails = plan->target.is_gpu ? (Tails){0} : tails_find(plan->module, is_optimised_next);
  for (size_t i = 0; i < plan->runs.items[0].functions.count; i++)
    rewrite_function(emitter, &promises, &tails, i);
  tails_finish(&tails);
  FOR_EACH_FUNCTION (function, emitter->module)
    promises_withdraw_from_function(&promises, function);
  promises_finish(&promises);
}

// The constructor calls the pre hooks in order, and the destructor the post hooks in reverse.
static void emit_structor(Emitter *emitter, Run *run, Phase phase) {
  LLVMValueRef function = NULL;
  for (size_t i = 0; i < run->module_event_count; i++) {
    const Event *event =
        &run->events.items[phase == PHASE_PRE ? i : run->module_event_count - 1 - i];
    if (!event_has_phase(event, phase))
      continue;
    if (!function) {
      function = emitter_add_function(emitter, phase == PHASE_PRE ? "ctor" : "dtor", NULL, 0);
      emitter_enter(emitter, function);
    }
    emitter_go_to_entry(emitter);
    emit_at_position(emitter, &(Site){emitter->plan, run, event, phase, event->subject, NULL});
  }
  if (!function)
    return;
  emitter_leave(emitter);
  structors_append(emitter->module, phase == PHASE_PRE ? CONSTRUCTORS : DESTRUCTORS,
                   &(Structor){.priority = MODULE_HOOK_PRIORITY, .function = function}, 1);
}

void emit_plan(Emitter *emitter, bool is_optimised_next) {
  Plan *plan = emitter->plan;
  FOR_EACH (run, &plan->runs) {
    if (!run->events.count)
      continue;
    emitter->prefix = config_prefix(run->config);
    module_note_hooks(emitter->module, emitter->prefix, config_runtime_suffix(run->config));
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      emit_structor(emitter, run, phase);
  }
  rewrite_functions(emitter, is_optimised_next);
  ifuncs_defer(emitter);
}
