#include "count/access.h"

#include "abi/kit.h"
#include "catalog/options.h"
#include "ir/alias_tags.h"
#include "ir/attributes.h"
#include "ir/compat.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/module.h"

Access access_start(LLVMModuleRef module, LLVMValueRef anchor) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  Target target = target_of(module);
  // Elsewhere the compiler keeps the address of a thread-local across calls, and so across a
  // fiber's move to another thread.
  bool is_direct = target.processor == PROCESSOR_X86_64 && !ir_module_is_for_library(module);
  LLVMMetadataRef any_type = alias_widest_type(module);
  return (Access){module,
                  target,
                  LLVMCreateBuilderInContext(context),
                  mark_in(context),
                  LLVMInt64TypeInContext(context),
                  LLVMPointerTypeInContext(context, 0),
                  anchor,
                  .reads_word_directly = is_direct,
                  .word_tag = alias_tag_create(context, any_type, "instrumentor word"),
                  .counter_tag = alias_tag_create(context, any_type, "instrumentor counter")};
}

void access_finish(Access *access) {
  LLVMDisposeBuilder(access->builder);
}

static LLVMValueRef add_function(const Access *access, const char *name, const char *inlining) {
  LLVMValueRef function = function_add_internal_of_type(
      access->module, LLVMFunctionType(access->pointer, NULL, 0, false));
  ir_set_name(function, name);
  attribute_add(function, ON_FUNCTION, inlining);
  attribute_add(function, ON_FUNCTION, "willreturn");
  LLVMValueRef model = function_with_fewest_features(access->module);
  if (model)
    attributes_copy_target(model, function);
  return function;
}

static LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function,
                               LLVMValueRef *arguments) {
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments,
                                     LLVMCountParams(function), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

// It takes no arguments and keeps the caller's registers, so a call of it is small and spoils
// nothing.
static LLVMValueRef add_slow_bind(const Access *access, LLVMBuilderRef builder) {
  LLVMTypeRef parameters[] = {access->pointer, access->pointer};
  LLVMValueRef entry = function_declare(access->module, CORE_PREFIX "bind_counters",
                                        LLVMFunctionType(access->pointer, parameters, 2, false));
  LLVMValueRef function = add_function(access, DEFAULT_PREFIX "bind_slowly", "noinline");
  attribute_add(function, ON_FUNCTION, "cold");
  // As KEEPS_REGISTERS in the core.
  Target target = target_of(LLVMGetGlobalParent(function));
  bool keeps_registers =
      target.processor == PROCESSOR_X86_64 || target.processor == PROCESSOR_AARCH64;
  LLVMSetFunctionCallConv(entry, keeps_registers ? LLVMPreserveMostCallConv : LLVMCCallConv);
  LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(entry));
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(function));
  LLVMBuildRet(builder, build_call(builder, entry, (LLVMValueRef[]){access->anchor, access->word}));
  return function;
}

static LLVMValueRef build_read(const Access *access, LLVMBuilderRef builder, LLVMTypeRef type,
                               LLVMValueRef address) {
  LLVMValueRef value = LLVMBuildLoad2(builder, type, address, "");
  mark_counter_access(access->mark, value);
  alias_tag_set(value, type == access->i64 ? access->counter_tag : access->word_tag);
  return value;
}

static void add_bind(Access *access) {
  LLVMContextRef context = LLVMGetModuleContext(access->module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMTypeRef i8 = LLVMInt8TypeInContext(context);
  access->word = variable_add_private(access->module, LLVMConstNull(access->pointer), false);
  ir_set_name(access->word, DEFAULT_PREFIX "counters");
  LLVMSetLinkage(access->word, LLVMInternalLinkage);
  LLVMSetThreadLocal(access->word, true);
  LLVMValueRef slowly = add_slow_bind(access, builder);
  access->bind = add_function(access, DEFAULT_PREFIX "bind",
                              access->reads_word_directly ? "alwaysinline" : "noinline");
  LLVMBasicBlockRef bound = LLVMAppendBasicBlockInContext(context, access->bind, ""),
                    unbound = LLVMAppendBasicBlockInContext(context, access->bind, "");

  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(access->bind));
  LLVMValueRef pages = LLVMGetNamedGlobal(access->module, CORE_PAGES);
  LLVMValueRef offset = LLVMConstInt(access->i64, offsetof(KitPages, binding_mask), false);
  LLVMValueRef mask = build_read(
      access, builder, i8,
      LLVMConstGEP2(i8, pages ? pages : LLVMAddGlobal(access->module, i8, CORE_PAGES), &offset, 1));
  LLVMValueRef counters = build_read(access, builder, access->pointer, access->word);
  LLVMValueRef test = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, counters, i8, ""), mask, "");
  branch_expect_first(
      LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, test, ""), bound, unbound));
  LLVMPositionBuilderAtEnd(builder, bound);
  LLVMBuildRet(builder, counters);
  LLVMPositionBuilderAtEnd(builder, unbound);
  LLVMBuildRet(builder, build_call(builder, slowly, NULL));
  mark_body(access->bind);
  LLVMDisposeBuilder(builder);
}

LLVMValueRef access_bind(Access *access) {
  if (access->target.is_gpu)
    return access->anchor;
  if (!access->bind)
    add_bind(access);
  LLVMValueRef call = build_call(access->builder, access->bind, NULL);
  mark_instruction(access->mark, call);
  return call;
}

LLVMValueRef access_reload(Access *access) {
  if (!access->reads_word_directly)
    return access_bind(access);
  if (!access->bind)
    add_bind(access);
  return build_read(access, access->builder, access->pointer, access->word);
}

// A signal handler may count the same thing, so an add must be one instruction. Only x86 makes
// one of a load, an add and a store, and only where it optimises.
static bool has_plain_add(const Access *access) {
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(access->builder));
  return access->target.processor == PROCESSOR_X86_64 &&
         !attribute_is_set(function, ON_FUNCTION, "optnone");
}

void access_add(Access *access, LLVMValueRef counters, uint32_t counter, LLVMValueRef amount) {
  LLVMBuilderRef builder = access->builder;
  LLVMValueRef index = LLVMConstInt(access->i64, counter, false);
  LLVMValueRef address = LLVMBuildGEP2(builder, access->i64, counters, &index, 1, "");
  if (LLVMIsAInstruction(address))
    mark_instruction(access->mark, address);
  if (!has_plain_add(access)) {
    const char *scope = !access->target.is_gpu     ? "singlethread"
                        : access->target.is_amdgpu ? "agent"
                                                   : "device";
    mark_counter_access(access->mark, ir_build_relaxed_add(builder, address, amount, scope));
    return;
  }
  // Volatile keeps the optimiser from holding the counter in a register, where a kill would lose
  // it.
  LLVMValueRef old = build_read(access, builder, access->i64, address);
  LLVMValueRef sum = LLVMBuildAdd(builder, old, amount, ""),
               store = LLVMBuildStore(builder, sum, address);
  LLVMSetVolatile(old, true);
  LLVMSetVolatile(store, true);
  mark_instruction(access->mark, sum);
  mark_counter_access(access->mark, store);
  alias_tag_set(store, access->counter_tag);
}
