// Tags: 64 bits that follow each value of a function, for one run.
//
// They are laid out before any hook is, on the function as it was. A tag that a hook may set is a
// placeholder after its instruction, so everything else can use it beforehand.
#ifndef EMIT_TAGS_H
#define EMIT_TAGS_H

#include "emit/emitter.h"

// These bracket the emission of all hooks into the current function. `originals` are its
// instructions.
void tags_begin(Emitter *emitter, const Run *run, const Values *originals);
void tags_end(Emitter *emitter, const Run *run, const Values *originals);

// The tag of the operand or argument that has this role, as an i64. For ROLE_PACK, an array of
// them.
LLVMValueRef tags_of_role(Emitter *emitter, const Site *site, Role role);
// What the subject's tag is so far, and is to be. The second is for after its post hook.
LLVMValueRef tags_of_result(Emitter *emitter, const Site *site);
void tags_set_result(Emitter *emitter, const Site *site, LLVMValueRef tag);

#endif
