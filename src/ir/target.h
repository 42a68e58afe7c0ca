// What a module's triple and data layout mean for the code that we add.
#ifndef IR_TARGET_H
#define IR_TARGET_H

#include "ir/llvm.h"

// amdgcn and nvptx number these alike.
enum { GPU_GLOBAL_SPACE = 1, GPU_WORKGROUP_SPACE = 3, GPU_PRIVATE_SPACE = 5 };

// The processors that the kit runs on.
typedef enum {
  PROCESSOR_OTHER,
  PROCESSOR_X86_64,
  PROCESSOR_I386,
  PROCESSOR_AARCH64,
  PROCESSOR_RISCV64
} Processor;

typedef struct {
  // The module's own, or this machine's if the module has none.
  const char *triple;
  LLVMTargetDataRef layout;
  Processor processor;
  bool is_gpu, is_amdgpu, is_nvptx, is_linux, is_elf, has_comdats;
  // The C ABI wants these parameters sign-extended by the caller.
  bool extends_i8, extends_i32, extends_i64;
  unsigned stack_space;
  // A bit for each low address space whose pointers cannot be turned into ordinary ones.
  uint64_t foreign_spaces;
} Target;

Target target_of(LLVMModuleRef module);
// OpenMP can offload to a CPU. Code for that is then treated as a GPU's, which `is_gpu` says.
void target_mark_as_device(LLVMModuleRef module);

static inline bool target_is_cpu_device(const Target *target) {
  return target->is_gpu && !target->is_amdgpu && !target->is_nvptx;
}

static inline bool target_is_x86(const Target *target) {
  return target->processor == PROCESSOR_X86_64 || target->processor == PROCESSOR_I386;
}

// Whether a pointer survives conversion to address space 0, or to an integer, and back.
bool target_is_ordinary_space(const Target *target, unsigned space);
// Whether a variable there exists once for each work-group.
bool target_is_workgroup_space(const Target *target, unsigned space);
// Whether every CPU of the architecture has a feature, given as in "+sse2".
bool target_always_has_feature(const Target *target, const char *feature);

// Whether code for one triple can be linked into a module for the other.
bool triples_are_compatible(const char *left, const char *right);

// That of the core's KEEPS_REGISTERS, with which a call is small and spoils nothing.
static inline LLVMCallConv target_cold_convention(const Target *target) {
  return target->processor == PROCESSOR_X86_64 || target->processor == PROCESSOR_AARCH64
             ? LLVMPreserveMostCallConv
             : LLVMCCallConv;
}

#endif
