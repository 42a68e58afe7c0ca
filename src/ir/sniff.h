// Tells what a file holds from its first bytes, before LLVM is trusted with it.
#ifndef IR_SNIFF_H
#define IR_SNIFF_H

#include "support/text.h"

bool sniff_is_bitcode(const Text *contents);
// The major version of the LLVM that wrote the bitcode, or 0 if it does not say.
unsigned sniff_producer_version(const Text *contents);
// "an ELF object" and the like for what is known not to be IR, else null.
const char *sniff_foreign_kind(const char *name, const Text *contents);

#endif
