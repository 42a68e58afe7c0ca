// The code through which a function finds its thread's counters, and adds to one.
#ifndef COUNT_ACCESS_H
#define COUNT_ACCESS_H

#include "count/effects.h"
#include "ir/target.h"
#include "plan/marks.h"

// How code finds the counters of its thread.
typedef enum {
  // All threads share them, on a GPU.
  LOOKUP_NONE,
  // See count/postponed.h.
  LOOKUP_LATER,
  // One instruction reads the thread-local word, and is right on whatever thread it runs.
  LOOKUP_WORD,
  // In a library, reaching a thread-local variable takes a call. So the module's KitCache is tried
  // first.
  LOOKUP_CACHE,
  // A function reads the word. Were it inlined, the compiler would keep the word's address across
  // calls, and so across a fiber's move to another thread.
  LOOKUP_CALL,
} Lookup;

typedef struct {
  LLVMModuleRef module;
  Target target;
  LLVMBuilderRef builder;
  Mark mark;
  LLVMTypeRef i64, pointer;
  // On the host, the module's KitModule. On a GPU, the counters themselves, which all threads
  // share.
  LLVMValueRef anchor;
  // The thread-local word that points to the counters, and the function that binds it if need be.
  LLVMValueRef word, bind, seldom_bind;
  Lookup lookup;
  // What the counters are if there is nothing to look up.
  LLVMValueRef constant_counters;
  // The module's KitCache, and the function behind access_add_if. Each is null until it is needed.
  LLVMValueRef cache, add_if;
  // These tell alias analysis that the word, the counters and the program's memory lie apart.
  LLVMValueRef word_tag, counter_tag;
} Access;

// `postponed_space` is the address space for LOOKUP_LATER, or 0.
Access access_start(LLVMModuleRef module, LLVMValueRef anchor, unsigned postponed_space);
void access_finish(Access *access);

// Whether finding the counters is cheap once they are bound.
static inline bool access_can_reload(const Access *access) {
  return access->lookup <= LOOKUP_WORD;
}

// After a call with this effect or a worse one, the counters must be bound again.
static inline Effect access_unbinding_effect(const Access *access) {
  return access_can_reload(access) ? EFFECT_UNKNOWN : EFFECT_BINDS;
}

// These emit at the builder's position. The first two give the counters: the first whatever has
// happened, and the second only if they have been bound since the thread could last change.
LLVMValueRef access_bind(Access *access);
LLVMValueRef access_reload(Access *access);
// As access_bind, but by a mere call, which compiles faster than a test and a branch.
LLVMValueRef access_bind_seldom(Access *access);
void access_add(Access *access, LLVMValueRef counters, uint32_t counter, LLVMValueRef amount);
void access_add_if(Access *access, LLVMValueRef condition, LLVMValueRef counters, uint32_t counter,
                   LLVMValueRef amount);
// Emits the add that a store of LOOKUP_LATER stands for.
void access_complete(Access *access, LLVMValueRef counters, LLVMValueRef store);

#endif
