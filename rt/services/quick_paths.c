#include "services/quick_paths.h"

#include "services/path_entries.h"

enum { WORD = sizeof(uintptr_t) };

// The usual kind of unwind rule, in one word. Offsets are in words.
typedef union {
  struct {
    // Up from the stack or frame pointer, to the caller's stack pointer. 0 in a thread's first
    // frame.
    uint64_t to_caller : 16;
    // Down from there. The frame pointer has 0 if it is not saved.
    uint64_t to_return_address : 6, to_fp : 6;
    uint64_t is_from_fp : 1, is_valid : 1;
    // The bits of the pc that its position in the cache does not give.
    uint64_t tag : 48 - QUICK_RULE_BITS;
  };
  uint64_t word;
} QuickRule;

static bool is_saved_at(Formula formula, uint64_t words_down) {
  return formula.base == BASE_CFA && formula.is_loaded && !formula.addend &&
         formula.offset == -(int64_t)words_down * WORD;
}

// It is not valid if the rule is of another kind, or does not fit.
static QuickRule pack(const UnwindRule *rule, uintptr_t pc) {
  QuickRule quick = {.is_valid = true, .tag = (uint64_t)pc >> QUICK_RULE_BITS};
  if (rule->return_address.base == BASE_UNDEFINED)
    return quick;
  quick.to_caller = (uint32_t)rule->cfa.offset / WORD;
  quick.to_return_address = (uint32_t)-rule->return_address.offset / WORD;
  quick.to_fp = rule->fp.base == BASE_SAME ? 0 : (uint32_t)-rule->fp.offset / WORD;
  quick.is_from_fp = rule->cfa.base == BASE_FP;
  quick.is_valid =
      (rule->cfa.base == BASE_SP || quick.is_from_fp) && !rule->cfa.is_loaded &&
      !rule->cfa.addend && quick.to_caller && (int64_t)quick.to_caller * WORD == rule->cfa.offset &&
      is_saved_at(rule->return_address, quick.to_return_address) &&
      (rule->fp.base == BASE_SAME || (quick.to_fp && is_saved_at(rule->fp, quick.to_fp)));
  return quick;
}

__attribute__((noinline)) static QuickRule learn_rule(uint64_t *slot, const ToolThread *bound,
                                                      uintptr_t pc) {
  Unwinder unwinder = paths_unwinder(bound->thread, bound->track.process, (Registers){0});
  UnwindRule rule;
  QuickRule quick =
      unwinder_rule_after_call(&unwinder, pc, &rule) ? pack(&rule, pc) : (QuickRule){0};
  if (quick.is_valid)
    __atomic_store_n(slot, quick.word, __ATOMIC_RELAXED);
  return quick;
}

// 0 if some frame needs the full unwinder, or lies outside the part of the stack that is known.
static uint64_t hash_stack(QuickPaths *caches, const ToolThread *bound, Registers registers) {
  const StackBounds bounds = thread_services(bound->thread)->stack_bounds;
  uint64_t hash = __atomic_load_n(&caches->seed, __ATOMIC_RELAXED);
  // Each pc is taken for a return address, which lies after its instruction.
  uintptr_t pc = registers.pc + 1, sp = registers.sp, fp = registers.fp;
  if (!stack_bounds_hold(&bounds, sp))
    return 0;
  for (;;) {
    uint64_t *slot = &caches->rules[pc % (1 << QUICK_RULE_BITS)];
    QuickRule rule = {.word = __atomic_load_n(slot, __ATOMIC_RELAXED)};
    if (UNLIKELY(rule.tag != (uint64_t)pc >> QUICK_RULE_BITS || !rule.is_valid) &&
        !(rule = learn_rule(slot, bound, pc)).is_valid)
      return 0;
    hash = (hash ^ hash >> 32 ^ pc) * UINT64_C(0x9e3779b97f4a7c15);
    if (!rule.to_caller)
      return hash;
    uintptr_t caller = (rule.is_from_fp ? fp : sp) + (uintptr_t)rule.to_caller * WORD;
    if (UNLIKELY(caller <= sp || caller >= bounds.high || caller % WORD))
      return 0;
    const uintptr_t *top = (const uintptr_t *)caller; // NOLINT(performance-no-int-to-ptr)
    fp = rule.to_fp ? *(top - rule.to_fp) : fp;
    pc = plain_return_address(*(top - rule.to_return_address));
    sp = caller;
    if (!pc)
      return hash;
  }
}

// A word of the cache has a path's number, under the bits of a hash that its position does not
// give.
__attribute__((noinline)) uint32_t quick_path_here(QuickPaths *caches, const KitTool *kit,
                                                   const ToolThread *bound) {
  enum { NUMBER_BITS = 24, NUMBERS = 1 << NUMBER_BITS };
  uint64_t hash = hash_stack(caches, bound, registers_here()),
           *slot = &caches->paths[hash >> (64 - QUICK_PATH_BITS)],
           tag = hash >> (NUMBER_BITS - QUICK_PATH_BITS) << NUMBER_BITS,
           known = __atomic_load_n(slot, __ATOMIC_RELAXED) - tag;
  if (LIKELY(hash && known && known < NUMBERS))
    return (uint32_t)known;
  uint32_t number = path_number_here(kit, bound, NULL);
  if (hash && number != PATH_OF_NOWHERE && number < NUMBERS)
    __atomic_store_n(slot, tag + number, __ATOMIC_RELAXED);
  return number;
}

void quick_paths_forget(QuickPaths *caches) {
  for (size_t i = 0; i < 1 << QUICK_RULE_BITS; i++)
    if (__atomic_load_n(&caches->rules[i], __ATOMIC_RELAXED))
      __atomic_store_n(&caches->rules[i], 0, __ATOMIC_RELAXED);
  __atomic_fetch_add(&caches->seed, UINT64_C(0xd6e8feb86659fd93), __ATOMIC_RELAXED);
}
