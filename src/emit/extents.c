#include "emit/extents.h"

#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static bool is_of_kind(LLVMValueRef value, LLVMTypeKind kind) {
  return type_is(LLVMTypeOf(value), kind);
}

static bool is_plain_pointer(LLVMValueRef value) {
  return is_of_kind(value, LLVMPointerTypeKind) && !ir_address_space(value);
}

static bool has_integer(LLVMValueRef call, unsigned number) {
  return !number || (number <= LLVMGetNumArgOperands(call) &&
                     is_of_kind(LLVMGetOperand(call, number - 1), LLVMIntegerTypeKind));
}

// A program may have a function of its own under such a name.
static bool fits(LLVMValueRef call, const AccessRule *rule) {
  bool compares = rule->extent == EXTENT_COMPARED || rule->extent == EXTENT_COMPARED_WITHOUT_CASE,
       gives_pointer = !rule->least_result &&
                       (rule->extent == EXTENT_NEW_STRING || rule->extent == EXTENT_UP_TO_RESULT);
  return has_integer(call, rule->limit) && has_integer(call, rule->factor) &&
         (!compares ||
          (LLVMGetNumArgOperands(call) > 1 && is_plain_pointer(LLVMGetOperand(call, 0)) &&
           is_plain_pointer(LLVMGetOperand(call, 1)))) &&
         (!rule_needs_result(rule) ||
          (gives_pointer ? is_plain_pointer(call) : is_of_kind(call, LLVMIntegerTypeKind)));
}

AccessRule extent_rule(LLVMValueRef call, unsigned operand) {
  LLVMValueRef callee =
      instruction_is_call(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
  if (!callee || global_is_defined_here(callee) || LLVMGetIntrinsicID(callee) ||
      operand >= LLVMGetNumArgOperands(call) || !is_plain_pointer(LLVMGetOperand(call, operand)))
    return (AccessRule){0};
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(callee));
  unsigned count = LLVMCountParamTypes(LLVMGetCalledFunctionType(call)),
           word = LLVMPointerSize(layout);
  LLVMValueRef last = count ? LLVMIsAGlobalVariable(LLVMGetOperand(call, count - 1)) : NULL;
  AccessRule rule = library_access(
      &(LibraryCall){ir_name(callee), count,
                     last && LLVMIsGlobalConstant(last) ? variable_string(last) : NULL, word,
                     word == sizeof(uint64_t) ? 16 : 12},
      operand + 1);
  return fits(call, &rule) ? rule : (AccessRule){0};
}

static LLVMValueRef number(const Emitter *emitter, uint64_t value) {
  return LLVMConstInt(emitter->i64, value, false);
}

static LLVMValueRef build_byte(LLVMBuilderRef builder, LLVMTypeRef i8, LLVMValueRef start,
                               LLVMValueRef index) {
  LLVMValueRef byte =
      LLVMBuildLoad2(builder, i8, LLVMBuildGEP2(builder, i8, start, &index, 1, ""), "");
  // Else the optimiser could make a call of strlen of this, which may be the program's own.
  LLVMSetVolatile(byte, true);
  return byte;
}

// measure(left, right, limit, mask) counts the bytes up to a terminator, or to the first that
// differ in the bits that the mask lacks. A null string has none.
static LLVMValueRef add_measure(Emitter *emitter) {
  enum { LEFT, RIGHT, LIMIT, MASK };
  LLVMTypeRef types[] = {emitter->pointer, emitter->pointer, emitter->i64, emitter->i8};
  LLVMValueRef function = emit_helper(emitter, "measure",
                                      LLVMFunctionType(emitter->i64, types, COUNT_OF(types), false),
                                      emitter->body.function),
               given[COUNT_OF(types)];
  attribute_add(function, ON_FUNCTION, "disable_sanitizer_instrumentation");
  LLVMGetParams(function, given);
  LLVMBasicBlockRef sources[] = {LLVMGetEntryBasicBlock(function),
                                 LLVMAppendBasicBlockInContext(emitter->context, function, "")},
                    done = LLVMAppendBasicBlockInContext(emitter->context, function, "");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, sources[0]);
  LLVMValueRef has_strings = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, given[LEFT], ""),
                                          LLVMBuildIsNotNull(builder, given[RIGHT], ""), "");
  LLVMBuildCondBr(
      builder,
      LLVMBuildAnd(builder, has_strings, LLVMBuildIsNotNull(builder, given[LIMIT], ""), ""),
      sources[1], done);

  LLVMPositionBuilderAtEnd(builder, sources[1]);
  LLVMValueRef index = LLVMBuildPhi(builder, emitter->i64, ""),
               left = build_byte(builder, emitter->i8, given[LEFT], index),
               right = build_byte(builder, emitter->i8, given[RIGHT], index),
               counts[] = {number(emitter, 0),
                           LLVMBuildAdd(builder, index, number(emitter, 1), "")},
               agree =
                   LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildOr(builder, left, given[MASK], ""),
                                 LLVMBuildOr(builder, right, given[MASK], ""), ""),
               go_on = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, left, ""),
                                    LLVMBuildIsNotNull(builder, right, ""), ""),
               has_more = LLVMBuildICmp(builder, LLVMIntULT, counts[1], given[LIMIT], "");
  LLVMAddIncoming(index, counts, sources, COUNT_OF(sources));
  LLVMBuildCondBr(builder,
                  LLVMBuildAnd(builder, LLVMBuildAnd(builder, agree, go_on, ""), has_more, ""),
                  sources[1], done);

  LLVMPositionBuilderAtEnd(builder, done);
  LLVMValueRef count = LLVMBuildPhi(builder, emitter->i64, "");
  LLVMAddIncoming(count, counts, sources, COUNT_OF(sources));
  LLVMBuildRet(builder, count);
  LLVMDisposeBuilder(builder);
  mark_body(function);
  return function;
}

static LLVMValueRef build_measure(Emitter *emitter, LLVMValueRef left, LLVMValueRef right,
                                  LLVMValueRef limit, unsigned mask) {
  emitter->measure = emitter->measure ? emitter->measure : add_measure(emitter);
  LLVMValueRef arguments[] = {left, right, limit, LLVMConstInt(emitter->i8, mask, false)};
  return emit_function_call(emitter, emitter->measure, arguments, COUNT_OF(arguments));
}

static LLVMValueRef widen(const Emitter *emitter, LLVMValueRef integer) {
  return LLVMBuildIntCast2(emitter->builder, integer, emitter->i64, true, "");
}

static LLVMValueRef build_from_result(const Emitter *emitter, LLVMValueRef call, uint64_t added,
                                      LLVMValueRef limit) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef result = widen(emitter, call), none = number(emitter, 0),
               size = LLVMBuildAdd(builder, result, number(emitter, added), "");
  size = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, size, limit, ""), size, limit,
                         "");
  return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, result, none, ""), none, size,
                         "");
}

static LLVMValueRef build_search(Emitter *emitter, LLVMValueRef call, LLVMValueRef start,
                                 LLVMValueRef limit, bool has_limit) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef has_failed = LLVMBuildIsNull(builder, call, ""),
               distance = LLVMBuildSub(builder, marshal_to_bits(emitter, call, emitter->i64),
                                       marshal_to_bits(emitter, start, emitter->i64), ""),
               searched =
                   has_limit
                       ? limit
                       : build_measure(emitter, start, start,
                                       LLVMBuildSExt(builder, has_failed, emitter->i64, ""), 0);
  return LLVMBuildSelect(builder, has_failed, searched,
                         LLVMBuildAdd(builder, distance, number(emitter, 1), ""), "");
}

static LLVMValueRef build_limit(const Emitter *emitter, LLVMValueRef call, const AccessRule *rule) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef limit = rule->limit
                           ? widen(emitter, LLVMGetOperand(call, rule->limit - 1))
                           : number(emitter, rule->fixed_limit ? rule->fixed_limit : UINT64_MAX);
  if (!rule_has_least_result(rule) && rule->extent != EXTENT_NEW_STRING)
    return limit;
  LLVMValueRef has_happened = rule_has_least_result(rule)
                                  ? LLVMBuildICmp(builder, LLVMIntSGE, widen(emitter, call),
                                                  number(emitter, rule->least_result), "")
                                  : LLVMBuildIsNotNull(builder, call, "");
  return LLVMBuildSelect(builder, has_happened, limit, number(emitter, 0), "");
}

static LLVMValueRef build_units(Emitter *emitter, LLVMValueRef call, unsigned operand,
                                const AccessRule *rule) {
  enum { CASE_BIT = 'a' - 'A' };
  LLVMValueRef start = LLVMGetOperand(call, operand), limit = build_limit(emitter, call, rule);
  switch (rule->extent) {
  case EXTENT_STRING:
  case EXTENT_NEW_STRING:
    return build_measure(emitter, start, start, limit, 0);
  case EXTENT_COMPARED:
  case EXTENT_COMPARED_WITHOUT_CASE:
    return build_measure(emitter, start, LLVMGetOperand(call, !operand), limit,
                         rule->extent == EXTENT_COMPARED ? 0 : CASE_BIT);
  case EXTENT_RESULT:
  case EXTENT_RESULT_AND_ONE:
    return build_from_result(emitter, call, rule->extent == EXTENT_RESULT_AND_ONE, limit);
  case EXTENT_UP_TO_RESULT:
    return build_search(emitter, call, start, limit, rule->limit);
  default:
    return limit;
  }
}

LLVMValueRef extent_build(Emitter *emitter, LLVMValueRef call, unsigned operand, AccessRule rule) {
  LLVMValueRef units = build_units(emitter, call, operand, &rule);
  return rule.factor ? LLVMBuildMul(emitter->builder, units,
                                    widen(emitter, LLVMGetOperand(call, rule.factor - 1)), "")
                     : units;
}
