// The catalog of hooks and their arguments. The config reader, filters, the rewriter, stubs, the
// schema and the manual are all derived from it.
#ifndef CATALOG_HOOKS_H
#define CATALOG_HOOKS_H

#include "catalog/numbers.h"

#include <stdint.h>

// Of the constructor and destructor that call the module and global hooks.
enum { MODULE_HOOK_PRIORITY = 1000 };
// The last before the program's own constructors. A runtime's come before it.
enum { DEFERRED_RESOLVER_PRIORITY = 100 };

typedef enum { PHASE_PRE, PHASE_POST, PHASE_COUNT } Phase;
// Sets of phases.
enum { PRE = 1 << PHASE_PRE, POST = 1 << PHASE_POST, BOTH = PRE | POST };

// Only the base tier is on by default, so the default hooks never change.
typedef enum { TIER_BASE, TIER_LLVM, TIER_OURS } Tier;

// Runtimes see these numbers in a site's `hook`: append only.
typedef enum {
  HOOK_MODULE,
  HOOK_GLOBAL,
  HOOK_FUNCTION,
  HOOK_BASIC_BLOCK,
  HOOK_ALLOCA,
  HOOK_UNREACHABLE,
  HOOK_LOAD,
  HOOK_STORE,
  HOOK_CAST,
  HOOK_NUMERIC,
  HOOK_COMPARE,
  HOOK_ATOMICRMW,
  HOOK_CMPXCHG,
  HOOK_MEMORY_BLOCK,
  HOOK_MASKED_ACCESS,
  HOOK_CALL,
  HOOK_BRANCH,
  HOOK_BASE_POINTER_INFO,
  HOOK_EDGE,
  HOOK_LOOP,
  HOOK_ITERATION,
  HOOK_LIFETIME_START,
  HOOK_LIFETIME_END,
  HOOK_FENCE,
  HOOK_GEP,
  HOOK_SELECT,
  HOOK_ACCESS,
  HOOK_COUNT
} HookId;

// What an argument tells. Arguments of different hooks that play the same part share a role, and
// so share the code that computes it.
typedef enum {
  // Of the event.
  ROLE_ID,
  ROLE_SITE,
  ROLE_SITE_FILE,
  ROLE_SITE_FUNCTION,
  ROLE_SITE_LINE,
  ROLE_SITE_OBJECT,
  ROLE_SITE_CONTAINER,
  ROLE_SITE_INLINED_AT,
  ROLE_SITE_HASH,
  ROLE_SITE_VARIABLE,
  ROLE_SITE_FIELD,
  ROLE_SITE_TYPE_NAME,
  ROLE_SITE_IS_SIGNED,
  ROLE_MEMO,
  // Of the value that the event is about.
  ROLE_VALUE,
  ROLE_VALUE_SIZE,
  ROLE_VALUE_TYPE,
  ROLE_VALUE_SUB_TYPE,
  // Of an operation's operands.
  ROLE_LEFT,
  ROLE_RIGHT,
  ROLE_OPERAND_SIZE,
  ROLE_OPERAND_TYPE,
  ROLE_OPERAND_SUB_TYPE,
  // Of the memory that is accessed, and of the memory that a copy reads.
  ROLE_POINTER,
  ROLE_POINTER_SPACE,
  ROLE_POINTER_BASE,
  ROLE_SOURCE,
  ROLE_SOURCE_SPACE,
  ROLE_SOURCE_BASE,
  // Each family of hooks answers for the rest.
  ROLE_ADDRESS,
  ROLE_ALIGNMENT,
  ROLE_CASE_COUNT,
  ROLE_CASES,
  ROLE_CATEGORY,
  ROLE_CONDITION,
  ROLE_COUNT,
  ROLE_DEPTH,
  ROLE_FLAGS,
  ROLE_INDEX,
  ROLE_IS_ATOMIC,
  ROLE_IS_CONSTANT,
  ROLE_IS_DEFINITION,
  ROLE_IS_INTRINSIC,
  ROLE_IS_MAIN,
  ROLE_IS_STORE,
  ROLE_IS_UPDATE,
  ROLE_IS_VOLATILE,
  ROLE_KERNEL_NAME,
  ROLE_KIND,
  ROLE_NAME,
  ROLE_OFFSET,
  ROLE_OPCODE,
  ROLE_ORDERING,
  ROLE_PACK,
  ROLE_PREDICATE,
  ROLE_SITES,
  ROLE_SIZE,
  ROLE_SUCCEEDED,
  ROLE_SYNC_SCOPE,
  ROLE_TRIPLE,
  // Added to a role, this gives the role of its tag.
  ROLE_TAG_OF = 128,
} Role;

typedef enum {
  ABI_VOID,
  ABI_I8,
  ABI_I32,
  ABI_I64,
  ABI_POINTER,
  ABI_STRING,
  ABI_PACK,
  ABI_SITE,
  ABI_SITES,
  ABI_VALUE_SLOT,
  ABI_POINTER_SLOT,
  ABI_NUMBERS,
  ABI_TAG_SLOT,
  ABI_MEMO_SLOT,
} AbiType;

typedef struct {
  const char *name;
  AbiType type;
  Role role;
  const char *description;
  // The names that its values have in filters.
  const NumberList *numbers;
  Tier tier;
  uint8_t replaceable_in;
  // The default config leaves its replacement off, as the tier OURS does an argument.
  bool is_replaced_on_request;
  bool post_only;
  // Wide values go through a slot, to the hook's _ind twin.
  bool may_be_indirect;
} Argument;

typedef struct {
  const char *name;
  // The config section of each phase; null where the hook does not exist.
  const char *sections[PHASE_COUNT];
  Tier tier;
  const char *description;
  // The arguments, in the order of the C parameters.
  const Argument *items;
  size_t count;
  // The hook returns a pointer for the rewriter to pass on, and replaces nothing.
  bool returns_info;
} Hook;

// A set of one hook's arguments, a bit for each index.
typedef uint32_t ArgumentSet;
enum { MOST_ARGUMENTS = 32 };

extern const Hook hooks[HOOK_COUNT];
// Null-terminated, in the order that configs are written.
extern const char *const section_names[];

// The facts that filters can test besides a hook's arguments. Terminated by a null name.
extern const Argument site_facts[];

const char *phase_name(Phase phase);
// Whether `section` holds the hook, and for which phase.
bool hook_in_section(const Hook *hook, const char *section, Phase *phase);
// Null if the hook has no such argument in that phase.
const Argument *hook_find_argument(const Hook *hook, Phase phase, const char *name);
// The argument with that role as a set, which is empty if there is none.
ArgumentSet hook_role_set(const Hook *hook, Role role);

static inline ArgumentSet argument_bit(const Hook *hook, const Argument *argument) {
  return (ArgumentSet)1 << (argument - hook->items);
}

static inline bool argument_exists_in(const Argument *argument, Phase phase) {
  return !argument->post_only || phase == PHASE_POST;
}

static inline bool argument_is_replaceable_in(const Argument *argument, Phase phase) {
  return argument->replaceable_in & 1 << phase;
}

#endif
