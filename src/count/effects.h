// What a call can do to the counting around it.
#ifndef COUNT_EFFECTS_H
#define COUNT_EFFECTS_H

#include "ir/target.h"
#include "support/map.h"

typedef enum {
  // No call, or one that becomes a few instructions.
  EFFECT_NONE,
  // It returns once, on the same thread.
  EFFECT_RETURNS,
  // It may never return, or twice, or on another thread. But it is a function of this module that
  // has then bound this module's counters.
  EFFECT_BINDS,
  // Anything, a fork too.
  EFFECT_UNKNOWN,
} Effect;

typedef struct {
  // The names of the functions that promised to return, before hooks made us withdraw such
  // promises.
  StringMap returning;
  // The instructions that need the counters, and the functions that hold one.
  const Map *counts, *counting_functions;
  // The dynamic linker may replace the module's visible functions.
  bool is_preemptible;
  // From functions to their Effect.
  Map effects;
} Effects;

// Before anything is emitted.
void effects_note_promises(Effects *effects, LLVMModuleRef module);
// Once the hooks are inlined, and the two maps are set.
void effects_analyse(Effects *effects, LLVMModuleRef module);
Effect effect_of(const Effects *effects, LLVMValueRef instruction);
// Whether nothing is counted from this call to the function's return. Binding is then left to the
// caller.
bool effects_is_last_call(const Effects *effects, LLVMValueRef call);
// Whether only counting functions of this module call it. It then need not bind the counters
// itself.
bool effects_is_called_bound(const Effects *effects, LLVMValueRef function);
void effects_finish(Effects *effects);

#endif
