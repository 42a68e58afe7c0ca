#include "plan/objects.h"

#include "ir/instructions.h"

#include <instrumentor/runtime.h>

LLVMValueRef pointer_parent(LLVMValueRef value) {
  static const char *const views[] = {"llvm.threadlocal.address", "llvm.ptrmask",
                                      "llvm.launder.invariant.group", "llvm.strip.invariant.group"};
  LLVMOpcode opcode =
      LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
  bool is_derived =
      opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast;
  if (opcode == LLVMCall)
    FOR_EACH_IN_ARRAY (view, views)
      is_derived |= string_starts_with(called_intrinsic(value), *view);
  return is_derived ? LLVMGetOperand(value, 0) : NULL;
}

// Each link of a chain is remembered, so that a long chain is walked once.
static LLVMValueRef strip_offsets(Objects *objects, LLVMValueRef pointer) {
  Values chain = {0};
  LLVMValueRef object = pointer;
  for (LLVMValueRef parent; (parent = pointer_parent(object)); object = parent) {
    LLVMValueRef answer = map_get(&objects->stripped, object);
    if (answer) {
      object = answer;
      break;
    }
    // This also ends the walk on a cycle, which unverified IR may hold.
    map_put(&objects->stripped, object, object);
    vector_push(&chain, object);
  }
  FOR_EACH (link, &chain)
    map_put(&objects->stripped, *link, object);
  vector_finish(&chain);
  return object;
}

static bool is_merge(LLVMValueRef value) {
  return LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

static unsigned first_input(LLVMValueRef merge) {
  return LLVMIsASelectInst(merge) ? 1 : 0;
}

// The one pointer from which all that reaches the merge is derived, or null. The search does not
// look through `boundary`.
static LLVMValueRef sole_origin(Objects *objects, LLVMValueRef merge, LLVMValueRef boundary) {
  enum { MOST_MERGES = 32, MOST_INPUTS = 256 };
  LLVMValueRef merges[MOST_MERGES] = {merge}, origin = NULL;
  unsigned count = 1, inputs = 0;
  for (unsigned next = 0; next < count; next++)
    for (unsigned i = first_input(merges[next]); i < ir_operand_count(merges[next]); i++) {
      LLVMValueRef input = strip_offsets(objects, LLVMGetOperand(merges[next], i));
      if (++inputs > MOST_INPUTS)
        return NULL;
      if (input == boundary || !is_merge(input)) {
        if (origin && origin != input)
          return NULL;
        origin = input;
        continue;
      }
      unsigned position = 0;
      while (position < count && merges[position] != input)
        position++;
      if (position == MOST_MERGES)
        return NULL;
      merges[position] = input;
      count += position == count;
    }
  return origin;
}

// A loop may advance a pointer that was itself chosen from two objects. That choice is then the
// nearest thing to an object.
static LLVMValueRef look_through(Objects *objects, LLVMValueRef merge) {
  enum { MOST_TRIES = 4 };
  LLVMValueRef origin = sole_origin(objects, merge, NULL);
  for (unsigned i = first_input(merge); !origin && i < ir_operand_count(merge) && i < MOST_TRIES;
       i++) {
    LLVMValueRef input = strip_offsets(objects, LLVMGetOperand(merge, i));
    if (input != merge && is_merge(input) && sole_origin(objects, merge, input) == input)
      origin = input;
  }
  return origin ? origin : merge;
}

LLVMValueRef underlying_object(Objects *objects, LLVMValueRef pointer) {
  enum { MOST_LOOPS = 8 };
  LLVMValueRef object = strip_offsets(objects, pointer);
  for (int i = 0; i < MOST_LOOPS && is_merge(object); i++) {
    if (!map_get(&objects->origins, object))
      map_put(&objects->origins, object, look_through(objects, object));
    object = map_get(&objects->origins, object);
  }
  return object;
}

void objects_finish(Objects *objects) {
  map_finish(&objects->stripped);
  map_finish(&objects->origins);
}

int object_kind(LLVMValueRef object) {
  if (LLVMIsAArgument(object))
    return INSTRUMENTOR_BASE_ARGUMENT;
  if (LLVMIsAGlobalValue(object))
    return INSTRUMENTOR_BASE_GLOBAL;
  return LLVMIsAInstruction(object) ? INSTRUMENTOR_BASE_INSTRUCTION : INSTRUMENTOR_BASE_OTHER;
}

const char *object_category(LLVMValueRef object) {
  if (!object)
    return "other";
  if (LLVMIsAAllocaInst(object))
    return "stack";
  if (LLVMIsAGlobalValue(object))
    return "global";
  return LLVMIsAArgument(object) ? "argument" : "other";
}
