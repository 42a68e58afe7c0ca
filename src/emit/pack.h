// Value packs: the arguments of a function, or the parameters of a call, laid out in memory.
#ifndef EMIT_PACK_H
#define EMIT_PACK_H

#include "emit/emitter.h"

// Answers for ROLE_PACK and ROLE_COUNT.
Fact pack_describe(const Site *site, Role role);

#endif
