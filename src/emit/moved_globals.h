// Replacing the address of a global. Its holder is a variable with the address to use. Every
// module that uses the global defines the holder, starting at the original address, and the linker
// keeps one; so nothing depends on which other modules are instrumented.
#ifndef EMIT_MOVED_GLOBALS_H
#define EMIT_MOVED_GLOBALS_H

#include "emit/emitter.h"

// Why the variable keeps its address, or null.
const char *moved_global_obstacle(const Target *target, LLVMValueRef variable);
LLVMValueRef moved_global_holder(Emitter *emitter, LLVMValueRef variable);
// Computes a constant again at the insertion point, from the holders of the globals in it.
LLVMValueRef moved_globals_rebuild(Emitter *emitter, LLVMValueRef constant);
// Makes one of the program's instructions go through the holders.
void moved_globals_redirect(Emitter *emitter, LLVMValueRef instruction);

#endif
