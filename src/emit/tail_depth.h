// Counts the tail calls that a thread has open as ordinary calls, so that it can jump once they are
// many. Each module counts its own, which bounds a chain through several modules too.
#ifndef EMIT_TAIL_DEPTH_H
#define EMIT_TAIL_DEPTH_H

#include "emit/emitter.h"

// False in code that may have no thread-local storage even at the link, such as a kernel's.
bool tail_depth_is_available(const Emitter *emitter);
// Puts a test in front of the call, which is made only while few are open. The builder is left in
// the empty block that is taken otherwise. With `limits_streak`, that block is also taken once a
// few such calls have led straight to one another; this needs the thread-local storage that tools
// have.
void tail_depth_guard(Emitter *emitter, LLVMValueRef call, bool limits_streak);

#endif
