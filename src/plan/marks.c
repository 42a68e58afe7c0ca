#include "plan/marks.h"

#include "ir/attributes.h"
#include "ir/instructions.h"
#include "ir/locations.h"

// Each node has a prefix and the suffix of a runtime. One with no second operand is from a version
// that left no other marks.
#define PREFIX_LIST "instrumentor.prefixes"
#define EDGE_NAME "instrumentor.edge"
#define HOOK_ATTRIBUTE "instrumentor-hook"

static LLVMValueRef node_of_strings(LLVMContextRef context, const char *const *strings,
                                    size_t count) {
  LLVMMetadataRef operands[2];
  for (size_t i = 0; i < count; i++)
    operands[i] = LLVMMDStringInContext2(context, strings[i], strlen(strings[i]));
  return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, operands, count));
}

static bool operand_equals(LLVMValueRef node, unsigned index, const char *string) {
  char *operand = metadata_string_operand(node, index);
  bool equals = string_equals(operand ? operand : "", string);
  free(operand);
  return equals;
}

bool module_has_had(LLVMModuleRef module, const char *prefix, const char *suffix) {
  unsigned count = LLVMGetNamedMetadataNumOperands(module, PREFIX_LIST);
  LLVMValueRef *nodes = allocate(count, sizeof *nodes);
  LLVMGetNamedMetadataOperands(module, PREFIX_LIST, nodes);
  bool found = false;
  for (unsigned i = 0; i < count; i++)
    found |=
        operand_equals(nodes[i], 0, prefix) &&
        (!suffix || LLVMGetMDNodeNumOperands(nodes[i]) < 2 || operand_equals(nodes[i], 1, suffix));
  free(nodes);
  return found;
}

bool module_is_instrumented(LLVMModuleRef module) {
  return LLVMGetNamedMetadataNumOperands(module, PREFIX_LIST);
}

void module_note_hooks(LLVMModuleRef module, const char *prefix, const char *suffix) {
  const char *strings[] = {prefix, suffix ? suffix : ""};
  if (!module_has_had(module, prefix, strings[1]))
    LLVMAddNamedMetadataOperand(module, PREFIX_LIST,
                                node_of_strings(LLVMGetModuleContext(module), strings, 2));
}

// Of all metadata, the optimiser takes the most care to pass annotations on.
Mark mark_in(LLVMContextRef context) {
  return (Mark){LLVMGetMDKindIDInContext(context, "annotation", strlen("annotation")),
                node_of_strings(context, &(const char *){"instrumentor"}, 1)};
}

void mark_instruction(Mark mark, LLVMValueRef instruction) {
  LLVMSetMetadata(instruction, mark.kind, mark.node);
}

void mark_body(LLVMValueRef function) {
  Mark mark = mark_in(ir_context_of(function));
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      (accessed_address(instruction) ? mark_access : mark_instruction)(mark, instruction);
}

void mark_edge(Mark mark, LLVMBasicBlockRef block) {
  mark_instruction(mark, LLVMGetBasicBlockTerminator(block));
  ir_set_name(LLVMBasicBlockAsValue(block), EDGE_NAME);
}

void mark_hook(LLVMValueRef function) {
  LLVMAddTargetDependentFunctionAttr(function, HOOK_ATTRIBUTE, "");
}

bool function_is_hook(LLVMValueRef function) {
  return attribute_string(function, HOOK_ATTRIBUTE);
}

static unsigned nosanitize_kind(LLVMValueRef instruction) {
  return LLVMGetMDKindIDInContext(ir_context_of(instruction), "nosanitize", strlen("nosanitize"));
}

void mark_access(Mark mark, LLVMValueRef access) {
  mark_instruction(mark, access);
  LLVMSetMetadata(access, nosanitize_kind(access), node_of_strings(ir_context_of(access), NULL, 0));
}

bool instruction_is_ours(Mark mark, LLVMValueRef instruction) {
  if (!mark.node)
    return false;
  if (LLVMGetMetadata(instruction, mark.kind) == mark.node)
    return true;
  if (accessed_address(instruction))
    return LLVMGetMetadata(instruction, nosanitize_kind(instruction));
  LLVMValueRef callee =
      instruction_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && function_is_hook(callee);
}

// The inliner adds jumps and PHIs that have no mark. A block that is entered by one of the
// program's own jumps is the program's, even if only our code is left in it; unless it ends in a
// plain jump of ours, as the block on an edge does.
bool block_is_ours(Mark mark, LLVMBasicBlockRef block) {
  if (!mark.node || !LLVMGetFirstUse(LLVMBasicBlockAsValue(block)))
    return false;
  // Inlining splits such a block, and its jump goes to the last part. The optimiser may also merge
  // the program's next block into it.
  bool is_on_edge = string_starts_with(LLVMGetBasicBlockName(block), EDGE_NAME) &&
                    instruction_is_ours(mark, LLVMGetBasicBlockTerminator(block)),
       has_mark = false;
  FOR_EACH_INSTRUCTION (instruction, block) {
    bool is_glue = LLVMIsAPHINode(instruction) || (is_on_edge && is_lifetime_marker(instruction)) ||
                   (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction));
    if (instruction_is_ours(mark, instruction))
      has_mark = true;
    else if (!is_glue)
      return false;
  }
  if (is_on_edge)
    return true;
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
    if (LLVMIsAInstruction(LLVMGetUser(use)) && instruction_is_ours(mark, LLVMGetUser(use)))
      return has_mark;
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  return LLVMIsABranchInst(last) && !LLVMIsConditional(last) && instruction_is_ours(mark, last);
}

LLVMValueRef module_postponed_counters(LLVMModuleRef module, size_t position) {
  char *name = string_format(POSTPONED_NAME, position);
  LLVMValueRef anchor = LLVMGetNamedGlobal(module, name);
  free(name);
  return anchor;
}

unsigned postponed_space_of(LLVMValueRef instruction) {
  unsigned space =
      LLVMIsAStoreInst(instruction) ? ir_address_space(accessed_address(instruction)) : 0;
  return space >= FIRST_POSTPONED_SPACE ? space : 0;
}

LLVMValueRef replay_of_test(LLVMValueRef function) {
  const char *name = attribute_string(function, REPLAY_ATTRIBUTE);
  return name ? LLVMGetNamedFunction(LLVMGetGlobalParent(function), name) : NULL;
}
