#include "catalog/hooks.h"

#include "support/text.h"

// Rows leave out the columns that do not apply to them.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
#define ARGUMENTS(array) .items = (array), .count = COUNT_OF(array)
#define INDIRECT .may_be_indirect = true
#define POST_ONLY .post_only = true
#define RESULT POST_ONLY, INDIRECT, .replaceable_in = POST
#define LLVM .tier = TIER_LLVM
#define OURS .tier = TIER_OURS

#define ID {"id", ABI_I32, ROLE_ID, "The event's number in its module: positive in pre hooks, negative in post hooks."}
#define SITE_AND_ID {"site", ABI_SITE, ROLE_SITE, "The event's place in the source, and its storage.", OURS}, ID

#define POINTER(...) \
  {"pointer", ABI_POINTER, ROLE_POINTER, "The address that is accessed.", __VA_ARGS__}, \
  {"pointer_as", ABI_I32, ROLE_POINTER_SPACE, "The address space of the pointer."}, \
  {"base_pointer_info", ABI_POINTER, ROLE_POINTER_BASE, "What the base_pointer_info hook returned for the object behind the pointer."}
#define ACCESS_SIZE {"value_size", ABI_I64, ROLE_VALUE_SIZE, "The number of bytes accessed."}
#define ACCESS_LAYOUT ACCESS_SIZE, \
  {"alignment", ABI_I64, ROLE_ALIGNMENT, "The alignment that the access relies on, in bytes."}, \
  {"value_type_id", ABI_I32, ROLE_VALUE_TYPE, "The type of the value.", &type_ids}
#define VALUE_SUB_TYPE(...) {"value_sub_type_id", ABI_I32, ROLE_VALUE_SUB_TYPE, "The element type of an array or vector value, else -1.", &type_ids, __VA_ARGS__}
#define ATOMICITY \
  {"atomicity_ordering", ABI_I32, ROLE_ORDERING, "The atomic ordering, or 0 for a plain access.", &orderings}, \
  {"sync_scope_id", ABI_I8, ROLE_SYNC_SCOPE, "The threads that the access synchronises with.", &sync_scopes}
#define IS_VOLATILE {"is_volatile", ABI_I8, ROLE_IS_VOLATILE, "1 if the access is volatile."}
_Static_assert(ROLE_TRIPLE < ROLE_TAG_OF, "the roles of tags follow all others");
#define TAG(name, role) {name "_tag", ABI_I64, ROLE_TAG_OF + (role), "The tag of " name ".", OURS}
#define PACK_TAGS(name) {name "_tag", ABI_NUMBERS, ROLE_TAG_OF + ROLE_PACK, "The tag of each of the " name ".", OURS}
#define RESULT_TAG(name, role) {name "_tag", ABI_TAG_SLOT, ROLE_TAG_OF + (role), "The tag of " name ", which the hook may set.", POST_ONLY, OURS}
#define OPERAND_TAGS TAG("left", ROLE_LEFT), TAG("right", ROLE_RIGHT)
#define POINTER_TAG TAG("pointer", ROLE_POINTER)
#define LOOP_MEMO {"memo", ABI_MEMO_SLOT, ROLE_MEMO, "A word that is 0 when the loop is entered, and that its hooks and those of its trips share until it is left.", OURS}
#define MEMO {"memo", ABI_MEMO_SLOT, ROLE_MEMO, "A word that is 0 at first, in which the pre hook can leave something for the post hook of the same call.", OURS}
#define ON_REQUEST .replaceable_in = PRE, .is_replaced_on_request = true
#define OPCODE {"opcode", ABI_I32, ROLE_OPCODE, "The operation.", &opcodes}
#define RESULT_TYPE(...) {"result_type_id", ABI_I32, ROLE_VALUE_TYPE, "The type of the result.", &type_ids, __VA_ARGS__}
#define RESULT_SIZE(...) {"result_size", ABI_I32, ROLE_VALUE_SIZE, "The size of the result in bytes.", __VA_ARGS__}
#define OPERANDS \
  {"left", ABI_I64, ROLE_LEFT, "The first operand.", INDIRECT}, \
  {"right", ABI_I64, ROLE_RIGHT, "The second operand, or 0 if there is none.", INDIRECT}

static const Argument module_arguments[] = {
  {"module_name", ABI_STRING, ROLE_NAME, "The name of the module's source file."},
  {"target_triple", ABI_STRING, ROLE_TRIPLE, "The target that the module is compiled for."},
  {"sites", ABI_SITES, ROLE_SITES, "Every site of the module that some hook is passed.", OURS},
  {"num_sites", ABI_I32, ROLE_COUNT, "The length of sites.", OURS},
  SITE_AND_ID,
};

static const Argument global_arguments[] = {
  {"address", ABI_POINTER, ROLE_ADDRESS, "The address of the variable.", .replaceable_in = PRE},
  {"address_space", ABI_I32, ROLE_POINTER_SPACE, "The address space that it lives in."},
  {"declared_size", ABI_I64, ROLE_SIZE, "The bytes allocated for its type, or 0 if that has no size."},
  {"alignment", ABI_I64, ROLE_ALIGNMENT, "Its alignment in bytes, or 0 if none is set."},
  {"name", ABI_STRING, ROLE_NAME, "Its name."},
  {"initial_value", ABI_I64, ROLE_VALUE, "Its initializer, or 0 for a declaration. When indirect, this is the variable itself.", INDIRECT},
  {"is_constant", ABI_I8, ROLE_IS_CONSTANT, "1 if it is never written."},
  {"is_definition", ABI_I8, ROLE_IS_DEFINITION, "1 if this module defines it."},
  SITE_AND_ID,
};

static const Argument function_arguments[] = {
  {"address", ABI_POINTER, ROLE_ADDRESS, "The address of the function."},
  {"name", ABI_STRING, ROLE_NAME, "Its name."},
  {"num_arguments", ABI_I32, ROLE_COUNT, "The number of values in arguments."},
  {"arguments", ABI_PACK, ROLE_PACK, "A value pack of the arguments that it was called with.", .replaceable_in = PRE},
  {"is_main", ABI_I8, ROLE_IS_MAIN, "1 if the function is main."},
  {"return_value", ABI_I64, ROLE_VALUE, "The value that a plain ret returns, else 0.", RESULT, OURS},
  {"return_value_size", ABI_I32, ROLE_VALUE_SIZE, "The size of return_value in bytes, or 0 if there is none.", POST_ONLY, OURS},
  MEMO, PACK_TAGS("arguments"),
  {"return_value_tag", ABI_I64, ROLE_TAG_OF + ROLE_VALUE, "The tag of return_value.", POST_ONLY, OURS}, SITE_AND_ID,
};

static const Argument basic_block_arguments[] = {
  {"num_instructions", ABI_I32, ROLE_COUNT, "The number of instructions that the block had before rewriting."},
  SITE_AND_ID,
};

static const Argument alloca_arguments[] = {
  {"address", ABI_POINTER, ROLE_ADDRESS, "The address of the allocation.", POST_ONLY, .replaceable_in = POST},
  {"size", ABI_I64, ROLE_SIZE, "The size of the whole allocation in bytes.", .replaceable_in = PRE},
  {"alignment", ABI_I64, ROLE_ALIGNMENT, "Its alignment in bytes. A new one is a power of two.", ON_REQUEST},
  RESULT_TAG("address", ROLE_ADDRESS), SITE_AND_ID,
};

static const Argument unreachable_arguments[] = {SITE_AND_ID};

static const Argument load_arguments[] = {
  POINTER(.replaceable_in = PRE),
  {"value", ABI_I64, ROLE_VALUE, "The value that was loaded.", RESULT},
  ACCESS_LAYOUT, VALUE_SUB_TYPE(LLVM), ATOMICITY, IS_VOLATILE,
  POINTER_TAG, RESULT_TAG("value", ROLE_VALUE), SITE_AND_ID,
};

static const Argument store_arguments[] = {
  POINTER(.replaceable_in = PRE),
  {"value", ABI_I64, ROLE_VALUE, "The value that is stored.", INDIRECT},
  ACCESS_LAYOUT, VALUE_SUB_TYPE(LLVM), ATOMICITY, IS_VOLATILE,
  POINTER_TAG, TAG("value", ROLE_VALUE), SITE_AND_ID,
};

static const Argument cast_arguments[] = {
  {"input", ABI_I64, ROLE_LEFT, "The value to convert.", INDIRECT},
  {"input_type_id", ABI_I32, ROLE_OPERAND_TYPE, "The type of the input.", &type_ids},
  {"input_sub_type_id", ABI_I32, ROLE_OPERAND_SUB_TYPE, "The element type of a vector input, else -1.", &type_ids, LLVM},
  {"input_size", ABI_I32, ROLE_OPERAND_SIZE, "The size of the input in bytes."},
  {"result", ABI_I64, ROLE_VALUE, "The converted value.", RESULT},
  RESULT_TYPE(),
  {"result_sub_type_id", ABI_I32, ROLE_VALUE_SUB_TYPE, "The element type of a vector result, else -1.", &type_ids, LLVM},
  RESULT_SIZE(), OPCODE,
  TAG("input", ROLE_LEFT), RESULT_TAG("result", ROLE_VALUE), SITE_AND_ID,
};

static const Argument numeric_arguments[] = {
  {"type_id", ABI_I32, ROLE_VALUE_TYPE, "The type of the operands and the result.", &type_ids},
  {"sub_type_id", ABI_I32, ROLE_VALUE_SUB_TYPE, "The element type of a vector operation, else -1.", &type_ids, LLVM},
  {"size", ABI_I32, ROLE_VALUE_SIZE, "The size of the result in bytes."},
  OPCODE, OPERANDS,
  {"result", ABI_I64, ROLE_VALUE, "The value that was computed.", RESULT},
  {"flags", ABI_I64, ROLE_FLAGS, "What the instruction promises about its operands.", &numeric_flags, LLVM},
  OPERAND_TAGS, RESULT_TAG("result", ROLE_VALUE), SITE_AND_ID,
};

static const Argument compare_arguments[] = {
  {"operand_type_id", ABI_I32, ROLE_OPERAND_TYPE, "The type of the operands.", &type_ids},
  {"operand_size", ABI_I32, ROLE_OPERAND_SIZE, "The size of one operand in bytes."},
  OPCODE,
  {"predicate", ABI_I32, ROLE_PREDICATE, "The relation that is tested.", &predicates},
  OPERANDS, RESULT_TYPE(POST_ONLY), RESULT_SIZE(POST_ONLY),
  {"result", ABI_I64, ROLE_VALUE, "The outcome: one bit, or one bit for each lane.", RESULT},
  {"flags", ABI_I64, ROLE_FLAGS, "What the instruction promises about its operands.", &compare_flags},
  OPERAND_TAGS, RESULT_TAG("result", ROLE_VALUE), SITE_AND_ID,
};

static const Argument atomicrmw_arguments[] = {
  POINTER(.replaceable_in = PRE),
  {"operand", ABI_I64, ROLE_LEFT, "The value that is combined with the one in memory.", INDIRECT},
  {"previous", ABI_I64, ROLE_VALUE, "The value that memory held before.", RESULT},
  ACCESS_LAYOUT, VALUE_SUB_TYPE(), ATOMICITY,
  {"operation", ABI_I32, ROLE_KIND, "How the two values are combined.", &atomic_operations},
  IS_VOLATILE,
  POINTER_TAG, TAG("operand", ROLE_LEFT), RESULT_TAG("previous", ROLE_VALUE), SITE_AND_ID,
};

static const Argument cmpxchg_arguments[] = {
  POINTER(.replaceable_in = PRE),
  {"expected", ABI_I64, ROLE_LEFT, "The value that memory is compared with.", INDIRECT},
  {"desired", ABI_I64, ROLE_RIGHT, "The value that is stored if they are equal.", INDIRECT},
  {"previous", ABI_I64, ROLE_VALUE, "The value that memory held before.", POST_ONLY, INDIRECT},
  {"succeeded", ABI_I8, ROLE_SUCCEEDED, "1 if the desired value was stored.", POST_ONLY},
  ACCESS_LAYOUT, ATOMICITY, IS_VOLATILE,
  POINTER_TAG, TAG("expected", ROLE_LEFT), TAG("desired", ROLE_RIGHT), RESULT_TAG("previous", ROLE_VALUE), SITE_AND_ID,
};

static const Argument memory_block_arguments[] = {
  {"kind", ABI_I32, ROLE_KIND, "Whether this copies, moves or fills.", &block_kinds},
  {"destination", ABI_POINTER, ROLE_POINTER, "The first byte written.", .replaceable_in = PRE},
  {"destination_as", ABI_I32, ROLE_POINTER_SPACE, "The address space of the destination."},
  {"destination_base_pointer_info", ABI_POINTER, ROLE_POINTER_BASE, "What the base_pointer_info hook returned for the destination's object."},
  {"source", ABI_POINTER, ROLE_SOURCE, "The first byte read, or null for memset.", .replaceable_in = PRE},
  {"source_as", ABI_I32, ROLE_SOURCE_SPACE, "The address space of the source."},
  {"source_base_pointer_info", ABI_POINTER, ROLE_SOURCE_BASE, "What the base_pointer_info hook returned for the source's object."},
  {"size", ABI_I64, ROLE_SIZE, "The number of bytes written."},
  TAG("destination", ROLE_POINTER), TAG("source", ROLE_SOURCE), TAG("size", ROLE_SIZE), SITE_AND_ID,
};

static const Argument masked_access_arguments[] = {
  POINTER(), ACCESS_SIZE,
  {"is_store", ABI_I8, ROLE_IS_STORE, "1 if the lane is written, 0 if it is read."},
  SITE_AND_ID,
};

static const Argument access_arguments[] = {
  {"pointer", ABI_POINTER, ROLE_POINTER, "The first byte that is accessed."},
  {"pointer_as", ABI_I32, ROLE_POINTER_SPACE, "The address space of the pointer."},
  {"size", ABI_I64, ROLE_SIZE, "The number of bytes, which is never 0."},
  {"is_write", ABI_I8, ROLE_IS_STORE, "1 if they are written. An atomic update is one write."},
  {"is_atomic", ABI_I8, ROLE_IS_ATOMIC, "1 if the access is atomic."},
  {"is_update", ABI_I8, ROLE_IS_UPDATE, "Not 0 for the load and the store of x += y, if (y > x) x = y and their like; a sum has 1. The order of those that have the same number does not matter. The load has 0 if anything else uses the values, as in a[x++]."},
  {"callee_name", ABI_STRING, ROLE_NAME, "The function of the C library that makes the access, or null."},
  SITE_AND_ID,
};

static const Argument call_arguments[] = {
  {"callee", ABI_POINTER, ROLE_ADDRESS, "The function that is called, or null for an intrinsic and for one that has no address. Replacing it with null skips the call, which then gives 0.", ON_REQUEST},
  {"callee_name", ABI_STRING, ROLE_NAME, "Its name, or null for an indirect call."},
  {"category", ABI_I32, ROLE_CATEGORY, "What a function that the module only declares is for; else none.", &categories, OURS},
  {"kernel_name", ABI_STRING, ROLE_KERNEL_NAME, "The GPU kernel that the call launches; or null, as for a pointer to one that another source defines.", OURS},
  {"is_intrinsic", ABI_I8, ROLE_IS_INTRINSIC, "1 if the callee is an LLVM intrinsic."},
  {"return_value", ABI_I64, ROLE_VALUE, "The value that the call returned, or 0 for void.", RESULT},
  {"return_value_size", ABI_I32, ROLE_VALUE_SIZE, "The size of return_value in bytes, or 0 for void.", POST_ONLY},
  {"return_type_id", ABI_I32, ROLE_VALUE_TYPE, "The type of return_value.", &type_ids, POST_ONLY},
  {"return_sub_type_id", ABI_I32, ROLE_VALUE_SUB_TYPE, "The element type of an array or vector return_value, else -1.", &type_ids, POST_ONLY},
  {"num_parameters", ABI_I32, ROLE_COUNT, "The number of values in parameters."},
  {"parameters", ABI_PACK, ROLE_PACK, "A value pack of what is passed to the callee.", .replaceable_in = PRE},
  {"is_definition", ABI_I8, ROLE_IS_DEFINITION, "1 if this module defines the callee."},
  MEMO, TAG("callee", ROLE_ADDRESS), RESULT_TAG("return_value", ROLE_VALUE), PACK_TAGS("parameters"), SITE_AND_ID,
};

static const Argument branch_arguments[] = {
  {"value", ABI_I64, ROLE_VALUE, "The condition of the br or switch.", .replaceable_in = PRE},
  {"num_successors", ABI_I32, ROLE_COUNT, "The number of ways that it can go, a switch's default included."},
  {"case_values", ABI_NUMBERS, ROLE_CASES, "The values of a switch's cases, in order and zero-extended; null for a br.", OURS},
  {"num_cases", ABI_I32, ROLE_CASE_COUNT, "The length of case_values.", OURS},
  TAG("value", ROLE_VALUE), SITE_AND_ID,
};

static const Argument edge_arguments[] = {
  {"successor", ABI_I32, ROLE_INDEX, "The way that was taken. Of a br, 0 is true and 1 is false. Of a switch, 0 is the default, and the cases follow in order."},
  SITE_AND_ID,
};

#define DEPTH {"depth", ABI_I32, ROLE_DEPTH, "How deep the loop is in its function; 1 is outermost."}

static const Argument loop_arguments[] = {
  DEPTH,
  {"trip_count", ABI_I64, ROLE_COUNT, "How often the body began since the loop was entered.", POST_ONLY},
  LOOP_MEMO, SITE_AND_ID,
};

static const Argument iteration_arguments[] = {
  DEPTH,
  {"index", ABI_I64, ROLE_INDEX, "How often the body has begun before, since the loop was entered."},
  LOOP_MEMO, SITE_AND_ID,
};

static const Argument lifetime_arguments[] = {
  {"address", ABI_POINTER, ROLE_ADDRESS, "The address of the variable."},
  {"size", ABI_I64, ROLE_SIZE, "Its size in bytes, as it was declared."},
  SITE_AND_ID,
};

static const Argument fence_arguments[] = {ATOMICITY, SITE_AND_ID};

static const Argument gep_arguments[] = {
  {"pointer", ABI_POINTER, ROLE_POINTER, "The address that the steps start from."},
  {"base_pointer_info", ABI_POINTER, ROLE_POINTER_BASE, "What the base_pointer_info hook returned for the object behind the pointer."},
  {"offset", ABI_I64, ROLE_OFFSET, "The bytes that are added, perhaps negative. Its tag is that of the first index that has one."},
  {"result", ABI_POINTER, ROLE_ADDRESS, "The address that was computed.", POST_ONLY},
  POINTER_TAG, TAG("offset", ROLE_OFFSET), RESULT_TAG("result", ROLE_ADDRESS), SITE_AND_ID,
};

static const Argument select_arguments[] = {
  {"condition", ABI_I64, ROLE_CONDITION, "1 if left is chosen; or such a bit for each lane.", INDIRECT},
  {"left", ABI_I64, ROLE_LEFT, "The value for a true condition.", INDIRECT},
  {"right", ABI_I64, ROLE_RIGHT, "The value for a false one.", INDIRECT},
  {"result", ABI_I64, ROLE_VALUE, "The value that was chosen.", RESULT},
  TAG("condition", ROLE_CONDITION), OPERAND_TAGS, RESULT_TAG("result", ROLE_VALUE), SITE_AND_ID,
};

static const Argument base_pointer_info_arguments[] = {
  {"base_pointer", ABI_POINTER, ROLE_ADDRESS, "The object that pointers are derived from.", .replaceable_in = POST},
  {"base_pointer_kind", ABI_I32, ROLE_KIND, "Where the object comes from.", &base_pointer_kinds},
  ID,
};

#define AROUND(section) {section "_pre", section "_post"}
#define BEFORE(section) {section "_pre", NULL}

const Hook hooks[HOOK_COUNT] = {
  [HOOK_MODULE] = {"module", AROUND("module"), TIER_BASE, "Runs when the module is loaded, and when it is unloaded.", ARGUMENTS(module_arguments)},
  [HOOK_GLOBAL] = {"global", AROUND("global"), TIER_BASE, "Runs for each global variable when its module is loaded, and when it is unloaded.", ARGUMENTS(global_arguments)},
  [HOOK_FUNCTION] = {"function", AROUND("function"), TIER_BASE, "Runs when a function is entered, and when it is left.", ARGUMENTS(function_arguments)},
  [HOOK_BASIC_BLOCK] = {"basic_block", BEFORE("basic_block"), TIER_OURS, "Runs at the start of a basic block.", ARGUMENTS(basic_block_arguments)},
  [HOOK_ALLOCA] = {"alloca", AROUND("instruction"), TIER_BASE, "Runs around a stack allocation.", ARGUMENTS(alloca_arguments)},
  [HOOK_UNREACHABLE] = {"unreachable", BEFORE("instruction"), TIER_BASE, "Runs where the compiler assumed that control never arrives.", ARGUMENTS(unreachable_arguments)},
  [HOOK_LOAD] = {"load", AROUND("instruction"), TIER_BASE, "Runs around a load.", ARGUMENTS(load_arguments)},
  [HOOK_STORE] = {"store", AROUND("instruction"), TIER_BASE, "Runs around a store.", ARGUMENTS(store_arguments)},
  [HOOK_CAST] = {"cast", AROUND("instruction"), TIER_BASE, "Runs around a conversion, from trunc to addrspacecast.", ARGUMENTS(cast_arguments)},
  [HOOK_NUMERIC] = {"numeric", AROUND("instruction"), TIER_BASE, "Runs around a binary operator or fneg.", ARGUMENTS(numeric_arguments)},
  [HOOK_COMPARE] = {"compare", AROUND("instruction"), TIER_LLVM, "Runs around icmp and fcmp.", ARGUMENTS(compare_arguments)},
  [HOOK_ATOMICRMW] = {"atomicrmw", AROUND("instruction"), TIER_OURS, "Runs around an atomic read-modify-write.", ARGUMENTS(atomicrmw_arguments)},
  [HOOK_CMPXCHG] = {"cmpxchg", AROUND("instruction"), TIER_OURS, "Runs around an atomic compare-and-exchange.", ARGUMENTS(cmpxchg_arguments)},
  [HOOK_MEMORY_BLOCK] = {"memory_block", AROUND("instruction"), TIER_OURS, "Runs around the memcpy, memmove and memset intrinsics; and for a struct that a call passes in memory, with a stand-in as the destination.", ARGUMENTS(memory_block_arguments)},
  [HOOK_MASKED_ACCESS] = {"masked_access", BEFORE("instruction"), TIER_OURS, "Runs for each active lane of a masked load or store, a gather, scatter, expand or compress.", ARGUMENTS(masked_access_arguments)},
  [HOOK_CALL] = {"call", AROUND("instruction"), TIER_OURS, "Runs around a call or invoke; after an invoke, only if it returns normally.", ARGUMENTS(call_arguments)},
  [HOOK_BRANCH] = {"branch", BEFORE("instruction"), TIER_OURS, "Runs before a conditional br or a switch.", ARGUMENTS(branch_arguments)},
  [HOOK_BASE_POINTER_INFO] = {"base_pointer_info", {NULL, "special_value"}, TIER_BASE, "Runs once for each object that a function accesses, and returns a pointer that those accesses then receive.", ARGUMENTS(base_pointer_info_arguments), .returns_info = true},
  [HOOK_EDGE] = {"edge", BEFORE("instruction"), TIER_OURS, "Runs on the way from a conditional br or a switch to the block that it chose. Each way is a site.", ARGUMENTS(edge_arguments)},
  [HOOK_LOOP] = {"loop", AROUND("instruction"), TIER_OURS, "Runs when a loop is entered, and when it is left: at its end, or by break, return or goto.", ARGUMENTS(loop_arguments)},
  [HOOK_ITERATION] = {"iteration", BEFORE("instruction"), TIER_OURS, "Runs each time that the body of a loop begins.", ARGUMENTS(iteration_arguments)},
  [HOOK_LIFETIME_START] = {"lifetime_start", {NULL, "instruction_post"}, TIER_OURS, "Runs when a local variable has come into scope.", ARGUMENTS(lifetime_arguments)},
  [HOOK_LIFETIME_END] = {"lifetime_end", BEFORE("instruction"), TIER_OURS, "Runs when a local variable is about to go out of scope.", ARGUMENTS(lifetime_arguments)},
  [HOOK_FENCE] = {"fence", AROUND("instruction"), TIER_OURS, "Runs around a memory fence.", ARGUMENTS(fence_arguments)},
  [HOOK_GEP] = {"gep", AROUND("instruction"), TIER_OURS, "Runs around the computation of an element's or a field's address.", ARGUMENTS(gep_arguments)},
  [HOOK_SELECT] = {"select", AROUND("instruction"), TIER_OURS, "Runs around a choice between two values that needs no branch.", ARGUMENTS(select_arguments)},
  [HOOK_ACCESS] = {"access", BEFORE("instruction"), TIER_OURS, "Runs for each read and write of memory: loads, stores, atomics, copies of blocks and of parameters, active masked lanes, and those of the C library's string and I/O functions. See Accesses.", ARGUMENTS(access_arguments)},
};

const Argument site_facts[] = {
  {"site.function", ABI_STRING, ROLE_SITE_FUNCTION},
  {"site.file", ABI_STRING, ROLE_SITE_FILE},
  {"site.line", ABI_I32, ROLE_SITE_LINE},
  {"site.object", ABI_STRING, ROLE_SITE_OBJECT},
  {"site.container", ABI_STRING, ROLE_SITE_CONTAINER},
  {"site.inlined_at", ABI_POINTER, ROLE_SITE_INLINED_AT},
  {"site.hash", ABI_I64, ROLE_SITE_HASH},
  {"site.variable", ABI_STRING, ROLE_SITE_VARIABLE},
  {"site.field", ABI_STRING, ROLE_SITE_FIELD},
  {"site.type_name", ABI_STRING, ROLE_SITE_TYPE_NAME},
  {"site.is_signed", ABI_I8, ROLE_SITE_IS_SIGNED},
  {NULL},
};

const char *const section_names[] = {
  "module_pre", "module_post", "global_pre", "global_post", "function_pre", "function_post",
  "basic_block_pre", "instruction_pre", "instruction_post", "special_value", NULL,
};
// clang-format on

const char *phase_name(Phase phase) {
  return phase == PHASE_PRE ? "pre" : "post";
}

bool hook_in_section(const Hook *hook, const char *section, Phase *phase) {
  for (*phase = 0; *phase < PHASE_COUNT; ++*phase)
    if (hook->sections[*phase] && string_equals(hook->sections[*phase], section))
      return true;
  return false;
}

const Argument *hook_find_argument(const Hook *hook, Phase phase, const char *name) {
  FOR_EACH (argument, hook)
    if (argument_exists_in(argument, phase) && string_equals(argument->name, name))
      return argument;
  return NULL;
}

ArgumentSet hook_role_set(const Hook *hook, Role role) {
  FOR_EACH (argument, hook)
    if (argument->role == role)
      return argument_bit(hook, argument);
  return 0;
}
