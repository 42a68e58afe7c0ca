// The code through which a function finds its thread's counters, and adds to one.
#ifndef COUNT_ACCESS_H
#define COUNT_ACCESS_H

#include "ir/target.h"
#include "plan/marks.h"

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
  LLVMValueRef word, bind;
  // Reading the word takes one instruction, which is right on whatever thread it runs.
  bool reads_word_directly;
  // These tell alias analysis that the word, the counters and the program's memory lie apart.
  LLVMValueRef word_tag, counter_tag;
} Access;

Access access_start(LLVMModuleRef module, LLVMValueRef anchor);
void access_finish(Access *access);

// These emit at the builder's position. The first two give the counters: the first whatever has
// happened, and the second only if they have been bound since the thread could last change.
LLVMValueRef access_bind(Access *access);
LLVMValueRef access_reload(Access *access);
void access_add(Access *access, LLVMValueRef counters, uint32_t counter, LLVMValueRef amount);

#endif
