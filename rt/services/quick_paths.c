#include "services/quick_paths.h"

#include "core/text.h"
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
  // A return address of 0 ends a stack too.
  if (!pc)
    return (QuickRule){.is_valid = true};
  QuickRule quick =
      unwinder_rule_after_call(&unwinder, pc, &rule) ? pack(&rule, pc) : (QuickRule){0};
  if (quick.is_valid)
    __atomic_store_n(slot, quick.word, __ATOMIC_RELAXED);
  return quick;
}

HOT uint64_t mix(uint64_t hash, uintptr_t word) {
  return ((hash << 32 | hash >> 32) ^ word) * GOLDEN_RATIO;
}

// The registers of a frame. The pc is taken for a return address.
typedef struct {
  uintptr_t pc, sp, fp;
} Position;

// The walk is over when the stack pointer is 0.
typedef struct {
  Position at;
  uintptr_t limit;
  // The rule that the last step followed.
  QuickRule rule;
} Walker;

// False if the frame needs the full unwinder, or lies outside the part of the stack that is known.
HOT bool step(QuickPaths *caches, const ToolThread *bound, Walker *walker) {
  Position *at = &walker->at;
  uint64_t *slot = &caches->rules[at->pc % (1 << QUICK_RULE_BITS)];
  QuickRule rule = {.word = __atomic_load_n(slot, __ATOMIC_RELAXED)};
  if (UNLIKELY(rule.tag != (uint64_t)at->pc >> QUICK_RULE_BITS || !rule.is_valid) &&
      !(rule = learn_rule(slot, bound, at->pc)).is_valid)
    return false;
  walker->rule = rule;
  if (UNLIKELY(!rule.to_caller)) {
    at->sp = 0;
    return true;
  }
  uintptr_t caller = (rule.is_from_fp ? at->fp : at->sp) + (uintptr_t)rule.to_caller * WORD;
  if (UNLIKELY(caller <= at->sp || caller >= walker->limit || caller % WORD))
    return false;
  const uintptr_t *top = (const uintptr_t *)caller; // NOLINT(performance-no-int-to-ptr)
  *at = (Position){plain_return_address(*(top - rule.to_return_address)), caller,
                   rule.to_fp ? *(top - rule.to_fp) : at->fp};
  return true;
}

// The words that a walk from some frame has read, and that have made a difference. A stack's hash
// is the sum of each word times a factor, so no step waits for another.
typedef struct StackLayout {
  uint64_t hash;
  // For that frame's own registers. The second takes the stack pointer off each frame pointer, so
  // that threads share their hashes.
  uint64_t fp_factor, sp_factor;
  // In words up from its stack pointer, as the offsets are.
  uint32_t reach;
  uint32_t count;
  struct {
    uint64_t factor;
    uint32_t offset;
  } words[];
} StackLayout;

HOT uint64_t hash_by_layout(uint64_t hash, const StackLayout *layout, Position from) {
  const uintptr_t *stack = (const uintptr_t *)from.sp; // NOLINT(performance-no-int-to-ptr)
  hash += layout->hash + from.fp * layout->fp_factor + from.sp * layout->sp_factor;
  for (uint32_t i = 0; i < layout->count; i++)
    hash += plain_return_address(stack[layout->words[i].offset]) * layout->words[i].factor;
  return hash;
}

// Returns its factor.
static uint64_t add_word(StackLayout *layout, uint32_t offset) {
  layout->hash = mix(mix(layout->hash, offset), layout->count);
  layout->reach = offset > layout->reach ? offset : layout->reach;
  layout->words[layout->count].offset = offset;
  return layout->words[layout->count++].factor = layout->hash | 1;
}

enum { MOST_WORDS = 2000 };

// False if there are too many words, or a step fails.
static bool follow_rules(QuickPaths *caches, const ToolThread *bound, Walker walker,
                         StackLayout *layout) {
  enum { IN_REGISTER = -1, IS_NOTED = -2 };
  const uintptr_t start = walker.at.sp;
  // Or else the offset of the word that it came from.
  int64_t fp_source = IN_REGISTER;
  *layout = (StackLayout){0};
  while (layout->count + 2 <= MOST_WORDS && step(caches, bound, &walker)) {
    if (!walker.at.sp)
      return true;
    uint32_t top = (uint32_t)((walker.at.sp - start) / WORD);
    if (walker.rule.is_from_fp && fp_source != IS_NOTED) {
      layout->hash++;
      layout->sp_factor -= fp_source == IN_REGISTER ? (layout->fp_factor = mix(layout->hash, 0) | 1)
                                                    : add_word(layout, (uint32_t)fp_source);
      fp_source = IS_NOTED;
    }
    add_word(layout, top - walker.rule.to_return_address);
    fp_source = walker.rule.to_fp ? (int64_t)(top - walker.rule.to_fp) : fp_source;
  }
  return false;
}

// Layouts last as long as the process, since any thread may be reading one. Null if there is no
// room.
static const StackLayout *intern(Process *process, const StackLayout *layout) {
  enum { MOST_BYTES = 8 << 20 };
  Services *services = process->services;
  const StackLayout *known = map_pointer(map_find(&services->stack_layouts, layout->hash));
  size_t size = sizeof *layout + layout->count * sizeof *layout->words;
  if (known || __atomic_load_n(&services->stack_layout_bytes, __ATOMIC_RELAXED) > MOST_BYTES)
    return known;
  __atomic_fetch_add(&services->stack_layout_bytes, size + sizeof(struct instrumentor_map_node),
                     __ATOMIC_RELAXED);
  uint64_t *slot = map_slot(&services->stack_layouts, layout->hash, &process->heap);
  StackLayout *copy = slot ? heap_allocate(&process->heap, size) : NULL;
  if (copy)
    __atomic_store_n(slot, (uintptr_t)memcpy(copy, layout, size), __ATOMIC_RELEASE);
  return copy;
}

// A word of the cache has a path's number, under the bits of a hash that its position does not
// give.
enum { NUMBER_BITS = 24, NUMBERS = 1 << NUMBER_BITS };

HOT uint64_t *slot_of(QuickPaths *caches, uint64_t hash) {
  return &caches->paths[hash >> (64 - QUICK_PATH_BITS)];
}

HOT uint64_t tag_of(uint64_t hash) {
  return hash >> (NUMBER_BITS - QUICK_PATH_BITS) << NUMBER_BITS;
}

// 0 if there is none.
HOT uint32_t known_path(QuickPaths *caches, uint64_t hash) {
  uint64_t known = __atomic_load_n(slot_of(caches, hash), __ATOMIC_RELAXED) - tag_of(hash);
  return known < NUMBERS ? (uint32_t)known : 0;
}

static uint32_t find_path(QuickPaths *caches, uint64_t hash, const KitTool *kit,
                          const ToolThread *bound) {
  uint32_t number = known_path(caches, hash);
  number = number ? number : path_number_here(kit, bound, NULL);
  if (number != PATH_OF_NOWHERE && number < NUMBERS)
    __atomic_store_n(slot_of(caches, hash), tag_of(hash) + number, __ATOMIC_RELAXED);
  return number;
}

// `hash` is that of the frames before the walker's.
__attribute__((noinline)) static uint32_t walk_on(QuickPaths *caches, const StackLayout **guess,
                                                  const Walker *walker, uint64_t hash,
                                                  const KitTool *kit, const ToolThread *bound) {
  Process *process = bound->track.process;
  StackLayout **room = &thread_services(bound->thread)->spare_layout;
  if (!*room)
    *room = heap_allocate(&process->heap, sizeof **room + MOST_WORDS * sizeof *(*room)->words);
  StackLayout *layout = *room;
  if (!layout || !follow_rules(caches, bound, *walker, layout))
    return path_number_here(kit, bound, NULL);
  __atomic_store_n(guess, intern(process, layout), __ATOMIC_RELEASE);
  return find_path(caches, hash_by_layout(hash, layout, walker->at), kit, bound);
}

uint32_t quick_path_here(QuickPaths *caches, const Registers *start, const KitTool *kit,
                         const ToolThread *bound) {
  // Two of ours, and often one of `new`, come before the first that tells stacks apart.
  enum { FOLLOWED_FRAMES = 3 };
  const StackBounds *bounds = &thread_services(bound->thread)->stack_bounds;
  // A return address lies after its instruction.
  Walker walker = {{start->pc + 1, start->sp, start->fp}, .limit = bounds->high};
  uint64_t hash = __atomic_load_n(&caches->seed, __ATOMIC_RELAXED);
  if (UNLIKELY(!stack_bounds_hold(bounds, start->sp)))
    return path_number_here(kit, bound, NULL);
#pragma unroll
  for (int i = 0; i < FOLLOWED_FRAMES; i++) {
    if (UNLIKELY(!step(caches, bound, &walker) || !walker.at.sp))
      return path_number_here(kit, bound, NULL);
    hash = mix(hash, walker.at.pc);
  }
  uintptr_t depth = walker.limit - walker.at.sp;
  const StackLayout **guess = &caches->layouts[mix(hash, depth) >> (64 - QUICK_LAYOUT_BITS)],
                    *layout = __atomic_load_n(guess, __ATOMIC_ACQUIRE);
  uint32_t number = LIKELY(layout && layout->reach < depth / WORD)
                        ? known_path(caches, hash_by_layout(hash, layout, walker.at))
                        : 0;
  return LIKELY(number) ? number
                        : walk_on(caches, guess, &(Walker){walker.at, .limit = walker.limit}, hash,
                                  kit, bound);
}

void quick_paths_forget(QuickPaths *caches) {
  for (size_t i = 0; i < 1 << QUICK_RULE_BITS; i++)
    if (__atomic_load_n(&caches->rules[i], __ATOMIC_RELAXED))
      __atomic_store_n(&caches->rules[i], 0, __ATOMIC_RELAXED);
  __atomic_fetch_add(&caches->seed, UINT64_C(0xd6e8feb86659fd93), __ATOMIC_RELAXED);
}
