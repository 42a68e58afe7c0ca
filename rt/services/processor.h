// What unwinding and sampling need to know of each processor.
#ifndef RT_SERVICES_PROCESSOR_H
#define RT_SERVICES_PROCESSOR_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

// Each processor has:
//   DWARF_SP, DWARF_FP   the numbers of the stack and frame pointers in unwind tables
//   RECORD_TO_CALLER     from a frame pointer to the caller's stack pointer. The caller's frame
//                        pointer and the return address are the two words below that.
//   SIGNAL_TO_CONTEXT    from the stack pointer that a handler returns with, to the ucontext_t
//   SIGNAL_RETURN        the instructions that it returns to
//   SYSTEM_CALL          the instruction that enters the kernel
//   CONTEXT_PC and so on the registers in a ucontext_t. Those for a system call's result, arguments
//                        and number are the ones that still hold them when it has returned.
//   READ_REGISTERS       instructions that put the pc, sp and fp in three operands
#if defined(__x86_64__)
enum { DWARF_SP = 7, DWARF_FP = 6, RECORD_TO_CALLER = 16, SIGNAL_TO_CONTEXT = 0 };
#define SIGNAL_RETURN "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"
#define SYSTEM_CALL "\x0f\x05"
#define CONTEXT_RESULT gregs[REG_RAX]
#define CONTEXT_ARGUMENT_1 gregs[REG_RDI]
#define CONTEXT_ARGUMENT_2 gregs[REG_RSI]
#define CONTEXT_ARGUMENT_3 gregs[REG_RDX]
#define CONTEXT_ARGUMENT_4 gregs[REG_R10]
#define CONTEXT_PC gregs[REG_RIP]
#define CONTEXT_SP gregs[REG_RSP]
#define CONTEXT_FP gregs[REG_RBP]
#define READ_REGISTERS "lea 0(%%rip), %0\nmov %%rsp, %1\nmov %%rbp, %2"
#elif defined(__i386__)
enum { DWARF_SP = 4, DWARF_FP = 5, RECORD_TO_CALLER = 8, SIGNAL_TO_CONTEXT = 12 + 128 };
#define SIGNAL_RETURN "\xb8\xad\0\0\0\xcd\x80"
// A handler without SA_SIGINFO returns here, with its number and then an mcontext_t on the stack.
#define PLAIN_SIGNAL_RETURN "\x58\xb8\x77\0\0\0\xcd\x80"
#define SYSTEM_CALL "\xcd\x80"
#define CONTEXT_RESULT gregs[REG_EAX]
#define CONTEXT_ARGUMENT_1 gregs[REG_EBX]
#define CONTEXT_ARGUMENT_2 gregs[REG_ECX]
#define CONTEXT_ARGUMENT_3 gregs[REG_EDX]
#define CONTEXT_ARGUMENT_4 gregs[REG_ESI]
#define CONTEXT_PC gregs[REG_EIP]
#define CONTEXT_SP gregs[REG_ESP]
#define CONTEXT_FP gregs[REG_EBP]
#define READ_REGISTERS "call 1f\n1: pop %0\nmov %%esp, %1\nmov %%ebp, %2"
#elif defined(__aarch64__)
enum { DWARF_SP = 31, DWARF_FP = 29, RECORD_TO_CALLER = 16, SIGNAL_TO_CONTEXT = 128 };
#define SIGNAL_RETURN "\x68\x11\x80\xd2\x01\0\0\xd4"
#define SYSTEM_CALL "\x01\0\0\xd4"
#define CONTEXT_RESULT regs[0]
#define CONTEXT_ARGUMENT_3 regs[2]
#define CONTEXT_ARGUMENT_4 regs[3]
#define CONTEXT_CALL_NUMBER regs[8]
#define CONTEXT_PC pc
#define CONTEXT_SP sp
#define CONTEXT_FP regs[29]
#define CONTEXT_LINK regs[30]
#define READ_REGISTERS "adr %0, .\nmov %1, sp\nmov %2, x29"
#elif defined(__riscv)
enum { DWARF_SP = 2, DWARF_FP = 8, RECORD_TO_CALLER = 0, SIGNAL_TO_CONTEXT = 128 };
#define SIGNAL_RETURN "\x93\x08\xb0\x08\x73\0\0\0"
#define SYSTEM_CALL "\x73\0\0\0"
#define CONTEXT_RESULT __gregs[REG_A0]
#define CONTEXT_ARGUMENT_3 __gregs[REG_A0 + 2]
#define CONTEXT_ARGUMENT_4 __gregs[REG_A0 + 3]
#define CONTEXT_CALL_NUMBER __gregs[REG_A0 + 7]
#define CONTEXT_PC __gregs[REG_PC]
#define CONTEXT_SP __gregs[REG_SP]
#define CONTEXT_FP __gregs[REG_S0]
#define CONTEXT_LINK __gregs[REG_RA]
#define READ_REGISTERS "auipc %0, 0\nmv %1, sp\nmv %2, s0"
#else
#error "the runtime cannot unwind the stack on this processor"
#endif

typedef struct {
  uintptr_t pc, sp, fp;
  // Where a call leaves its return address, if not on the stack; or 0.
  uintptr_t link;
  bool lacks_fp;
} Registers;

static inline Registers registers_in(const mcontext_t *context) {
  Registers registers = {(uintptr_t)context->CONTEXT_PC, (uintptr_t)context->CONTEXT_SP,
                         .fp = (uintptr_t)context->CONTEXT_FP};
#ifdef CONTEXT_LINK
  registers.link = (uintptr_t)context->CONTEXT_LINK;
#endif
  return registers;
}

// They hold until the calling function returns, and that must itself make a call.
__attribute__((always_inline)) static inline Registers registers_here(void) {
  Registers registers = {0};
  // Asking for it keeps the frame pointer from being one of the operands.
  __asm__ volatile(READ_REGISTERS
                   : "=&r"(registers.pc), "=&r"(registers.sp), "=&r"(registers.fp)
                   : "r"(__builtin_frame_address(0))
                   : "memory");
  return registers;
}

// It is the same throughout one call of a function, and in all that is inlined there. It goes into
// the program, and so has no inline assembly, which flang cannot compile.
#if defined(__x86_64__) || defined(__i386__)
// This one needs no frame pointer.
void *address_of_return_address(void) __asm__("llvm.addressofreturnaddress.p0");
#define STACK_FRAME_HERE() ((uintptr_t)address_of_return_address())
#else
#define STACK_FRAME_HERE() ((uintptr_t)__builtin_frame_address(0))
#endif

// Without the signature that pointer authentication puts in its top bits.
static inline uintptr_t plain_return_address(uintptr_t address) {
#if defined(__aarch64__)
  return address & UINTPTR_MAX >> 16;
#else
  return address;
#endif
}

enum { LONGEST_DIRECT_CALL = 8 };

// `before` holds the bytes up to a return address. 0 unless they are known to be a direct call.
static inline uintptr_t target_of_call(const unsigned char before[LONGEST_DIRECT_CALL],
                                       uintptr_t return_address) {
  int32_t last;
  __builtin_memcpy(&last, before + LONGEST_DIRECT_CALL - sizeof last, sizeof last);
#if defined(__x86_64__) || defined(__i386__)
  enum { CALL = 0xe8 };
  return before[LONGEST_DIRECT_CALL - sizeof last - 1] == CALL ? return_address + (uintptr_t)last
                                                               : 0;
#elif defined(__aarch64__)
  enum { BL = 0x25 };
  return (uint32_t)last >> 26 == BL
             ? return_address - 4 + (uintptr_t)((int32_t)((uint32_t)last << 6) >> 4)
             : 0;
#else
  (void)return_address;
  return 0;
#endif
}

#endif
