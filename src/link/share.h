// Makes a runtime fit to be linked into many modules of one program: the linker then keeps one copy
// of each variable and function, and each constructor and destructor runs once.
#ifndef LINK_SHARE_H
#define LINK_SHARE_H

#include "ir/target.h"

// What was static is renamed to start with this and a fingerprint of the runtime.
#define SHARED_PREFIX "__instrumentor_rt."

void share_runtime(LLVMModuleRef runtime, const Target *target, uint64_t fingerprint);

#endif
