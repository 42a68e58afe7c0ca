// The hook runs once for each active lane. The loop over the lanes stands in a small function of
// its own, so that the program's blocks need not be split.
#include "hooks/families.h"

#include "emit/call.h"
#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// Operands are numbered from 1, or from the end when negative: before LLVM 22 an alignment stands
// among them. 0 means that there is none.
typedef struct {
  const char *prefix;
  // A load has no `stored`. The pointer is a base, or a vector with one for each lane.
  int stored, pointer, mask;
  // Lanes lie at base + index * scale.
  int indices, scale;
  // Only this many lanes take part.
  int length;
  // Active lanes lie next to each other.
  bool is_packed;
} Layout;

static const Layout layouts[] = {
    {"llvm.masked.load.", .pointer = 1, .mask = -2},
    {"llvm.masked.gather.", .pointer = 1, .mask = -2},
    {"llvm.masked.expandload.", .pointer = 1, .mask = 2, .is_packed = true},
    {"llvm.masked.store.", .stored = 1, .pointer = 2, .mask = -1},
    {"llvm.masked.scatter.", .stored = 1, .pointer = 2, .mask = -1},
    {"llvm.masked.compressstore.", .stored = 1, .pointer = 2, .mask = 3, .is_packed = true},
    {"llvm.vp.load.v", .pointer = 1, .mask = 2, .length = 3},
    {"llvm.vp.load.nxv", .pointer = 1, .mask = 2, .length = 3},
    {"llvm.vp.gather.", .pointer = 1, .mask = 2, .length = 3},
    {"llvm.vp.store.", .stored = 1, .pointer = 2, .mask = 3, .length = 4},
    {"llvm.vp.scatter.", .stored = 1, .pointer = 2, .mask = 3, .length = 4},
    {"llvm.x86.avx.maskload.", .pointer = 1, .mask = 2},
    {"llvm.x86.avx2.maskload.", .pointer = 1, .mask = 2},
    {"llvm.x86.avx.maskstore.", .stored = 3, .pointer = 1, .mask = 2},
    {"llvm.x86.avx2.maskstore.", .stored = 3, .pointer = 1, .mask = 2},
    {"llvm.x86.sse2.maskmov.dqu", .stored = 1, .pointer = 3, .mask = 2},
    {"llvm.x86.avx2.gather.", .pointer = 2, .mask = 4, .indices = 3, .scale = 5},
    {"llvm.x86.avx512.mask.gather", .pointer = 2, .mask = 4, .indices = 3, .scale = 5},
    {"llvm.x86.avx512.mask.scatter", .stored = 4, .pointer = 1, .mask = 2, .indices = 3,
     .scale = 5},
};

static const Layout *layout_of(LLVMValueRef call) {
  const char *name = called_intrinsic(call);
  FOR_EACH_IN_ARRAY (layout, layouts)
    if (*name && string_starts_with(name, layout->prefix))
      return layout;
  return NULL;
}

static bool is_masked_access(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && layout_of(instruction);
}

static unsigned position_of(LLVMValueRef call, int number) {
  return (unsigned)(number > 0 ? number - 1 : (int)LLVMGetNumArgOperands(call) + number);
}

static LLVMValueRef operand_of(LLVMValueRef call, int number) {
  return LLVMGetOperand(call, position_of(call, number));
}

static LLVMTypeRef data_type(LLVMValueRef call) {
  int stored = layout_of(call)->stored;
  return LLVMTypeOf(stored ? operand_of(call, stored) : call);
}

static Fact describe_masked_access(const Site *site, Role role) {
  LLVMValueRef call = site->subject;
  if (role == ROLE_IS_STORE)
    return fact_integer(layout_of(call)->stored != 0);
  if (role == ROLE_VALUE)
    return fact_built(LLVMGetElementType(data_type(call)), NULL);
  Fact pointer = fact_value(operand_of(call, layout_of(call)->pointer));
  if (type_is_vector(pointer.type))
    pointer.type = LLVMGetElementType(pointer.type);
  return pointer;
}

static const char *masked_access_obstacle(const Site *site) {
  const Target *target = &site->plan->target;
  LLVMTypeRef element = LLVMGetElementType(data_type(site->subject));
  return type_bits(target, element) % 8 ? "its lanes are not whole bytes" : NULL;
}

// The helper takes the intrinsic's operands, and then the base_pointer_info.
typedef struct {
  Emitter *emitter;
  const Layout *layout;
  LLVMValueRef call, helper;
} Lanes;

static LLVMValueRef parameter_of(const Lanes *lanes, int number) {
  return LLVMGetParam(lanes->helper, position_of(lanes->call, number));
}

static LLVMValueRef build_lane_count(const Lanes *lanes) {
  Emitter *emitter = lanes->emitter;
  if (lanes->layout->length)
    return marshal_to_bits(emitter, parameter_of(lanes, lanes->layout->length), emitter->i64);
  LLVMTypeRef data = data_type(lanes->call);
  unsigned count = LLVMGetVectorSize(data);
  if (lanes->layout->indices) {
    unsigned indices = LLVMGetVectorSize(LLVMTypeOf(parameter_of(lanes, lanes->layout->indices)));
    count = indices < count ? indices : count;
  }
  return emit_size(emitter, (TypeSize){count, type_is(data, LLVMScalableVectorTypeKind)});
}

// A lane is active when the top bit of its mask is set, which also covers an i1.
static LLVMValueRef build_is_active(const Lanes *lanes, LLVMValueRef lane) {
  Emitter *emitter = lanes->emitter;
  LLVMValueRef mask =
      LLVMBuildExtractElement(emitter->builder, parameter_of(lanes, lanes->layout->mask), lane, "");
  LLVMTypeRef bits =
      LLVMIntTypeInContext(emitter->context, type_bits(emitter->target, LLVMTypeOf(mask)));
  mask = LLVMBuildFreeze(emitter->builder, marshal_to_bits(emitter, mask, bits), "");
  return LLVMBuildICmp(emitter->builder, LLVMIntSLT, mask, LLVMConstNull(bits), "");
}

static LLVMValueRef build_address(const Lanes *lanes, LLVMValueRef lane, LLVMValueRef rank) {
  Emitter *emitter = lanes->emitter;
  LLVMBuilderRef builder = emitter->builder;
  const Layout *layout = lanes->layout;
  LLVMValueRef pointer = parameter_of(lanes, layout->pointer);
  if (type_is_vector(LLVMTypeOf(pointer)))
    return LLVMBuildExtractElement(builder, pointer, lane, "");
  LLVMValueRef index = layout->is_packed ? rank : lane;
  LLVMValueRef stride = emit_size(
      emitter, type_store_size(emitter->target, LLVMGetElementType(data_type(lanes->call))));
  if (layout->indices) {
    index = LLVMBuildExtractElement(builder, parameter_of(lanes, layout->indices), lane, "");
    index = LLVMBuildIntCast2(builder, index, emitter->i64, true, "");
    stride = marshal_to_bits(emitter, operand_of(lanes->call, layout->scale), emitter->i64);
  }
  LLVMValueRef offset = LLVMBuildMul(builder, index, stride, "");
  return LLVMBuildGEP2(builder, emitter->i8, pointer, &offset, 1, "");
}

static LLVMValueRef add_counter(const Lanes *lanes) {
  Emitter *emitter = lanes->emitter;
  LLVMValueRef counter = LLVMBuildPhi(emitter->builder, emitter->i64, "");
  LLVMValueRef zero = LLVMConstNull(emitter->i64);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(lanes->helper);
  LLVMAddIncoming(counter, &zero, &entry, 1);
  return counter;
}

static void build_loop(const Lanes *lanes, const Site *site) {
  Emitter *emitter = lanes->emitter;
  LLVMBuilderRef builder = emitter->builder;
  enum { HEAD, TEST, REPORT, NEXT, DONE, BLOCK_COUNT };
  LLVMBasicBlockRef blocks[BLOCK_COUNT];
  FOR_EACH_IN_ARRAY (block, blocks)
    *block = LLVMAppendBasicBlockInContext(emitter->context, lanes->helper, "");
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(lanes->helper));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef count = build_lane_count(lanes);
  LLVMBuildBr(builder, blocks[HEAD]);

  LLVMPositionBuilderAtEnd(builder, blocks[HEAD]);
  LLVMValueRef lane = add_counter(lanes), rank = add_counter(lanes);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, lane, count, ""), blocks[TEST],
                  blocks[DONE]);

  LLVMPositionBuilderAtEnd(builder, blocks[TEST]);
  LLVMValueRef is_active = build_is_active(lanes, lane);
  LLVMBuildCondBr(builder, is_active, blocks[REPORT], blocks[NEXT]);

  LLVMPositionBuilderAtEnd(builder, blocks[REPORT]);
  Override overrides[] = {{ROLE_POINTER, build_address(lanes, lane, rank)},
                          {ROLE_POINTER_BASE, LLVMGetLastParam(lanes->helper)}};
  emit_call(emitter, site, overrides, COUNT_OF(overrides));
  LLVMBuildBr(builder, blocks[NEXT]);

  LLVMPositionBuilderAtEnd(builder, blocks[NEXT]);
  LLVMValueRef next_lane = LLVMBuildAdd(builder, lane, LLVMConstInt(emitter->i64, 1, false), "");
  LLVMValueRef next_rank =
      LLVMBuildAdd(builder, rank, marshal_to_bits(emitter, is_active, emitter->i64), "");
  LLVMAddIncoming(lane, &next_lane, &blocks[NEXT], 1);
  LLVMAddIncoming(rank, &next_rank, &blocks[NEXT], 1);
  LLVMBuildBr(builder, blocks[HEAD]);

  LLVMPositionBuilderAtEnd(builder, blocks[DONE]);
  LLVMBuildRetVoid(builder);
}

static void emit_masked_access(Emitter *emitter, const Site *site) {
  enum { MOST_OPERANDS = 8 };
  LLVMValueRef call = site->subject, arguments[MOST_OPERANDS];
  LLVMTypeRef types[MOST_OPERANDS];
  unsigned count = LLVMGetNumArgOperands(call) + 1;
  Fact info = site_describe(site, ROLE_POINTER_BASE);
  for (unsigned i = 0; i < count; i++) {
    arguments[i] = i + 1 < count ? LLVMGetOperand(call, i) : marshal_value(emitter, site, &info);
    types[i] = LLVMTypeOf(arguments[i]);
  }
  LLVMValueRef helper = function_add_internal(emitter->module, types, count);
  global_rename(emitter->target, helper, "%slanes", emitter->prefix);
  attributes_copy_target(site->function, helper);
  attribute_add(helper, ON_FUNCTION, "alwaysinline");
  emit_function_call(emitter, helper, arguments, count);
  build_loop(&(Lanes){emitter, layout_of(call), call, helper}, site);
  mark_body(helper);
}

const Family masked_access_family = {.matches = is_masked_access,
                                     .describe = describe_masked_access,
                                     .obstacle = masked_access_obstacle,
                                     .emit = emit_masked_access};
