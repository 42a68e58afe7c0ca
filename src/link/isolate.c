#include "link/isolate.h"

#include "ir/globals.h"

static LLVMValueRef accessed_pointer(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetOperand(instruction, 0);
  return LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 1) : NULL;
}

static bool is_offset(LLVMValueRef user) {
  return LLVMIsAGetElementPtrInst(user) ||
         (LLVMIsAConstantExpr(user) && LLVMGetConstOpcode(user) == LLVMGetElementPtr);
}

// Appends the loads and stores through `pointer`. False if it has any other use.
static bool collect_accesses(LLVMValueRef pointer, Values *accesses) {
  FOR_EACH_USE (use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_offset(user)) {
      if (!collect_accesses(user, accesses))
        return false;
    } else if (accessed_pointer(user) == pointer &&
               (LLVMIsALoadInst(user) || LLVMGetOperand(user, 0) != pointer)) {
      vector_push(accesses, user);
    } else {
      return false;
    }
  }
  return true;
}

static unsigned kind_of(LLVMContextRef context, const char *name) {
  return LLVMGetMDKindIDInContext(context, name, (unsigned)strlen(name));
}

static LLVMValueRef node_of(LLVMContextRef context, LLVMMetadataRef *operands, size_t count) {
  return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, operands, count));
}

#define MARK "instrumentor.private"

// The inliner gives each copy of an alias scope a new identity, so the mark is of our own kind.
void isolate_mark_variables(LLVMModuleRef runtime) {
  LLVMContextRef context = LLVMGetModuleContext(runtime);
  FOR_EACH_GLOBAL (variable, runtime) {
    Values accesses = {0};
    if (global_is_local(variable) && collect_accesses(variable, &accesses))
      FOR_EACH (access, &accesses)
        LLVMSetMetadata(*access, kind_of(context, MARK), node_of(context, NULL, 0));
    vector_finish(&accesses);
  }
}

static LLVMMetadataRef named_scope(LLVMContextRef context, const char *name,
                                   LLVMMetadataRef domain) {
  LLVMMetadataRef operands[] = {LLVMMDStringInContext2(context, name, strlen(name)), domain};
  return LLVMMDNodeInContext2(context, operands, domain ? 2 : 1);
}

static void add_scope(LLVMValueRef access, unsigned kind, LLVMMetadataRef scope) {
  LLVMValueRef list = LLVMGetMetadata(access, kind);
  unsigned count = list ? LLVMGetMDNodeNumOperands(list) : 0;
  LLVMMetadataRef *scopes = allocate(count + 1, sizeof *scopes);
  for (unsigned i = 0; i < count; i++)
    scopes[i] = LLVMValueAsMetadata(LLVMGetOperand(list, i));
  scopes[count] = scope;
  LLVMSetMetadata(access, kind, node_of(ir_context_of(access), scopes, count + 1));
  free(scopes);
}

void isolate_accesses(LLVMModuleRef program) {
  LLVMContextRef context = LLVMGetModuleContext(program);
  LLVMMetadataRef scope = named_scope(context, MARK, named_scope(context, "instrumentor", NULL));
  unsigned mark = kind_of(context, MARK), inside = kind_of(context, "alias.scope"),
           outside = kind_of(context, "noalias");
  FOR_EACH_FUNCTION (function, program)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block) {
        if (!accessed_pointer(instruction))
          continue;
        bool is_private = LLVMGetMetadata(instruction, mark);
        LLVMSetMetadata(instruction, mark, NULL);
        // Hooks must not be moved across what synchronises threads.
        if (is_private || LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic)
          add_scope(instruction, is_private ? inside : outside, scope);
      }
}
