#include "core/anchor.h"

// It has a file to itself, so that the compiler never takes these zeros for its value.
__attribute__((section(".rodata.anchor"))) const KitAnchor core_anchor = {0};
