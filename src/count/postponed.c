#include "count/postponed.h"

#include "catalog/options.h"
#include "count/place.h"
#include "ir/globals.h"

Values postponed_anchors(LLVMModuleRef module) {
  Values anchors = {0};
  for (LLVMValueRef anchor; (anchor = module_postponed_counters(module, anchors.count));)
    vector_push(&anchors, anchor);
  return anchors;
}

unsigned postponed_add(LLVMValueRef anchor) {
  Values earlier = postponed_anchors(LLVMGetGlobalParent(anchor));
  size_t position = earlier.count;
  vector_finish(&earlier);
  Target target = target_of(LLVMGetGlobalParent(anchor));
  global_rename(&target, anchor, POSTPONED_NAME, position);
  globals_keep(&anchor, 1);
  return FIRST_POSTPONED_SPACE + (unsigned)position;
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
        if (postponed_space_of(instruction) == FIRST_POSTPONED_SPACE + position) {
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
