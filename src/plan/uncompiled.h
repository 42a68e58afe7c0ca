// A compiler makes no code for an inline, generic or private function that nothing calls. Only its
// own coverage map tells of those.
#ifndef PLAN_UNCOMPILED_H
#define PLAN_UNCOMPILED_H

#include "ir/llvm.h"

// Adds a function that stands for each unused one in `map`, which rustc or clang has compiled with
// its own coverage and no compression. False if the map has a form that is not known.
bool uncompiled_add_stand_ins(LLVMModuleRef module, LLVMModuleRef map);

#endif
