#include "plan/updates.h"

#include "ir/instructions.h"
#include "plan/choices.h"

enum { LONGEST_CHAIN = 8, DEEPEST_ADDRESS = 12, DEEPEST_OPERAND = 5 };

typedef enum { NOT_COMBINED, SUM, PRODUCT, ALL, ANY, PARITY, LEAST, MOST, CONVERTED } Combination;

static Combination combination_by_call(LLVMValueRef call, bool is_addend) {
  static const struct {
    const char *start;
    Combination combination;
  } intrinsics[] = {{"llvm.min", LEAST},    {"llvm.smin.", LEAST}, {"llvm.umin.", LEAST},
                    {"llvm.max", MOST},     {"llvm.smax.", MOST},  {"llvm.umax.", MOST},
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
      ir_operand_count(left) != ir_operand_count(right) ||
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
  for (unsigned i = 0; depth && LLVMIsAInstruction(value) && i < ir_operand_count(value); i++)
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

// Whether the first operand is the greater or the lesser, if the comparison holds.
static Combination order_tested_by(LLVMValueRef comparison) {
  switch (instruction_predicate(comparison)) {
  case LLVMIntSGT:
  case LLVMIntSGE:
  case LLVMIntUGT:
  case LLVMIntUGE:
  case LLVMRealOGT:
  case LLVMRealOGE:
    return MOST;
  case LLVMIntSLT:
  case LLVMIntSLE:
  case LLVMIntULT:
  case LLVMIntULE:
  case LLVMRealOLT:
  case LLVMRealOLE:
    return LEAST;
  default:
    return NOT_COMBINED;
  }
}

static bool serves_only_choice(LLVMValueRef load, LLVMValueRef comparison, Choice choice) {
  FOR_EACH_USE (use, load)
    if (LLVMGetUser(use) != comparison && LLVMGetUser(use) != LLVMGetOperand(choice.store, 0))
      return false;
  return true;
}

// For x = x > y ? x : y and its like, where `side` says which operand of the comparison is x.
static Combination extreme_kept_by(LLVMValueRef access, LLVMValueRef comparison, unsigned side) {
  Choice choice = choice_by(comparison);
  Combination order = order_tested_by(comparison);
  LLVMValueRef old = LLVMIsALoadInst(LLVMGetOperand(comparison, side)),
               offered = LLVMGetOperand(comparison, !side);
  if (!choice.store || !order || !old ||
      !are_alike(accessed_address(old), accessed_address(choice.store), DEEPEST_ADDRESS) ||
      uses_other_load(offered, old, DEEPEST_OPERAND))
    return NOT_COMBINED;
  bool takes_if_true = are_alike(offered, choice.if_true, DEEPEST_ADDRESS);
  LLVMValueRef taken = takes_if_true ? choice.if_true : choice.if_false,
               kept = !choice.if_false ? old
                      : takes_if_true  ? choice.if_false
                                       : choice.if_true;
  if (!are_alike(offered, taken, DEEPEST_ADDRESS) || !are_alike(old, kept, DEEPEST_ADDRESS) ||
      !serves_only_choice(old, comparison, choice) ||
      !serves_only_choice(kept, comparison, choice) ||
      (access != old && access != kept && access != choice.store))
    return NOT_COMBINED;
  bool chooses_first = takes_if_true == side;
  return chooses_first == (order == MOST) ? MOST : LEAST;
}

unsigned access_update_kind(LLVMValueRef access) {
  LLVMValueRef comparison = choice_comparison_near(access);
  for (unsigned side = 0; comparison && side < 2; side++)
    if (extreme_kept_by(access, comparison, side))
      return extreme_kept_by(access, comparison, side);
  if (LLVMIsAStoreInst(access))
    return stores_next_step(access)
               ? SUM
               : find_updating_load(access, LLVMGetOperand(access, 0), LONGEST_CHAIN);
  return LLVMIsALoadInst(access) ? update_from(access).kind : NOT_COMBINED;
}
