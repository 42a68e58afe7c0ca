#include "plan/pins.h"

#include "ir/instructions.h"

static bool folds_with_its_operand(LLVMValueRef user) {
  if (LLVMIsACmpInst(user) || LLVMIsABinaryOperator(user))
    return LLVMIsConstant(LLVMGetOperand(user, 0)) || LLVMIsConstant(LLVMGetOperand(user, 1));
  return LLVMIsACastInst(user) || LLVMIsABranchInst(user) || LLVMIsASwitchInst(user) ||
         string_starts_with(called_intrinsic(user), "llvm.expect.");
}

// The branch that is not taken may hold code that cannot be compiled or linked.
static void pin_answer(LLVMValueRef query, Map *pins) {
  Values pending = {0};
  vector_push(&pending, query);
  while (pending.count) {
    LLVMValueRef known = pending.items[--pending.count];
    FOR_EACH_USE (use, known) {
      LLVMValueRef user = LLVMGetUser(use);
      if (!folds_with_its_operand(user) || map_get(pins, user))
        continue;
      map_put(pins, user, "it is not replaced: it follows from a query like __builtin_constant_p");
      vector_push(&pending, user);
    }
  }
  vector_finish(&pending);
}

// Older front ends pass the promise's alloca through a cast.
static void pin_promise(LLVMValueRef coroutine_id, Map *pins) {
  LLVMValueRef promise = LLVMGetOperand(coroutine_id, 1);
  if (LLVMIsACastInst(promise))
    map_put(pins, promise, "it is not replaced: it names a coroutine's promise");
}

void pins_find(LLVMModuleRef module, Map *pins) {
  FOR_EACH_FUNCTION (function, module) {
    bool is_query = function_is_compile_time_query(function);
    if (!is_query && !string_equals(ir_name(function), "llvm.coro.id"))
      continue;
    FOR_EACH_USE (use, function)
      if (instruction_is_call(LLVMGetUser(use)))
        (is_query ? pin_answer : pin_promise)(LLVMGetUser(use), pins);
  }
}
