// The loader gets a stand-in for the resolver, which keeps its arguments and returns a stub. The
// stub jumps through a variable. A constructor has the real resolver fill that in, unless a call of
// the stub has needed it sooner.
#include "emit/ifuncs.h"

#include "emit/ifunc_stubs.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// Whichever of the loader and the constructor came first. After the constructor, no stub is needed.
enum { NEITHER_FIRST, LOADER_FIRST, CONSTRUCTOR_FIRST };

typedef struct {
  Emitter *emitter;
  LLVMBuilderRef builder;
  LLVMValueRef resolver;
  // Variables: one of the above; where the stub jumps; and what the loader has passed.
  LLVMValueRef order, destination;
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
  LLVMPositionBuilderAtEnd(deferral->builder, LLVMGetEntryBasicBlock(function));
  return function;
}

static LLVMValueRef build_read(const Deferral *deferral, LLVMValueRef variable) {
  return LLVMBuildLoad2(deferral->builder, LLVMGlobalGetValueType(variable), variable, "");
}

static LLVMValueRef build_has_order(const Deferral *deferral, unsigned order) {
  return LLVMBuildICmp(deferral->builder, LLVMIntEQ, build_read(deferral, deferral->order),
                       LLVMConstInt(deferral->emitter->i8, order, false), "");
}

static void build_set_order(const Deferral *deferral, unsigned order) {
  LLVMBuildStore(deferral->builder, LLVMConstInt(deferral->emitter->i8, order, false),
                 deferral->order);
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

// It runs the resolver as the loader would have, and sets and returns the destination.
static LLVMValueRef add_resolve(const Deferral *deferral) {
  LLVMValueRef resolve = begin_function(
      deferral, "resolve", LLVMFunctionType(deferral->emitter->pointer, NULL, 0, false));
  Values arguments = {0};
  FOR_EACH (kept, &deferral->arguments)
    vector_push(&arguments, build_read(deferral, *kept));
  LLVMValueRef chosen = build_call(deferral, deferral->resolver, arguments.items);
  vector_finish(&arguments);
  LLVMSetOrdering(LLVMBuildStore(deferral->builder, chosen, deferral->destination),
                  LLVMAtomicOrderingRelease);
  LLVMBuildRet(deferral->builder, chosen);
  mark_body(resolve);
  return resolve;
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

static LLVMValueRef add_stand_in(const Deferral *deferral, LLVMValueRef resolve,
                                 LLVMValueRef stub) {
  LLVMValueRef stand_in =
      begin_function(deferral, "resolver", LLVMGlobalGetValueType(deferral->resolver));
  LLVMAddTargetDependentFunctionAttr(stand_in, DEFERRAL_ATTRIBUTE, "");
  build_keep_arguments(deferral, stand_in);
  LLVMBasicBlockRef early =
      build_if(deferral->builder, build_has_order(deferral, CONSTRUCTOR_FIRST));
  LLVMBuildRet(deferral->builder, build_call(deferral, resolve, NULL));
  LLVMPositionBuilderAtEnd(deferral->builder, early);
  build_set_order(deferral, LOADER_FIRST);
  LLVMBuildRet(deferral->builder, stub);
  mark_body(stand_in);
  return stand_in;
}

// The program's own constructors may rely on what the resolver sets up. But a runtime may rely on
// pre_module.
static unsigned priority_of_constructor(const Plan *plan) {
  FOR_EACH (run, &plan->runs)
    if (run->config->hooks[HOOK_MODULE][PHASE_PRE].enabled ||
        run->config->hooks[HOOK_GLOBAL][PHASE_PRE].enabled)
      return MODULE_HOOK_PRIORITY + 1;
  return DEFERRED_RESOLVER_PRIORITY;
}

static void add_constructor(const Deferral *deferral, LLVMValueRef resolve) {
  LLVMBuilderRef builder = deferral->builder;
  LLVMValueRef constructor = begin_function(
      deferral, "start_ifunc",
      LLVMFunctionType(LLVMVoidTypeInContext(deferral->emitter->context), NULL, 0, false));
  LLVMBasicBlockRef has_stub = build_if(builder, build_has_order(deferral, NEITHER_FIRST));
  build_set_order(deferral, CONSTRUCTOR_FIRST);
  LLVMBuildRetVoid(builder);
  LLVMPositionBuilderAtEnd(builder, has_stub);
  LLVMBasicBlockRef done = build_if(
      builder, LLVMBuildICmp(builder, LLVMIntEQ, build_read(deferral, deferral->destination),
                             LLVMGetInitializer(deferral->destination), ""));
  build_call(deferral, resolve, NULL);
  LLVMBuildBr(builder, done);
  LLVMPositionBuilderAtEnd(builder, done);
  LLVMBuildRetVoid(builder);
  mark_body(constructor);
  structors_append(deferral->emitter->module, CONSTRUCTORS,
                   &(Structor){.priority = priority_of_constructor(deferral->emitter->plan),
                               .function = constructor},
                   1);
}

static void defer(Emitter *emitter, LLVMValueRef ifunc) {
  Deferral deferral = {emitter, LLVMCreateBuilderInContext(emitter->context),
                       .resolver = ifunc_resolver(ifunc)};
  deferral.order = add_variable(&deferral, emitter->i8);
  deferral.destination = add_variable(&deferral, emitter->pointer);
  // The large code model would put it out of the stub's reach.
  LLVMSetSection(deferral.destination, ".data.instrumentor");
  for (unsigned i = 0; i < LLVMCountParams(deferral.resolver); i++)
    vector_push(&deferral.arguments,
                add_variable(&deferral, LLVMTypeOf(LLVMGetParam(deferral.resolver, i))));
  LLVMValueRef resolve = add_resolve(&deferral),
               stub = ifunc_add_stub(emitter, ifunc, deferral.destination);
  LLVMSetInitializer(deferral.destination, ifunc_add_first_call(emitter, ifunc, resolve, stub));
  LLVMSetGlobalIFuncResolver(ifunc, add_stand_in(&deferral, resolve, stub));
  add_constructor(&deferral, resolve);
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
