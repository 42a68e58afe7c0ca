#ifndef HOOKS_FAMILIES_H
#define HOOKS_FAMILIES_H

#include "plan/facts.h"

extern const Family module_family, global_family, function_family, basic_block_family,
    alloca_family, unreachable_family, load_family, store_family, cast_family, numeric_family,
    compare_family, atomicrmw_family, cmpxchg_family, memory_block_family, masked_access_family,
    call_family, branch_family, base_pointer_family, edge_family, loop_family, iteration_family,
    lifetime_start_family, lifetime_end_family, fence_family, gep_family, select_family,
    access_family;

extern const Family *const hook_families[HOOK_COUNT];

#endif
