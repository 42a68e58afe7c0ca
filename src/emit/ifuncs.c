// The loader gets a stand-in for the resolver, which keeps its arguments and returns a stub. The
// stub jumps through a variable. A constructor has the real resolver fill that in, unless a call of
// the stub has needed it sooner.
#include "emit/ifuncs.h"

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
  LLVMAddTargetDependentFunctionAttr(function, DEFERRAL_ATTRIBUTE, "");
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

// With variable arguments, a musttail call passes on the registers of C's convention. For RISC-V,
// LLVM must be told of each.
static LLVMTypeRef type_of_any_function(const Emitter *emitter) {
  enum { OF_EACH_KIND = 8 };
  LLVMTypeRef registers[2 * OF_EACH_KIND];
  for (size_t i = 0; i < COUNT_OF(registers); i++)
    registers[i] = i < OF_EACH_KIND ? emitter->i64 : LLVMDoubleTypeInContext(emitter->context);
  bool is_listed = emitter->target->processor == PROCESSOR_RISCV64;
  return LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), registers,
                          is_listed ? COUNT_OF(registers) : 0, !is_listed);
}

// The stub's destination until the resolver has run.
static LLVMValueRef add_first_call(const Deferral *deferral, LLVMValueRef resolve) {
  LLVMTypeRef type = type_of_any_function(deferral->emitter);
  LLVMValueRef first_call = begin_function(deferral, "resolve_and_jump", type);
  attribute_remove(first_call, ON_FUNCTION, "nounwind");
  LLVMAddTargetDependentFunctionAttr(first_call, "thunk", "");
  Values arguments = {0};
  for (unsigned i = 0; i < LLVMCountParams(first_call); i++)
    vector_push(&arguments, LLVMGetParam(first_call, i));
  LLVMSetTailCallKind(LLVMBuildCall2(deferral->builder, type, build_call(deferral, resolve, NULL),
                                     arguments.items, (unsigned)arguments.count, ""),
                      LLVMTailCallKindMustTail);
  LLVMBuildRetVoid(deferral->builder);
  vector_finish(&arguments);
  mark_body(first_call);
  return first_call;
}

// Compiled code would spoil wide vectors, and the arguments of other conventions. This touches only
// what an entry of the PLT may. The assembler may expect Intel's syntax, so what differs is in
// bytes.
static LLVMValueRef add_stub(const Deferral *deferral) {
  static const struct {
    const char *code, *constraint;
  } jumps[] = {
      [PROCESSOR_OTHER] = {"", ""},
      [PROCESSOR_X86_64] = {".byte 0xff, 0x25; .long ${0:c} - . - 4", "^Ws"}, // jmp *$0(%rip)
      [PROCESSOR_I386] = {"push %eax; push %eax; call 1f; 1: pop %eax; "
                          ".byte 0x8b, 0x80; .long ${0:c} - 1b; " // mov $0-1b(%eax), %eax
                          ".byte 0x89, 0x44, 0x24, 0x04; "        // mov %eax, 4(%esp)
                          "pop %eax; ret",
                          "^Ws"},
      [PROCESSOR_AARCH64] = {"adrp x16, $0; ldr x16, [x16, :lo12:$0]; br x16", "S"},
      [PROCESSOR_RISCV64] = {"ld t3, $0; jr t3", "S"},
  };
  Emitter *emitter = deferral->emitter;
  const char *code = jumps[emitter->target->processor].code,
             *constraint = jumps[emitter->target->processor].constraint;
  LLVMTypeRef nothing = LLVMVoidTypeInContext(emitter->context),
              type = LLVMFunctionType(nothing, &emitter->pointer, 1, false);
  LLVMValueRef stub = begin_function(deferral, "ifunc_stub",
                                     LLVMFunctionType(nothing, NULL, 0, false)),
               jump = LLVMGetInlineAsm(type, code, strlen(code), constraint, strlen(constraint),
                                       true, false, LLVMInlineAsmDialectATT, false);
  attribute_add(stub, ON_FUNCTION, "naked");
  attribute_add(stub, ON_FUNCTION, "noinline");
  LLVMBuildCall2(deferral->builder, type, jump, (LLVMValueRef[]){deferral->destination}, 1, "");
  LLVMBuildUnreachable(deferral->builder);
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

static LLVMValueRef add_stand_in(const Deferral *deferral, LLVMValueRef resolve,
                                 LLVMValueRef stub) {
  LLVMValueRef stand_in =
      begin_function(deferral, "resolver", LLVMGlobalGetValueType(deferral->resolver));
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
  LLVMValueRef resolve = add_resolve(&deferral);
  LLVMSetInitializer(deferral.destination, add_first_call(&deferral, resolve));
  LLVMSetGlobalIFuncResolver(ifunc, add_stand_in(&deferral, resolve, add_stub(&deferral)));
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
