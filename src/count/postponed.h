// Finds a thread's counters only after the optimiser has run.
//
// Before that, each small function would look for them, and the code for it would be inlined over
// and over. So an early rewrite may write each add as one volatile store: of the amount, to the
// counter's offset, in an address space that stands for its KitModule. That hardly changes what
// gets inlined. The late rewrite then puts the real code in the place of those stores.
#ifndef COUNT_POSTPONED_H
#define COUNT_POSTPONED_H

#include "count/effects.h"

// Notes that the counters of this KitModule are yet to be found. Returns their address space.
unsigned postponed_add(LLVMValueRef anchor);
// The KitModules of that kind in the module. The caller finishes the list.
Values postponed_anchors(LLVMModuleRef module);
// Replaces the stores for the anchor at this position of the list. `effects` has only its
// promises. Returns the KitCache that the code uses, or null.
LLVMValueRef postponed_complete(const Values *anchors, size_t position, Effects *effects);

#endif
