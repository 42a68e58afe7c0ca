// For x86 the assembler may expect either AT&T's syntax or Intel's. So what differs between them is
// in bytes, or is left to the compiler.
#include "emit/ifunc_stubs.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static LLVMValueRef add_procedure(Emitter *emitter, LLVMValueRef ifunc, const char *name) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), NULL, 0, false);
  LLVMValueRef function = emit_helper(emitter, name, type, ifunc_resolver(ifunc));
  attribute_add(function, ON_FUNCTION, "noinline");
  return function;
}

static LLVMBuilderRef builder_at_start(const Emitter *emitter, LLVMValueRef function) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(function));
  return builder;
}

// The code is all that the function consists of. Its operands are one or two symbols.
static LLVMValueRef define_in_assembly(const Emitter *emitter, LLVMValueRef function,
                                       const char *code, LLVMValueRef first, LLVMValueRef second) {
  const char *symbol = target_is_x86(emitter->target) ? "^Ws" : "S";
  char *constraints = second ? string_format("%s,%s", symbol, symbol) : string_copy(symbol);
  LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(emitter->context),
                       (LLVMTypeRef[]){emitter->pointer, emitter->pointer}, second ? 2 : 1, false);
  LLVMBuilderRef builder = builder_at_start(emitter, function);
  build_assembly(builder, type, code, constraints, true, (LLVMValueRef[]){first, second});
  LLVMBuildUnreachable(builder);
  LLVMDisposeBuilder(builder);
  free(constraints);
  attribute_add(function, ON_FUNCTION, "naked");
  mark_body(function);
  return function;
}

LLVMValueRef ifunc_add_stub(Emitter *emitter, LLVMValueRef ifunc, LLVMValueRef destination) {
  static const char i386_jump[] = "push %eax; push %eax; call 1f; 1: pop %eax; "
                                  ".byte 0x8b, 0x80; .long ${0:c} - 1b; " // mov $0-1b(%eax), %eax
                                  ".byte 0x89, 0x44, 0x24, 0x04; "        // mov %eax, 4(%esp)
                                  "pop %eax; ret";
  static const char *const jumps[] = {
      [PROCESSOR_OTHER] = "",
      [PROCESSOR_X86_64] = ".byte 0xff, 0x25; .long ${0:c} - . - 4", // jmp *$0(%rip)
      [PROCESSOR_I386] = i386_jump,
      [PROCESSOR_AARCH64] = "adrp x16, $0; ldr x16, [x16, :lo12:$0]; br x16",
      [PROCESSOR_RISCV64] = "ld t3, $0; jr t3",
  };
  return define_in_assembly(emitter, add_procedure(emitter, ifunc, "ifunc_stub"),
                            jumps[emitter->target->processor], destination, NULL);
}

static LLVMValueRef build_has_xsave(const Emitter *emitter, LLVMBuilderRef builder) {
  enum { LEAF_OF_FEATURES = 1, OSXSAVE = 1 << 27 };
  LLVMTypeRef i32 = emitter->i32;
  LLVMValueRef features =
      build_assembly(builder, LLVMFunctionType(i32, (LLVMTypeRef[]){i32}, 1, false), "cpuid",
                     "={cx},{ax},~{ax},~{bx},~{dx}", true,
                     (LLVMValueRef[]){LLVMConstInt(i32, LEAF_OF_FEATURES, false)});
  return LLVMBuildIsNotNull(
      builder, LLVMBuildAnd(builder, features, LLVMConstInt(i32, OSXSAVE, false), ""), "");
}

static void build_between(LLVMBuilderRef builder, const char *save, LLVMValueRef resolve,
                          const char *restore, LLVMValueRef *arguments, unsigned count) {
  build_intrinsic(builder, save, NULL, arguments, count);
  attribute_add(LLVMBuildCall2(builder, LLVMGlobalGetValueType(resolve), resolve, NULL, 0, ""),
                ON_FUNCTION, "noinline");
  build_intrinsic(builder, restore, NULL, arguments, count);
  LLVMBuildRetVoid(builder);
}

// Returns a function that calls `resolve` and changes no register. The compiler keeps the general
// ones, and is told of no others, so that it cannot touch them.
static LLVMValueRef add_x86_saver(Emitter *emitter, LLVMValueRef ifunc, LLVMValueRef resolve) {
  // The state of the x87, SSE, AVX and AVX-512, and room for it.
  enum { COMPONENTS = 0xe7, AREA_SIZE = 4096, AREA_ALIGNMENT = 64 };
  LLVMValueRef saver = add_procedure(emitter, ifunc, "keep_registers");
  LLVMAddTargetDependentFunctionAttr(saver, "no_caller_saved_registers", "");
  // With a CPU, function_with_fewest_features would pick it.
  attribute_remove_string(saver, "target-cpu");
  LLVMAddTargetDependentFunctionAttr(saver, "target-features", "+xsave,+fxsr,-sse");
  LLVMBuilderRef builder = builder_at_start(emitter, saver);
  LLVMValueRef area = LLVMBuildAlloca(builder, LLVMArrayType2(emitter->i8, AREA_SIZE), "");
  LLVMSetAlignment(area, AREA_ALIGNMENT);
  // xsave fills in only a part of the area's header, and xrstor wants zeros in the rest.
  enum { HEADER_OFFSET = 512, HEADER_WORDS = 8 };
  LLVMValueRef offset = LLVMConstInt(emitter->i32, HEADER_OFFSET, false);
  LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(LLVMArrayType2(emitter->i64, HEADER_WORDS)),
                                 LLVMBuildGEP2(builder, emitter->i8, area, &offset, 1, "")),
                  true);
  LLVMValueRef arguments[] = {area, LLVMConstNull(emitter->i32),
                              LLVMConstInt(emitter->i32, COMPONENTS, false)};
  LLVMBasicBlockRef lacks_xsave = build_if(builder, build_has_xsave(emitter, builder));
  build_between(builder, "llvm.x86.xsave", resolve, "llvm.x86.xrstor", arguments, 3);
  LLVMPositionBuilderAtEnd(builder, lacks_xsave);
  build_between(builder, "llvm.x86.fxsave", resolve, "llvm.x86.fxrstor", arguments, 1);
  LLVMDisposeBuilder(builder);
  mark_body(saver);
  return saver;
}

// The instructions that put a kind of register on the stack, and those that take it back.
typedef struct {
  const char *save, *restore;
} Spill;

#define UP_TO_7 "0,1,2,3,4,5,6,7"
#define UP_TO_15 UP_TO_7 ",8,9,10,11,12,13,14,15"
#define UP_TO_31 UP_TO_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

typedef struct {
  // The first also tells unwinders to stop, since they know nothing of the spills.
  Spill general, floating, scalable;
  // The target features that promise the last two kinds. With none, every processor has them.
  const char *floating_feature, *scalable_feature;
  const char *call, *jump;
} RegisterFile;

static const RegisterFile aarch64_registers = {
    .general = {".cfi_undefined x30; sub sp, sp, 144; str x30, [sp, 128]\n"
                ".irp n," UP_TO_15 "; str x\\n, [sp, 8 * \\n]; .endr\n",
                ".irp n," UP_TO_15 "; ldr x\\n, [sp, 8 * \\n]; .endr\n"
                "ldr x30, [sp, 128]; add sp, sp, 144\n"},
    .floating = {".arch_extension fp; sub sp, sp, 512\n"
                 ".irp n," UP_TO_31 "; str q\\n, [sp, 16 * \\n]; .endr\n",
                 ".irp n," UP_TO_31 "; ldr q\\n, [sp, 16 * \\n]; .endr\n"
                 "add sp, sp, 512\n"},
    .scalable = {".arch_extension sve; addvl sp, sp, -32\n"
                 ".irp n," UP_TO_31 "; str z\\n, [sp, \\n, mul vl]; .endr\n"
                 "addvl sp, sp, -2\n"
                 ".irp n," UP_TO_15 "; str p\\n, [sp, \\n, mul vl]; .endr\n",
                 ".irp n," UP_TO_15 "; ldr p\\n, [sp, \\n, mul vl]; .endr\n"
                 "addvl sp, sp, 2\n"
                 ".irp n," UP_TO_31 "; ldr z\\n, [sp, \\n, mul vl]; .endr\n"
                 "addvl sp, sp, 16; addvl sp, sp, 16\n"},
    .scalable_feature = "+sve",
    .call = "bl $0\n",
    .jump = "b $1"};

static const RegisterFile riscv64_registers = {
    .general = {".cfi_undefined ra; addi sp, sp, -80; sd ra, 64(sp); sd t2, 72(sp)\n"
                ".irp n," UP_TO_7 "; sd a\\n, 8 * \\n(sp); .endr\n",
                ".irp n," UP_TO_7 "; ld a\\n, 8 * \\n(sp); .endr\n"
                "ld ra, 64(sp); ld t2, 72(sp); addi sp, sp, 80\n"},
    .floating = {"addi sp, sp, -256\n"
                 ".irp n," UP_TO_31 "; fsd f\\n, 8 * \\n(sp); .endr\n",
                 ".irp n," UP_TO_31 "; fld f\\n, 8 * \\n(sp); .endr\n"
                 "addi sp, sp, 256\n"},
    .scalable = {".option push; .option arch, +zve32x; csrr t3, vlenb; slli t3, t3, 3\n"
                 ".irp n,0,8,16,24; sub sp, sp, t3; vs8r.v v\\n, (sp); .endr\n",
                 "csrr t3, vlenb; slli t3, t3, 3\n"
                 ".irp n,24,16,8,0; vl8r.v v\\n, (sp); add sp, sp, t3; .endr\n"
                 ".option pop\n"},
    .floating_feature = "+d",
    .scalable_feature = "+zve32x",
    .call = "call $0\n",
    .jump = "tail $1"};

static bool has_feature(LLVMValueRef function, const char *feature) {
  const char *listed = attribute_string(function, "target-features");
  Strings features = strings_split(listed ? listed : "", ",");
  bool is_listed = !feature || strings_contain(&features, feature);
  strings_finish(&features);
  return is_listed;
}

// A resolver that picks between such functions need not itself be compiled for them.
static bool passes_scalable_vectors(LLVMValueRef ifunc) {
  char *spelling = LLVMPrintTypeToString(LLVMGlobalGetValueType(ifunc));
  bool has_some = strstr(spelling, "<vscale x ") || strstr(spelling, "\"aarch64.svcount\"");
  LLVMDisposeMessage(spelling);
  return has_some;
}

LLVMValueRef ifunc_add_first_call(Emitter *emitter, LLVMValueRef ifunc, LLVMValueRef resolve,
                                  LLVMValueRef stub) {
  LLVMValueRef function = add_procedure(emitter, ifunc, "resolve_and_jump");
  if (target_is_x86(emitter->target))
    return define_in_assembly(emitter, function, "call ${0:c}; jmp ${1:c}",
                              add_x86_saver(emitter, ifunc, resolve), stub);
  const RegisterFile *file =
      emitter->target->processor == PROCESSOR_AARCH64 ? &aarch64_registers : &riscv64_registers;
  bool has_scalable =
      has_feature(function, file->scalable_feature) || passes_scalable_vectors(ifunc);
  Spill none = {"", ""}, general = file->general, scalable = has_scalable ? file->scalable : none,
        floating = has_feature(function, file->floating_feature) ? file->floating : none;
  // On AArch64, to restore a floating-point register clears the rest of its scalable one.
  char *code =
      string_format("%s%s%s%s%s%s%s%s", general.save, scalable.save, floating.save, file->call,
                    floating.restore, scalable.restore, general.restore, file->jump);
  // The code's directive needs a table to go into.
  enum { ASYNCHRONOUS = 2 };
  attributes_attach(
      function, ON_FUNCTION,
      LLVMCreateEnumAttribute(emitter->context, attribute_kind("uwtable"), ASYNCHRONOUS));
  define_in_assembly(emitter, function, code, resolve, stub);
  free(code);
  return function;
}
