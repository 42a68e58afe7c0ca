#include "hooks/families.h"

const Family *const hook_families[HOOK_COUNT] = {
    [HOOK_MODULE] = &module_family,
    [HOOK_GLOBAL] = &global_family,
    [HOOK_FUNCTION] = &function_family,
    [HOOK_BASIC_BLOCK] = &basic_block_family,
    [HOOK_ALLOCA] = &alloca_family,
    [HOOK_UNREACHABLE] = &unreachable_family,
    [HOOK_LOAD] = &load_family,
    [HOOK_STORE] = &store_family,
    [HOOK_CAST] = &cast_family,
    [HOOK_NUMERIC] = &numeric_family,
    [HOOK_COMPARE] = &compare_family,
    [HOOK_ATOMICRMW] = &atomicrmw_family,
    [HOOK_CMPXCHG] = &cmpxchg_family,
    [HOOK_MEMORY_BLOCK] = &memory_block_family,
    [HOOK_MASKED_ACCESS] = &masked_access_family,
    [HOOK_CALL] = &call_family,
    [HOOK_BRANCH] = &branch_family,
    [HOOK_BASE_POINTER_INFO] = &base_pointer_family,
    [HOOK_EDGE] = &edge_family,
};
