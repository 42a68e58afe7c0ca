#include "plan/updates.h"

#include "ir/instructions.h"
#include "plan/picks.h"

enum { LONGEST_CHAIN = 8, DEEPEST_ADDRESS = 12, DEEPEST_OPERAND = 5, WIDEST_PHI = 4 };

typedef enum {
  NOT_COMBINED,
  SUM,
  PRODUCT,
  ALL,
  ANY,
  PARITY,
  LEAST,
  MOST,
  UNSIGNED_LEAST,
  UNSIGNED_MOST,
  CONVERTED
} Combination;

static Combination combination_by_call(LLVMValueRef call, bool is_addend) {
  static const struct {
    const char *start;
    Combination combination;
  } intrinsics[] = {{"llvm.min", LEAST},    {"llvm.smin.", LEAST}, {"llvm.umin.", UNSIGNED_LEAST},
                    {"llvm.max", MOST},     {"llvm.smax.", MOST},  {"llvm.umax.", UNSIGNED_MOST},
                    {"llvm.fmuladd.", SUM}, {"llvm.fma.", SUM}};
  FOR_EACH_IN_ARRAY (each, intrinsics)
    if (string_starts_with(called_intrinsic(call), each->start))
      return each->combination != SUM || is_addend ? each->combination : NOT_COMBINED;
  return NOT_COMBINED;
}

static Combination combination_of(LLVMValueRef user, LLVMValueRef value) {
  bool is_first = LLVMGetOperand(user, 0) == value;
  switch (LLVMGetInstructionOpcode(user)) {
  case LLVMAdd:
  case LLVMFAdd:
    return SUM;
  case LLVMSub:
  case LLVMFSub:
  case LLVMGetElementPtr:
    return is_first ? SUM : NOT_COMBINED;
  case LLVMMul:
  case LLVMFMul:
    return PRODUCT;
  case LLVMAnd:
    return ALL;
  case LLVMOr:
    return ANY;
  case LLVMXor:
    return PARITY;
  // What these cut off depends on the order of the steps.
  case LLVMFPToSI:
  case LLVMFPToUI:
    return NOT_COMBINED;
  case LLVMCall:
    return combination_by_call(user, !is_first && LLVMGetOperand(user, 1) != value);
  default:
    return LLVMIsACastInst(user) ? CONVERTED : NOT_COMBINED;
  }
}

// Unoptimised code works an address out once for the load, and again for the store.
static bool are_alike(LLVMValueRef left, LLVMValueRef right, unsigned depth) {
  if (left == right)
    return true;
  if (!depth || !instruction_only_computes(left) || !LLVMIsAInstruction(right) ||
      LLVMGetInstructionOpcode(left) != LLVMGetInstructionOpcode(right) ||
      LLVMTypeOf(left) != LLVMTypeOf(right) || ir_operand_count(left) != ir_operand_count(right) ||
      (LLVMIsAGetElementPtrInst(left) &&
       LLVMGetGEPSourceElementType(left) != LLVMGetGEPSourceElementType(right)))
    return false;
  for (unsigned i = 0; i < ir_operand_count(left); i++)
    if (!are_alike(LLVMGetOperand(left, i), LLVMGetOperand(right, i), depth - 1))
      return false;
  return true;
}

// Whether the value is worked out from another load of the same address, as in x * x.
static bool uses_other_load(LLVMValueRef value, LLVMValueRef load, unsigned depth) {
  if (LLVMIsALoadInst(value))
    return value != load &&
           are_alike(accessed_address(value), accessed_address(load), DEEPEST_ADDRESS);
  if (!depth || !LLVMIsAInstruction(value))
    return false;
  // A wide PHI would take too long to search.
  if (LLVMIsAPHINode(value) && LLVMCountIncoming(value) > WIDEST_PHI)
    return true;
  for (unsigned i = 0; i < ir_operand_count(value); i++)
    if (uses_other_load(LLVMGetOperand(value, i), load, depth - 1))
      return true;
  return false;
}

typedef struct {
  // Null if the load begins no update.
  LLVMValueRef store;
  Combination kind;
} Update;

static Update update_from(LLVMValueRef load) {
  Combination kind = NOT_COMBINED;
  LLVMValueRef value = load;
  for (int i = 0; i < LONGEST_CHAIN; i++) {
    LLVMValueRef user = ir_only_user(value);
    if (user && LLVMIsAStoreInst(user) && kind && LLVMGetOperand(user, 0) == value &&
        are_alike(accessed_address(user), accessed_address(load), DEEPEST_ADDRESS) &&
        !uses_other_load(value, load, DEEPEST_OPERAND))
      return (Update){user, kind};
    Combination step = user ? combination_of(user, value) : NOT_COMBINED;
    if (!step || (step != CONVERTED && kind && step != kind))
      break;
    kind = step == CONVERTED ? kind : step;
    value = user;
  }
  return (Update){0};
}

// Each step of a chain has one use, so the search meets no value twice.
static Combination find_updating_load(LLVMValueRef store, LLVMValueRef value, unsigned depth) {
  if (LLVMIsALoadInst(value))
    return update_from(value).store == store ? update_from(value).kind : NOT_COMBINED;
  Combination kind = NOT_COMBINED;
  if (depth && LLVMIsAInstruction(value) && ir_only_user(value))
    for (unsigned i = 0; !kind && i < ir_operand_count(value); i++)
      kind = find_updating_load(store, LLVMGetOperand(value, i), depth - 1);
  return kind;
}

// As that of `*next++`, whose load has another use.
static bool stores_next_step(LLVMValueRef store) {
  LLVMValueRef step = LLVMIsAInstruction(LLVMGetOperand(store, 0));
  LLVMValueRef load =
      step && ir_operand_count(step) ? LLVMIsALoadInst(LLVMGetOperand(step, 0)) : NULL;
  return load && combination_of(step, load) == SUM &&
         !uses_other_load(step, load, DEEPEST_OPERAND) &&
         are_alike(accessed_address(store), accessed_address(load), DEEPEST_ADDRESS);
}

// What it comes to, to pick the first operand whenever the comparison holds, or else the second.
static Combination combination_by_order(LLVMValueRef comparison, bool picks_first) {
  switch (instruction_predicate(comparison)) {
  case LLVMIntSGT:
  case LLVMIntSGE:
  case LLVMRealOGT:
  case LLVMRealOGE:
    return picks_first ? MOST : LEAST;
  case LLVMIntSLT:
  case LLVMIntSLE:
  case LLVMRealOLT:
  case LLVMRealOLE:
    return picks_first ? LEAST : MOST;
  case LLVMIntUGT:
  case LLVMIntUGE:
    return picks_first ? UNSIGNED_MOST : UNSIGNED_LEAST;
  case LLVMIntULT:
  case LLVMIntULE:
    return picks_first ? UNSIGNED_LEAST : UNSIGNED_MOST;
  default:
    return NOT_COMBINED;
  }
}

static bool serves_only_pick(LLVMValueRef load, LLVMValueRef comparison, Pick pick) {
  LLVMValueRef select_or_phi = pick.if_false ? LLVMGetOperand(pick.store, 0) : NULL;
  FOR_EACH_USE (use, load)
    if (LLVMGetUser(use) != comparison && LLVMGetUser(use) != select_or_phi)
      return false;
  return true;
}

// An arm works the compared value out again, and gets another in `if (*p++ > x) x = *p`.
static bool may_have_changed(LLVMValueRef compared, LLVMValueRef alike, LLVMValueRef comparison) {
  if (compared == alike)
    return false;
  for (LLVMValueRef next = compared; next != comparison; next = LLVMGetNextInstruction(next))
    if (!instruction_only_computes(next))
      return true;
  for (unsigned i = 0; i < ir_operand_count(compared); i++)
    if (may_have_changed(LLVMGetOperand(compared, i), LLVMGetOperand(alike, i), comparison))
      return true;
  return false;
}

// For x = x > y ? x : y and its like.
static Combination extreme_kept_by(LLVMValueRef access, LLVMValueRef comparison, Pick pick,
                                   bool is_x_first) {
  LLVMValueRef old = LLVMIsALoadInst(LLVMGetOperand(comparison, !is_x_first)),
               offered = LLVMGetOperand(comparison, is_x_first);
  if (!old || !are_alike(accessed_address(old), accessed_address(pick.store), DEEPEST_ADDRESS) ||
      uses_other_load(offered, old, DEEPEST_OPERAND))
    return NOT_COMBINED;
  bool keeps_if_true = !are_alike(offered, pick.if_true, DEEPEST_ADDRESS);
  LLVMValueRef taken = keeps_if_true ? pick.if_false : pick.if_true;
  LLVMValueRef kept = keeps_if_true ? pick.if_true : pick.if_false;
  kept = kept ? kept : old;
  if ((access != old && access != kept && access != pick.store) ||
      !are_alike(offered, taken, DEEPEST_ADDRESS) || !are_alike(old, kept, DEEPEST_ADDRESS) ||
      may_have_changed(offered, taken, comparison) || !serves_only_pick(old, comparison, pick) ||
      !serves_only_pick(kept, comparison, pick))
    return NOT_COMBINED;
  return combination_by_order(comparison, keeps_if_true ? is_x_first : !is_x_first);
}

unsigned access_update_kind(LLVMValueRef access) {
  LLVMValueRef comparison = pick_comparison_near(access);
  Pick pick = comparison ? pick_by(comparison) : (Pick){0};
  for (int is_x_first = false; pick.store && is_x_first <= true; is_x_first++) {
    Combination extreme = extreme_kept_by(access, comparison, pick, is_x_first);
    if (extreme)
      return extreme;
  }
  if (LLVMIsAStoreInst(access))
    return stores_next_step(access)
               ? SUM
               : find_updating_load(access, LLVMGetOperand(access, 0), LONGEST_CHAIN);
  return LLVMIsALoadInst(access) ? update_from(access).kind : NOT_COMBINED;
}
