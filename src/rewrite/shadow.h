// Replacing the address of a global. Its shadow is a variable that holds the address to use. Every
// module that uses the global defines the shadow, starting at the original address, and the linker
// keeps one; so nothing depends on which other modules are instrumented.
#ifndef REWRITE_SHADOW_H
#define REWRITE_SHADOW_H

#include "rewrite/emitter.h"

// Why the variable keeps its address, or null.
const char *shadow_obstacle(const Target *target, LLVMValueRef variable);
LLVMValueRef shadow_of(Emitter *emitter, LLVMValueRef variable);
// Computes a constant again at the insertion point, from the shadows of the globals in it.
LLVMValueRef shadow_rebuild(Emitter *emitter, LLVMValueRef constant);
// Makes one of the program's instructions go through the shadows.
void shadow_redirect(Emitter *emitter, LLVMValueRef instruction);

#endif
