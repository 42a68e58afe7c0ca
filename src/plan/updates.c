#include "plan/updates.h"

#include "ir/instructions.h"

enum { LONGEST_CHAIN = 8, DEEPEST_ADDRESS = 8, DEEPEST_OPERAND = 5 };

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
  bool is_pure = LLVMIsALoadInst(left) || LLVMIsACastInst(left) || LLVMIsABinaryOperator(left) ||
                 LLVMIsAGetElementPtrInst(left);
  if (!depth || !is_pure || !LLVMIsAInstruction(right) ||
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
    LLVMUseRef use = LLVMGetFirstUse(value);
    LLVMValueRef user = use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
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
  if (depth && LLVMIsAInstruction(value) && !LLVMGetNextUse(LLVMGetFirstUse(value)))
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

unsigned access_update_kind(LLVMValueRef access) {
  if (LLVMIsAStoreInst(access))
    return stores_next_step(access)
               ? SUM
               : find_updating_load(access, LLVMGetOperand(access, 0), LONGEST_CHAIN);
  return LLVMIsALoadInst(access) ? update_from(access).kind : NOT_COMBINED;
}
