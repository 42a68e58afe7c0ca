#include "count/postponed.h"

#include "catalog/options.h"
#include "count/place.h"
#include "ir/globals.h"
#include "ir/instructions.h"

#define ANCHOR_NAME DEFAULT_PREFIX "postponed.%zu"

// No target has this address space, or those after it.
enum { FIRST_SPACE = 0xc0de };

Values postponed_anchors(LLVMModuleRef module) {
  Values anchors = {0};
  while (true) {
    char *name = string_format(ANCHOR_NAME, anchors.count);
    LLVMValueRef anchor = LLVMGetNamedGlobal(module, name);
    free(name);
    if (!anchor)
      return anchors;
    vector_push(&anchors, anchor);
  }
}

unsigned postponed_add(LLVMValueRef anchor) {
  Values earlier = postponed_anchors(LLVMGetGlobalParent(anchor));
  size_t position = earlier.count;
  vector_finish(&earlier);
  Target target = target_of(LLVMGetGlobalParent(anchor));
  global_rename(&target, anchor, ANCHOR_NAME, position);
  globals_keep(&anchor, 1);
  return FIRST_SPACE + (unsigned)position;
}

LLVMValueRef postponed_complete(const Values *anchors, size_t position, Effects *effects) {
  LLVMValueRef anchor = anchors->items[position];
  LLVMModuleRef module = LLVMGetGlobalParent(anchor);
  ir_set_name(anchor, DEFAULT_PREFIX "module");
  Counting counting = {0};
  Values stores = {0};
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (LLVMIsAStoreInst(instruction) &&
            ir_address_space(access_address(instruction)) == FIRST_SPACE + position) {
          counting_add(&counting, instruction, NULL);
          vector_push(&stores, instruction);
        }
  Access access = access_start(module, anchor, 0);
  place_all(&(Placer){&access, effects, .completes = true}, &counting);
  FOR_EACH (store, &stores)
    LLVMInstructionEraseFromParent(*store);
  vector_finish(&stores);
  counting_finish(&counting);
  access_finish(&access);
  return access.cache;
}
