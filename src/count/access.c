#include "count/access.h"

#include "abi/kit.h"
#include "catalog/options.h"
#include "ir/alias_tags.h"
#include "ir/attributes.h"
#include "ir/compat.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/module.h"

static Lookup choose_lookup(LLVMModuleRef module, const Target *target) {
  if (target->is_gpu)
    return LOOKUP_NONE;
  if (target->processor != PROCESSOR_X86_64)
    return LOOKUP_CALL;
  return ir_module_is_for_library(module) ? LOOKUP_CACHE : LOOKUP_WORD;
}

Access access_start(LLVMModuleRef module, LLVMValueRef anchor, unsigned postponed_space) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  Target target = target_of(module);
  LLVMMetadataRef any_type = alias_widest_type(module);
  return (Access){module,
                  target,
                  LLVMCreateBuilderInContext(context),
                  mark_in(context),
                  LLVMInt64TypeInContext(context),
                  LLVMPointerTypeInContext(context, 0),
                  anchor,
                  .lookup = postponed_space ? LOOKUP_LATER : choose_lookup(module, &target),
                  .constant_counters =
                      postponed_space
                          ? LLVMConstNull(LLVMPointerTypeInContext(context, postponed_space))
                          : anchor,
                  .word_tag = alias_tag_create(context, any_type, "instrumentor word"),
                  .counter_tag = alias_tag_create(context, any_type, "instrumentor counter")};
}

void access_finish(Access *access) {
  LLVMDisposeBuilder(access->builder);
}

static LLVMValueRef add_function_of_type(const Access *access, LLVMTypeRef type, const char *name,
                                         const char *inlining) {
  LLVMValueRef function = function_add_internal_of_type(access->module, type);
  ir_set_name(function, name);
  attribute_add(function, ON_FUNCTION, inlining);
  attribute_add(function, ON_FUNCTION, "willreturn");
  function_adopt_fewest_features(function);
  return function;
}

// One that returns the counters.
static LLVMValueRef add_function(const Access *access, const char *name, const char *inlining) {
  return add_function_of_type(access, LLVMFunctionType(access->pointer, NULL, 0, false), name,
                              inlining);
}

static LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function,
                               LLVMValueRef *arguments) {
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments,
                                     LLVMCountParams(function), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

static void make_cold(const Access *access, LLVMValueRef function) {
  attribute_add(function, ON_FUNCTION, "cold");
  LLVMSetFunctionCallConv(function, target_cold_convention(&access->target));
}

static LLVMValueRef add_slow_bind(const Access *access, LLVMBuilderRef builder) {
  LLVMTypeRef parameters[] = {access->pointer, access->pointer};
  LLVMValueRef entry = function_declare(access->module, CORE_PREFIX "bind_counters",
                                        LLVMFunctionType(access->pointer, parameters, 2, false));
  LLVMValueRef function = add_function(access, DEFAULT_PREFIX "bind_slowly", "noinline");
  make_cold(access, function);
  LLVMSetFunctionCallConv(entry, LLVMGetFunctionCallConv(function));
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(function));
  LLVMBuildRet(builder, build_call(builder, entry, (LLVMValueRef[]){access->anchor, access->word}));
  return function;
}

// Of what leads to the counters.
static LLVMValueRef build_read(const Access *access, LLVMBuilderRef builder, LLVMTypeRef type,
                               LLVMValueRef address) {
  LLVMValueRef value = LLVMBuildLoad2(builder, type, address, "");
  mark_access(access->mark, value);
  alias_tag_set(value, access->word_tag);
  return value;
}

static LLVMValueRef build_read_of_pages(const Access *access, LLVMBuilderRef builder,
                                        LLVMTypeRef type, size_t offset) {
  LLVMTypeRef i8 = LLVMInt8TypeInContext(LLVMGetModuleContext(access->module));
  LLVMValueRef pages = LLVMGetNamedGlobal(access->module, CORE_PAGES),
               index = LLVMConstInt(access->i64, offset, false);
  pages = pages ? pages : LLVMAddGlobal(access->module, i8, CORE_PAGES);
  return build_read(access, builder, type, LLVMConstGEP2(i8, pages, &index, 1));
}

// Ends the block with a test. Where it fails, the function returns what `fallback` does. The
// builder goes on where it holds.
static void build_test(LLVMBuilderRef builder, LLVMValueRef test, LLVMValueRef fallback) {
  LLVMBasicBlockRef testing = LLVMGetInsertBlock(builder), fails = build_if(builder, test),
                    holds = LLVMGetInsertBlock(builder);
  branch_expect_first(LLVMGetBasicBlockTerminator(testing));
  LLVMPositionBuilderAtEnd(builder, fails);
  LLVMBuildRet(builder, build_call(builder, fallback, NULL));
  LLVMPositionBuilderAtEnd(builder, holds);
}

static LLVMValueRef add_bind_by_word(Access *access, LLVMBuilderRef builder) {
  LLVMTypeRef i8 = LLVMInt8TypeInContext(LLVMGetModuleContext(access->module));
  access->word = variable_add_private(access->module, LLVMConstNull(access->pointer), false);
  ir_set_name(access->word, DEFAULT_PREFIX "counters");
  LLVMSetLinkage(access->word, LLVMInternalLinkage);
  LLVMSetThreadLocal(access->word, true);
  LLVMValueRef slowly = add_slow_bind(access, builder),
               bind = add_function(access, DEFAULT_PREFIX "bind",
                                   access->lookup == LOOKUP_WORD ? "alwaysinline" : "noinline");
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(bind));
  LLVMValueRef mask = build_read_of_pages(access, builder, i8, offsetof(KitPages, binding_mask)),
               counters = build_read(access, builder, access->pointer, access->word);
  LLVMValueRef test = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, counters, i8, ""), mask, "");
  build_test(builder, LLVMBuildIsNotNull(builder, test, ""), slowly);
  LLVMBuildRet(builder, counters);
  mark_body(bind);
  return bind;
}

static LLVMValueRef build_read_of_cache(const Access *access, LLVMBuilderRef builder,
                                        LLVMTypeRef type, size_t offset, LLVMValueRef slot) {
  LLVMValueRef first = LLVMConstInt(access->i64, offset / sizeof(uint64_t), false),
               array = LLVMConstInBoundsGEP2(access->i64, access->cache, &first, 1);
  return build_read(access, builder, type,
                    LLVMBuildInBoundsGEP2(builder, access->i64, array, &slot, 1, ""));
}

// The hash is that of kit_cache_slot.
static LLVMValueRef add_bind_by_cache(Access *access, LLVMBuilderRef builder) {
  // On x86, this is the segment of the thread, whose first word is its own address.
  enum { THREAD_SPACE = 257 };
  LLVMContextRef context = LLVMGetModuleContext(access->module);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  access->cache = variable_add_private(
      access->module, LLVMConstNull(LLVMArrayType2(access->i64, 2ULL * KIT_CACHE_SLOTS)), false);
  ir_set_name(access->cache, DEFAULT_PREFIX "cache");
  LLVMValueRef by_word = add_bind_by_word(access, builder),
               bind = add_function(access, DEFAULT_PREFIX "bind_by_cache", "alwaysinline");
  make_cold(access, by_word);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(bind));
  LLVMValueRef thread = build_read(access, builder, access->i64,
                                   LLVMConstNull(LLVMPointerTypeInContext(context, THREAD_SPACE)));
  LLVMValueRef key = LLVMBuildAdd(
      builder, thread,
      build_read_of_pages(access, builder, access->i64, offsetof(KitPages, cache_salt)), "");
  LLVMValueRef hash = LLVMBuildMul(builder, LLVMBuildTrunc(builder, key, i32, ""),
                                   LLVMConstInt(i32, KIT_CACHE_MULTIPLIER, false), "");
  hash = LLVMBuildLShr(builder, hash, LLVMConstInt(i32, KIT_CACHE_SHIFT, false), "");
  LLVMValueRef slot = LLVMBuildZExt(builder, hash, access->i64, ""),
               owner = build_read_of_cache(access, builder, access->i64, offsetof(KitCache, keys),
                                           slot);
  build_test(builder, LLVMBuildICmp(builder, LLVMIntEQ, owner, key, ""), by_word);
  LLVMBuildRet(builder, build_read_of_cache(access, builder, access->pointer,
                                            offsetof(KitCache, counters), slot));
  mark_body(bind);
  return bind;
}

static void add_bind(Access *access) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(access->module));
  access->bind = access->lookup == LOOKUP_CACHE ? add_bind_by_cache(access, builder)
                                                : add_bind_by_word(access, builder);
  LLVMDisposeBuilder(builder);
}

LLVMValueRef access_bind(Access *access) {
  if (access->lookup <= LOOKUP_LATER)
    return access->constant_counters;
  if (!access->bind)
    add_bind(access);
  LLVMValueRef call = build_call(access->builder, access->bind, NULL);
  mark_instruction(access->mark, call);
  return call;
}

LLVMValueRef access_bind_seldom(Access *access) {
  if (access->lookup <= LOOKUP_LATER || access->lookup == LOOKUP_CALL)
    return access_bind(access);
  if (!access->bind)
    add_bind(access);
  if (!access->seldom_bind) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(access->module));
    access->seldom_bind = add_function(access, DEFAULT_PREFIX "bind_seldom", "noinline");
    make_cold(access, access->seldom_bind);
    LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(access->seldom_bind));
    LLVMBuildRet(builder, build_call(builder, access->bind, NULL));
    mark_body(access->seldom_bind);
    LLVMDisposeBuilder(builder);
  }
  LLVMValueRef call = build_call(access->builder, access->seldom_bind, NULL);
  mark_instruction(access->mark, call);
  return call;
}

LLVMValueRef access_reload(Access *access) {
  if (access->lookup != LOOKUP_WORD)
    return access_bind(access);
  if (!access->bind)
    add_bind(access);
  return build_read(access, access->builder, access->pointer, access->word);
}

// A signal handler may count the same thing, so an add must be one instruction. Only x86 makes
// one of a load, an add and a store, and only where it optimises.
static bool has_plain_add(const Access *access) {
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(access->builder));
  return access->target.processor == PROCESSOR_X86_64 && !access->target.is_gpu &&
         !attribute_is_set(function, ON_FUNCTION, "optnone");
}

static LLVMValueRef build_address(const Access *access, LLVMValueRef counters, uint32_t counter) {
  LLVMValueRef index = LLVMConstInt(access->i64, counter, false);
  LLVMValueRef address = LLVMBuildGEP2(access->builder, access->i64, counters, &index, 1, "");
  if (LLVMIsAInstruction(address))
    mark_instruction(access->mark, address);
  return address;
}

// Volatile keeps the optimiser from holding the counter in a register, where a kill would lose it.
static void mark_as_counter(const Access *access, LLVMValueRef load_or_store) {
  LLVMSetVolatile(load_or_store, true);
  mark_access(access->mark, load_or_store);
  alias_tag_set(load_or_store, access->counter_tag);
}

// The compiler would fold the arithmetic of an amount such as `end - start + 1` into the add, which
// would then no longer be one instruction. Empty assembly hides where the amount came from.
static LLVMValueRef build_opaque(const Access *access, LLVMBuilderRef builder,
                                 LLVMValueRef amount) {
  if (LLVMIsAConstantInt(amount))
    return amount;
  LLVMTypeRef type = LLVMFunctionType(access->i64, (LLVMTypeRef[]){access->i64}, 1, false);
  LLVMValueRef call = build_assembly(builder, type, "", "=r,0", false, &amount);
  attribute_add(call, ON_FUNCTION, "nounwind");
  mark_instruction(access->mark, call);
  return call;
}

static void build_add(const Access *access, LLVMBuilderRef builder, LLVMValueRef address,
                      LLVMValueRef amount) {
  if (access->lookup == LOOKUP_LATER) {
    mark_as_counter(access, LLVMBuildStore(builder, amount, address));
    return;
  }
  if (!has_plain_add(access)) {
    const char *scope = !access->target.is_gpu     ? "singlethread"
                        : access->target.is_amdgpu ? "agent"
                        : access->target.is_nvptx  ? "device"
                                                   : "";
    mark_access(access->mark, ir_build_relaxed_add(builder, address, amount, scope));
    return;
  }
  amount = build_opaque(access, builder, amount);
  LLVMValueRef old = LLVMBuildLoad2(builder, access->i64, address, "");
  LLVMValueRef sum = LLVMBuildAdd(builder, old, amount, ""),
               store = LLVMBuildStore(builder, sum, address);
  mark_instruction(access->mark, sum);
  mark_as_counter(access, old);
  mark_as_counter(access, store);
}

void access_add(Access *access, LLVMValueRef counters, uint32_t counter, LLVMValueRef amount) {
  build_add(access, access->builder, build_address(access, counters, counter), amount);
}

// LLVM-C cannot split a block and keep its debug records, but the inliner can.
static LLVMValueRef add_conditional_add(const Access *access, LLVMTypeRef pointer) {
  enum { CONDITION, ADDRESS, AMOUNT, COUNT };
  LLVMContextRef context = LLVMGetModuleContext(access->module);
  LLVMTypeRef parameters[COUNT] = {LLVMInt1TypeInContext(context), pointer, access->i64};
  LLVMValueRef function = add_function_of_type(
      access, LLVMFunctionType(LLVMVoidTypeInContext(context), parameters, COUNT, false),
      DEFAULT_PREFIX "add_if", "alwaysinline");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(function));
  LLVMBasicBlockRef end = build_if(builder, LLVMGetParam(function, CONDITION));
  build_add(access, builder, LLVMGetParam(function, ADDRESS), LLVMGetParam(function, AMOUNT));
  LLVMBuildBr(builder, end);
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  mark_body(function);
  return function;
}

void access_add_if(Access *access, LLVMValueRef condition, LLVMValueRef counters, uint32_t counter,
                   LLVMValueRef amount) {
  if (!access->add_if)
    access->add_if = add_conditional_add(access, LLVMTypeOf(counters));
  LLVMValueRef arguments[] = {condition, build_address(access, counters, counter), amount};
  mark_instruction(access->mark, build_call(access->builder, access->add_if, arguments));
}

void access_complete(Access *access, LLVMValueRef counters, LLVMValueRef store) {
  LLVMBuilderRef builder = access->builder;
  LLVMTypeRef i8 = LLVMInt8TypeInContext(ir_context_of(counters));
  LLVMValueRef offset = LLVMBuildPtrToInt(builder, accessed_address(store), access->i64, ""),
               address = LLVMBuildGEP2(builder, i8, counters, &offset, 1, "");
  mark_instruction(access->mark, address);
  build_add(access, builder, address, LLVMGetOperand(store, 0));
}
