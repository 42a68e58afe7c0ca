#include "services/unwinder.h"

#include "services/state.h"

enum { WORD = sizeof(uintptr_t) };

// What is known of one instruction, for good.
typedef struct {
  UnwindRule rule;
  bool has_rule;
  // If a signal's handler returns to it: from the stack pointer to the mcontext_t, plus 1.
  uint16_t context_offset;
} CachedRule;

// Not every C library and kernel has unwind tables for these instructions.
static uint16_t find_context_offset(Peeker *peeker, uintptr_t pc) {
#ifdef PLAIN_SIGNAL_RETURN
  if (peek_equals(peeker, pc, PLAIN_SIGNAL_RETURN, sizeof PLAIN_SIGNAL_RETURN - 1))
    return sizeof(int) + 1;
#endif
  return peek_equals(peeker, pc, SIGNAL_RETURN, sizeof SIGNAL_RETURN - 1)
             ? SIGNAL_TO_CONTEXT + offsetof(ucontext_t, uc_mcontext) + 1
             : 0;
}

static CachedRule rule_for(Unwinder *unwinder, const Mapping *mapping, uintptr_t pc,
                           bool is_after_call) {
  Process *process = unwinder->process;
  uint64_t key = mapping ? mapping->hash + 2 * (uint64_t)(pc - mapping->bias) + is_after_call : 0;
  uint64_t *slot = mapping ? map_slot(&process->services->rules, key, &process->heap) : NULL;
  const CachedRule *known = map_pointer(slot);
  if (LIKELY(known))
    return *known;
  CachedRule cached = {0};
  cached.has_rule =
      mapping && unwind_tables_find(mapping, &unwinder->peeker, pc - is_after_call, &cached.rule);
  if (!cached.has_rule || cached.rule.is_of_signal)
    cached.context_offset = find_context_offset(&unwinder->peeker, pc);
  CachedRule *kept = slot ? heap_allocate(&process->heap, sizeof *kept) : NULL;
  if (kept) {
    *kept = cached;
    __atomic_store_n(slot, (uintptr_t)kept, __ATOMIC_RELEASE);
  }
  return cached;
}

static const Mapping *mapping_of(Unwinder *unwinder, uintptr_t address) {
  for (size_t i = 0; i < RECENT_MAPPINGS && unwinder->recent[i]; i++)
    if (mapping_holds(unwinder->recent[i], address))
      return unwinder->recent[i];
  const Mapping *mapping = mapping_at(unwinder->process, &unwinder->peeker, address);
  if (mapping)
    unwinder->recent[unwinder->mapping_count++ % RECENT_MAPPINGS] = mapping;
  return mapping;
}

bool unwinder_rule_after_call(Unwinder *unwinder, uintptr_t pc, UnwindRule *rule) {
  CachedRule cached = rule_for(unwinder, mapping_of(unwinder, pc - 1), pc, true);
  *rule = cached.rule;
  return cached.has_rule && !cached.context_offset;
}

// `value` starts as the register's own, or as 0 if that is not known.
static bool work_out(Unwinder *unwinder, Formula formula, uintptr_t cfa, uintptr_t *value) {
  const Registers *registers = &unwinder->registers;
  if (formula.base < BASE_SP || (formula.base == BASE_FP && registers->lacks_fp))
    return formula.base == BASE_SAME;
  uintptr_t base = formula.base == BASE_CFA  ? cfa
                   : formula.base == BASE_SP ? registers->sp
                                             : registers->fp;
  *value = base + (uintptr_t)(intptr_t)formula.offset;
  if (formula.is_loaded && !peek_word(&unwinder->peeker, *value, value))
    return false;
  *value += (uintptr_t)(intptr_t)formula.addend;
  return true;
}

// How well a word on the stack passes for the return address of the function.
typedef enum { NO_RETURN, AFTER_OTHER_CALL, AFTER_UNKNOWN_CALL, AFTER_ITS_CALL } Likeness;

static Likeness judge_return_address(Unwinder *unwinder, uintptr_t word, uintptr_t function) {
  unsigned char before[LONGEST_DIRECT_CALL];
  const Mapping *mapping = word > sizeof before ? mapping_of(unwinder, word - 1) : NULL;
  CachedRule cached = mapping ? rule_for(unwinder, mapping, word, true) : (CachedRule){0};
  if (!cached.has_rule || !peek(&unwinder->peeker, word - sizeof before, before, sizeof before))
    return NO_RETURN;
  uintptr_t target = target_of_call(before, word);
  return target == function ? AFTER_ITS_CALL : target ? AFTER_OTHER_CALL : AFTER_UNKNOWN_CALL;
}

// Of a thread that waits, the kernel tells only the pc and the stack pointer. So the first frame
// that needs its frame pointer is found by the likeliest return address above it.
static void guess_fp(Unwinder *unwinder, const UnwindRule *rule, uintptr_t function) {
  enum { LARGEST_FRAME = 1 << 17 };
  Registers *registers = &unwinder->registers;
  Likeness best = NO_RETURN;
  uintptr_t word;
  for (uintptr_t at = (unwinder->guess > registers->sp ? unwinder->guess : registers->sp) + WORD;
       best != AFTER_ITS_CALL && at - registers->sp < LARGEST_FRAME &&
       peek_word(&unwinder->peeker, at, &word);
       at += WORD) {
    Likeness likeness = judge_return_address(unwinder, plain_return_address(word), function);
    if (likeness <= best)
      continue;
    best = likeness;
    unwinder->guess = at;
    registers->fp = at - (uintptr_t)(intptr_t)(rule->return_address.offset + rule->cfa.offset);
    registers->lacks_fp = false;
  }
}

// Returns the caller's stack pointer, or 0 if the rule leads nowhere.
static uintptr_t follow_rule(Unwinder *unwinder, const UnwindRule *rule) {
  Registers *registers = &unwinder->registers, caller = {registers->link, .fp = registers->fp};
  if (rule->cfa.base == BASE_SAME || !work_out(unwinder, rule->cfa, 0, &caller.sp))
    return 0;
  unwinder->is_complete = rule->return_address.base == BASE_UNDEFINED;
  // Only an innermost frame may have nothing on the stack. This also keeps a walk from going round.
  bool goes_outwards = caller.sp > registers->sp || (caller.sp == registers->sp && registers->link);
  if (!goes_outwards || !work_out(unwinder, rule->return_address, caller.sp, &caller.pc))
    return unwinder->is_complete ? caller.sp : 0;
  caller.lacks_fp = !work_out(unwinder, rule->fp, caller.sp, &caller.fp) ||
                    (registers->lacks_fp && rule->fp.base == BASE_SAME);
  caller.pc = plain_return_address(caller.pc);
  unwinder->is_complete = !caller.pc && rule->return_address.base != BASE_SAME;
  unwinder->has_ended = !caller.pc;
  *registers = caller;
  return caller.sp;
}

// With no table, innermost code may be a stub that has not touched the stack. Other code had better
// keep a frame pointer.
static UnwindRule guess_rule(Unwinder *unwinder, bool is_innermost) {
  const Registers *registers = &unwinder->registers;
  const Formula on_top = {-WORD, .base = BASE_CFA, .is_loaded = true};
  uintptr_t top = registers->link;
  if (is_innermost && (top || peek_word(&unwinder->peeker, registers->sp, &top)) &&
      judge_return_address(unwinder, plain_return_address(top), 0))
    return registers->link ? (UnwindRule){.cfa.base = BASE_SP}
                           : (UnwindRule){{WORD, .base = BASE_SP}, .return_address = on_top};
  // The code that starts a thread clears the frame pointer.
  if (!registers->fp && !registers->lacks_fp)
    return (UnwindRule){{.base = BASE_SP}, .return_address.base = BASE_UNDEFINED};
  return (UnwindRule){{RECORD_TO_CALLER, .base = BASE_FP},
                      {-2 * WORD, .base = BASE_CFA, .is_loaded = true},
                      .return_address = on_top};
}

static void leave_signal(Unwinder *unwinder, uintptr_t context) {
#define READ(member, to) peek_word(&unwinder->peeker, context + offsetof(mcontext_t, member), to)
  Registers *registers = &unwinder->registers;
  *registers = (Registers){0};
  unwinder->has_ended = !READ(CONTEXT_PC, &registers->pc) || !READ(CONTEXT_SP, &registers->sp) ||
                        !READ(CONTEXT_FP, &registers->fp);
#ifdef CONTEXT_LINK
  READ(CONTEXT_LINK, &registers->link);
#endif
}

bool unwinder_next(Unwinder *unwinder, StackFrame *frame) {
  if (unwinder->has_ended)
    return false;
  uintptr_t pc = unwinder->registers.pc, address = pc - unwinder->is_after_call;
  const Mapping *mapping = mapping_of(unwinder, address);
  CachedRule cached = rule_for(unwinder, mapping, pc, unwinder->is_after_call);
  *frame = (StackFrame){mapping, address,
                        cached.has_rule ? mapping->bias + cached.rule.function : address,
                        .is_signal = cached.context_offset};
  bool is_innermost = !unwinder->is_after_call;
  unwinder->is_after_call = !frame->is_signal;
  unwinder->has_ended = true;
  if (frame->is_signal) {
    leave_signal(unwinder, unwinder->registers.sp + cached.context_offset - 1);
    return true;
  }
  UnwindRule rule = cached.has_rule ? cached.rule : guess_rule(unwinder, is_innermost);
  if (unwinder->registers.lacks_fp && cached.has_rule && rule.cfa.base == BASE_FP &&
      !rule.cfa.is_loaded)
    guess_fp(unwinder, &rule, frame->function);
  frame->cfa = follow_rule(unwinder, &rule);
  return true;
}
