// What a tool that reads the stack needs of the code.
#ifndef LINK_UNWINDABLE_H
#define LINK_UNWINDABLE_H

#include "ir/llvm.h"

// Gives every function unwind tables, whatever the program's flags were. They change no
// instruction.
void unwindable_add_tables(LLVMModuleRef module);
// Puts the tool's functions in KIT_CODE_SECTION, and keeps the frames of their callers on the
// stack.
void unwindable_gather_tool(LLVMModuleRef runtime);
// The linker's symbol for one end of that section: "start" or "stop".
LLVMValueRef unwindable_bound(LLVMModuleRef runtime, const char *end);

#endif
