// The loader gets a stand-in for the resolver, which notes the question and answers with a stub. A
// constructor then runs the resolver, unless a call of the stub has needed it sooner.
#include "emit/ifuncs.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// If the loader has not asked by the time of the constructor, it can have the resolver's own
// answer.
enum { NOT_ASKED, ASKED_EARLY, MAY_ASK };

typedef struct {
  Emitter *emitter;
  LLVMBuilderRef builder;
  LLVMValueRef resolver;
  // Variables. The answer is null until the resolver has run.
  LLVMValueRef state, answer;
  Values arguments;
} Deferral;

static LLVMValueRef add_variable(const Deferral *deferral, LLVMTypeRef type) {
  LLVMValueRef variable =
      variable_add_private(deferral->emitter->module, LLVMConstNull(type), false);
  global_rename(deferral->emitter->target, variable, "%sifunc", deferral->emitter->prefix);
  return variable;
}

static LLVMValueRef begin_function(const Deferral *deferral, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = emit_helper(deferral->emitter, name, type, deferral->resolver);
  LLVMAddTargetDependentFunctionAttr(function, DEFERRAL_ATTRIBUTE, "");
  LLVMPositionBuilderAtEnd(deferral->builder, LLVMGetEntryBasicBlock(function));
  return function;
}

// The builder goes on where the condition holds. Returns the block for where it does not.
static LLVMBasicBlockRef build_if(const Deferral *deferral, LLVMValueRef condition) {
  LLVMContextRef context = deferral->emitter->context;
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(deferral->builder));
  LLVMBasicBlockRef holds = LLVMAppendBasicBlockInContext(context, function, ""),
                    fails = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMBuildCondBr(deferral->builder, condition, holds, fails);
  LLVMPositionBuilderAtEnd(deferral->builder, holds);
  return fails;
}

static LLVMValueRef build_read(const Deferral *deferral, LLVMValueRef variable) {
  return LLVMBuildLoad2(deferral->builder, LLVMGlobalGetValueType(variable), variable, "");
}

static LLVMValueRef build_is_in_state(const Deferral *deferral, unsigned state) {
  return LLVMBuildICmp(deferral->builder, LLVMIntEQ, build_read(deferral, deferral->state),
                       LLVMConstInt(deferral->emitter->i8, state, false), "");
}

static void build_set_state(const Deferral *deferral, unsigned state) {
  LLVMBuildStore(deferral->builder, LLVMConstInt(deferral->emitter->i8, state, false),
                 deferral->state);
}

// Once inlined, the callee's hooks could look for thread-local storage ahead of the caller's test.
static LLVMValueRef build_call(const Deferral *deferral, LLVMValueRef callee,
                               LLVMValueRef *arguments) {
  LLVMValueRef call = LLVMBuildCall2(deferral->builder, LLVMGlobalGetValueType(callee), callee,
                                     arguments, LLVMCountParams(callee), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
  attribute_add(call, ON_FUNCTION, "noinline");
  return call;
}

// It runs the resolver as the loader would have, and keeps the answer.
static LLVMValueRef add_asker(const Deferral *deferral) {
  LLVMValueRef asker = begin_function(deferral, "ask_resolver",
                                      LLVMFunctionType(deferral->emitter->pointer, NULL, 0, false));
  Values arguments = {0};
  FOR_EACH (kept, &deferral->arguments)
    vector_push(&arguments, build_read(deferral, *kept));
  LLVMValueRef answer = build_call(deferral, deferral->resolver, arguments.items);
  vector_finish(&arguments);
  LLVMSetOrdering(LLVMBuildStore(deferral->builder, answer, deferral->answer),
                  LLVMAtomicOrderingRelease);
  LLVMBuildRet(deferral->builder, answer);
  mark_body(asker);
  return asker;
}

// From a function with variable arguments, this passes on every register that may hold one.
static void build_jump(const Deferral *deferral, LLVMTypeRef type, LLVMValueRef code) {
  LLVMSetTailCallKind(LLVMBuildCall2(deferral->builder, type, code, NULL, 0, ""),
                      LLVMTailCallKindMustTail);
  LLVMBuildRetVoid(deferral->builder);
}

static LLVMValueRef add_stub(const Deferral *deferral, LLVMValueRef asker) {
  LLVMContextRef context = deferral->emitter->context;
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, true);
  LLVMValueRef stub = begin_function(deferral, "ifunc_stub", type),
               answer = build_read(deferral, deferral->answer);
  LLVMSetOrdering(answer, LLVMAtomicOrderingAcquire);
  attribute_remove(stub, ON_FUNCTION, "nounwind");
  LLVMAddTargetDependentFunctionAttr(stub, "thunk", "");
  LLVMBasicBlockRef unknown = build_if(deferral, LLVMBuildIsNotNull(deferral->builder, answer, ""));
  build_jump(deferral, type, answer);
  LLVMPositionBuilderAtEnd(deferral->builder, unknown);
  build_jump(deferral, type, build_call(deferral, asker, NULL));
  mark_body(stub);
  return stub;
}

// On AArch64, a bit of the first argument says that the second points to the processor's features,
// in the loader's frame. The copy leaves room for that record to grow.
static LLVMValueRef build_lasting_features(const Deferral *deferral, LLVMValueRef stand_in) {
  enum { HAS_RECORD_BIT = 62, WORDS = 8 };
  LLVMBuilderRef builder = deferral->builder;
  LLVMTypeRef i64 = deferral->emitter->i64, type = LLVMArrayType2(i64, WORDS);
  LLVMValueRef copy = add_variable(deferral, type),
               flags = LLVMBuildIntCast2(builder, LLVMGetParam(stand_in, 0), i64, false, ""),
               has_record = LLVMBuildIsNotNull(
                   builder,
                   LLVMBuildAnd(builder, flags, LLVMConstInt(i64, 1ULL << HAS_RECORD_BIT, false),
                                ""),
                   ""),
               record = LLVMBuildSelect(builder, has_record, LLVMGetParam(stand_in, 1), copy, "");
  LLVMBuildStore(builder, LLVMBuildLoad2(builder, type, record, ""), copy);
  return copy;
}

static void build_keep_arguments(const Deferral *deferral, LLVMValueRef stand_in) {
  for (unsigned i = 0; i < deferral->arguments.count; i++) {
    LLVMValueRef argument = LLVMGetParam(stand_in, i);
    if (i == 1 && deferral->emitter->target->processor == PROCESSOR_AARCH64 &&
        LLVMTypeOf(argument) == deferral->emitter->pointer)
      argument = build_lasting_features(deferral, stand_in);
    LLVMBuildStore(deferral->builder, argument, deferral->arguments.items[i]);
  }
}

static LLVMValueRef add_stand_in(const Deferral *deferral, LLVMValueRef asker, LLVMValueRef stub) {
  LLVMValueRef stand_in =
      begin_function(deferral, "resolver", LLVMGlobalGetValueType(deferral->resolver));
  build_keep_arguments(deferral, stand_in);
  LLVMBasicBlockRef early = build_if(deferral, build_is_in_state(deferral, MAY_ASK));
  LLVMBuildRet(deferral->builder, build_call(deferral, asker, NULL));
  LLVMPositionBuilderAtEnd(deferral->builder, early);
  build_set_state(deferral, ASKED_EARLY);
  LLVMBuildRet(deferral->builder, stub);
  mark_body(stand_in);
  return stand_in;
}

// The program may rely on what the resolver sets up, without ever calling the function.
static void add_constructor(const Deferral *deferral, LLVMValueRef asker) {
  LLVMValueRef constructor = begin_function(
      deferral, "resolve_ifunc",
      LLVMFunctionType(LLVMVoidTypeInContext(deferral->emitter->context), NULL, 0, false));
  LLVMBasicBlockRef asked = build_if(deferral, build_is_in_state(deferral, NOT_ASKED));
  build_set_state(deferral, MAY_ASK);
  LLVMBuildRetVoid(deferral->builder);
  LLVMPositionBuilderAtEnd(deferral->builder, asked);
  LLVMBasicBlockRef answered = build_if(
      deferral, LLVMBuildIsNull(deferral->builder, build_read(deferral, deferral->answer), ""));
  build_call(deferral, asker, NULL);
  LLVMBuildBr(deferral->builder, answered);
  LLVMPositionBuilderAtEnd(deferral->builder, answered);
  LLVMBuildRetVoid(deferral->builder);
  mark_body(constructor);
  structors_append(deferral->emitter->module, CONSTRUCTORS,
                   &(Structor){.priority = MODULE_HOOK_PRIORITY + 1, .function = constructor}, 1);
}

static void defer(Emitter *emitter, LLVMValueRef ifunc) {
  Deferral deferral = {emitter, LLVMCreateBuilderInContext(emitter->context),
                       .resolver = ifunc_resolver(ifunc)};
  deferral.state = add_variable(&deferral, emitter->i8);
  deferral.answer = add_variable(&deferral, emitter->pointer);
  for (unsigned i = 0; i < LLVMCountParams(deferral.resolver); i++)
    vector_push(&deferral.arguments,
                add_variable(&deferral, LLVMTypeOf(LLVMGetParam(deferral.resolver, i))));
  LLVMValueRef asker = add_asker(&deferral);
  LLVMSetGlobalIFuncResolver(ifunc, add_stand_in(&deferral, asker, add_stub(&deferral, asker)));
  add_constructor(&deferral, asker);
  vector_finish(&deferral.arguments);
  LLVMDisposeBuilder(deferral.builder);
}

// A module with no events of its own may still call one that has some.
void ifuncs_defer(Emitter *emitter) {
  FOR_EACH (run, &emitter->plan->runs)
    if (config_has_hooks(run->config)) {
      emitter->prefix = config_prefix(run->config);
      FOR_EACH (ifunc, &emitter->plan->deferred_ifuncs)
        defer(emitter, *ifunc);
      return;
    }
}
