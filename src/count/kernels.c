#include "count/kernels.h"

#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/marks.h"

static TallyKernel *add_kernel(Kernels *kernels, TallyKernel kernel) {
  vector_push(&kernels->all, allocate(1, sizeof kernel));
  **vector_last(&kernels->all) = kernel;
  return *vector_last(&kernels->all);
}

// A function that was not inlined belongs to the one kernel that calls it, if there is only one.
// OpenMP passes the body of a region to its library, so an argument counts as called.
static void spread(Kernels *kernels, Values *pending, TallyKernel *several) {
  while (pending->count) {
    LLVMValueRef caller = pending->items[--pending->count];
    TallyKernel *kernel = map_get(&kernels->by_function, caller);
    FOR_EACH_BLOCK (block, caller)
      FOR_EACH_INSTRUCTION (call, block)
        for (unsigned i = 0; instruction_is_call(call) && i < ir_operand_count(call); i++) {
          LLVMValueRef callee = LLVMIsAFunction(LLVMGetOperand(call, i));
          callee = callee && replay_of_test(callee) ? replay_of_test(callee) : callee;
          TallyKernel *known = callee ? map_get(&kernels->by_function, callee) : several;
          if (known == kernel || known == several)
            continue;
          map_put(&kernels->by_function, callee, known ? several : kernel);
          vector_push(pending, callee);
        }
  }
}

Kernels kernels_find(Locator *locator, CountTable *table, bool is_linked_later) {
  Kernels kernels = {0};
  Values pending = {0};
  FOR_EACH_FUNCTION (function, locator->module) {
    if (LLVMIsDeclaration(function) || !function_is_kernel(function))
      continue;
    text_append_bytes(&kernels.names, ir_name(function), strlen(ir_name(function)) + 1);
    const char *name = locator_demangle(locator, locator_symbol(locator, function));
    map_put(&kernels.by_function, function,
            add_kernel(&kernels, (TallyKernel){name, count_table_add_counter(table), true}));
    vector_push(&pending, function);
  }
  TallyKernel *several = add_kernel(
      &kernels, (TallyKernel){.name = string_map_intern(&locator->strings, "(several kernels)")});
  // Another file's kernels may call these.
  FOR_EACH_FUNCTION (function, locator->module)
    if (is_linked_later && !global_is_local(function) && !map_get(&kernels.by_function, function)) {
      map_put(&kernels.by_function, function, several);
      vector_push(&pending, function);
    }
  spread(&kernels, &pending, several);
  FOR_EACH_FUNCTION (function, locator->module)
    if (!map_get(&kernels.by_function, function))
      map_put(&kernels.by_function, function, several);
  vector_finish(&pending);
  return kernels;
}

void kernels_finish(Kernels *kernels) {
  FOR_EACH (kernel, &kernels->all)
    free(*kernel);
  vector_finish(&kernels->all);
  text_finish(&kernels->names);
  map_finish(&kernels->by_function);
}
