#include "emit/chain_tests.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/marks.h"

// A test takes the result and then the inputs. A form for vectors also takes a mask.
#define FORMS_ATTRIBUTE "vector-function-abi-variant"

enum { MOST_LANES = 16 };

static LLVMTypeRef lane_type(LLVMTypeRef type) {
  return type_is(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

static unsigned lane_count(LLVMTypeRef type) {
  return type_is(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

bool chain_tests_can_test(LLVMTypeRef type) {
  return type_is(lane_type(type), LLVMFloatTypeKind) ||
         type_is(lane_type(type), LLVMDoubleTypeKind);
}

// The caller frees the list.
static LLVMTypeRef *types_of(const Values *values) {
  LLVMTypeRef *types = allocate(values->count, sizeof *types);
  for (size_t i = 0; i < values->count; i++)
    types[i] = LLVMTypeOf(values->items[i]);
  return types;
}

LLVMTypeRef chain_tests_layout(LLVMContextRef context, const Values *inputs) {
  LLVMTypeRef *types = types_of(inputs),
              layout = LLVMStructTypeInContext(context, types, (unsigned)inputs->count, false);
  free(types);
  return layout;
}

static LLVMValueRef declare_test(LLVMModuleRef module, const char *replay, LLVMTypeRef *parameters,
                                 unsigned count) {
  char *name = string_format("%s.test.%u", replay, lane_count(*parameters));
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetModuleContext(module));
  LLVMValueRef test =
      function_declare(module, name, LLVMFunctionType(nothing, parameters, count, false));
  LLVMAddTargetDependentFunctionAttr(test, REPLAY_ATTRIBUTE, replay);
  mark_hook(test);
  free(name);
  return test;
}

void chain_tests_add(Emitter *emitter, LLVMValueRef result, const Values *inputs,
                     LLVMValueRef replay) {
  Values arguments = {0};
  vector_push(&arguments, result);
  FOR_EACH (input, inputs)
    vector_push(&arguments, *input);
  LLVMTypeRef *types = types_of(&arguments);
  LLVMValueRef test =
      declare_test(emitter->module, ir_name(replay), types, (unsigned)arguments.count);
  builder_go_before(emitter->builder, result);
  LLVMPositionBuilderBefore(emitter->builder, LLVMGetNextInstruction(result));
  LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(test), test, arguments.items,
                 (unsigned)arguments.count, "");
  free(types);
  vector_finish(&arguments);
}

static Values open_tests(LLVMModuleRef module) {
  Values tests = {0};
  FOR_EACH_FUNCTION (function, module)
    if (LLVMIsDeclaration(function) && attribute_string(function, REPLAY_ATTRIBUTE))
      vector_push(&tests, function);
  return tests;
}

static void declare_vector_forms(LLVMValueRef test, Values *kept) {
  unsigned count = LLVMCountParams(test);
  LLVMTypeRef *types = allocate(count + 1, sizeof *types);
  Text forms = {0};
  for (unsigned lanes = 2; lanes <= MOST_LANES; lanes *= 2) {
    text_printf(&forms, "%s_ZGV_LLVM_M%u", forms.length ? "," : "", lanes);
    for (unsigned i = 0; i < count; i++) {
      types[i] = LLVMVectorType(LLVMTypeOf(LLVMGetParam(test, i)), lanes);
      text_append(&forms, "v");
    }
    types[count] = LLVMVectorType(LLVMInt1TypeInContext(ir_context_of(test)), lanes);
    vector_push(kept, declare_test(LLVMGetGlobalParent(test), ir_name(replay_of_test(test)), types,
                                   count + 1));
    text_printf(&forms, "_%s(%s)", ir_name(test), ir_name(*vector_last(kept)));
  }
  LLVMAddTargetDependentFunctionAttr(test, FORMS_ATTRIBUTE, forms.data);
  text_finish(&forms);
  free(types);
}

static void promise_to_leave_memory_alone(LLVMValueRef test) {
  enum { ONLY_INACCESSIBLE_MEMORY = 3 << 2 };
  attribute_add(test, ON_FUNCTION, "willreturn");
  attribute_add(test, ON_FUNCTION, "nosync");
  attributes_attach(test, ON_FUNCTION,
                    LLVMCreateEnumAttribute(ir_context_of(test), attribute_kind("memory"),
                                            ONLY_INACCESSIBLE_MEMORY));
}

bool chain_tests_postpone(LLVMModuleRef module) {
  Values tests = open_tests(module), kept = {0};
  FOR_EACH (test, &tests) {
    promise_to_leave_memory_alone(*test);
    vector_push(&kept, replay_of_test(*test));
    if (!type_is_vector(LLVMTypeOf(LLVMGetParam(*test, 0))))
      declare_vector_forms(*test, &kept);
  }
  bool has_any = tests.count;
  if (has_any)
    globals_keep(kept.items, kept.count);
  vector_finish(&tests);
  vector_finish(&kept);
  return has_any;
}

static LLVMValueRef splat(LLVMTypeRef type, uint64_t number) {
  LLVMValueRef lane = LLVMConstInt(lane_type(type), number, false);
  if (!type_is_vector(type))
    return lane;
  Values lanes = {0};
  while (lanes.count < lane_count(type))
    vector_push(&lanes, lane);
  LLVMValueRef vector = LLVMConstVector(lanes.items, (unsigned)lanes.count);
  vector_finish(&lanes);
  return vector;
}

// An i1 for each lane. It adds 1 to the exponent, which carries into the sign if all its bits were
// set. A comparison of floats would raise their flags.
static LLVMValueRef build_is_not_finite(LLVMBuilderRef builder, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  bool is_double = type_is(lane_type(type), LLVMDoubleTypeKind);
  unsigned width = is_double ? 64 : 32, fraction = is_double ? 52 : 23;
  LLVMTypeRef integer = LLVMIntTypeInContext(ir_context_of(value), width);
  if (type_is_vector(type))
    integer = LLVMVectorType(integer, lane_count(type));
  uint64_t one = UINT64_C(1) << fraction, sign = UINT64_C(1) << (width - 1);
  LLVMValueRef bits = LLVMBuildBitCast(builder, LLVMBuildFreeze(builder, value, ""), integer, ""),
               exponent = LLVMBuildAnd(builder, bits, splat(integer, sign - one), "");
  return LLVMBuildICmp(builder, LLVMIntSLT,
                       LLVMBuildAdd(builder, exponent, splat(integer, one), ""),
                       LLVMConstNull(integer), "");
}

// Null unless the test is a form for vectors.
static LLVMValueRef mask_of(LLVMValueRef test) {
  LLVMValueRef last = LLVMGetLastParam(test);
  return chain_tests_can_test(LLVMTypeOf(last)) ? NULL : last;
}

// With a `lane`, the call takes only that lane of each input.
static void build_replay_call(LLVMBuilderRef builder, LLVMValueRef test, LLVMValueRef lane) {
  Values inputs = {0};
  for (LLVMValueRef input = LLVMGetNextParam(LLVMGetFirstParam(test));
       input && input != mask_of(test); input = LLVMGetNextParam(input))
    vector_push(&inputs, lane ? LLVMBuildExtractElement(builder, input, lane, "") : input);
  LLVMTypeRef layout = chain_tests_layout(ir_context_of(test), &inputs);
  LLVMBasicBlockRef here = LLVMGetInsertBlock(builder);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(test)));
  LLVMValueRef memory = LLVMBuildAlloca(builder, layout, ""), replay = replay_of_test(test);
  LLVMPositionBuilderAtEnd(builder, here);
  for (unsigned i = 0; i < inputs.count; i++)
    LLVMBuildStore(builder, inputs.items[i], LLVMBuildStructGEP2(builder, layout, memory, i, ""));
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(replay), replay, &memory, 1, "");
  vector_finish(&inputs);
}

// Goes through the lanes whose bits are set in `failed`, which is not 0.
static void build_replay_loop(LLVMBuilderRef builder, LLVMValueRef test, LLVMValueRef failed,
                              LLVMBasicBlockRef done) {
  LLVMTypeRef type = LLVMTypeOf(failed);
  LLVMBasicBlockRef from[] = {LLVMGetEntryBasicBlock(test), LLVMGetInsertBlock(builder)};
  LLVMValueRef left = LLVMBuildPhi(builder, type, ""),
               never_zero = LLVMConstAllOnes(LLVMInt1TypeInContext(ir_context_of(test)));
  build_replay_call(
      builder, test,
      build_intrinsic(builder, "llvm.cttz", type, (LLVMValueRef[]){left, never_zero}, 2));
  LLVMValueRef rest =
      LLVMBuildAnd(builder, left, LLVMBuildSub(builder, left, splat(type, 1), ""), "");
  LLVMAddIncoming(left, (LLVMValueRef[]){failed, rest}, from, 2);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, rest, ""), done, from[1]);
}

static void define_test(LLVMBuilderRef builder, LLVMValueRef test) {
  LLVMContextRef context = ir_context_of(test);
  LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, test, ""),
                    failing = LLVMAppendBasicBlockInContext(context, test, ""),
                    done = LLVMAppendBasicBlockInContext(context, test, "");
  LLVMPositionBuilderAtEnd(builder, entry);
  LLVMValueRef failed = build_is_not_finite(builder, LLVMGetFirstParam(test)), mask = mask_of(test);
  if (mask)
    failed = LLVMBuildAnd(builder, failed, mask, "");
  failed = LLVMBuildBitCast(builder, failed,
                            LLVMIntTypeInContext(context, lane_count(LLVMTypeOf(failed))), "");
  branch_expect_first(
      LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, failed, ""), done, failing));
  LLVMPositionBuilderAtEnd(builder, failing);
  if (mask) {
    build_replay_loop(builder, test, failed, done);
  } else {
    build_replay_call(builder, test, NULL);
    LLVMBuildBr(builder, done);
  }
  LLVMPositionBuilderAtEnd(builder, done);
  LLVMBuildRetVoid(builder);
  mark_body(test);
  LLVMSetLinkage(test, LLVMInternalLinkage);
  attribute_remove(test, ON_FUNCTION, "memory");
  attribute_add(test, ON_FUNCTION, "alwaysinline");
  attribute_add(test, ON_FUNCTION, "disable_sanitizer_instrumentation");
}

bool chain_tests_complete(LLVMModuleRef module) {
  Values tests = open_tests(module);
  Map released = {0};
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  FOR_EACH (test, &tests) {
    define_test(builder, *test);
    map_put(&released, *test, *test);
    map_put(&released, replay_of_test(*test), *test);
  }
  bool has_any = tests.count;
  if (has_any)
    globals_release(module, &released);
  LLVMDisposeBuilder(builder);
  map_finish(&released);
  vector_finish(&tests);
  return has_any;
}
