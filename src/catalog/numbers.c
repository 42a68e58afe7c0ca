#include "catalog/numbers.h"

#include "abi/categories.h"
#include "support/text.h"

#define NUMBERS(...)                                                                               \
  .items = (const Number[]){__VA_ARGS__}, .count = COUNT_OF(((const Number[]){__VA_ARGS__}))

// clang-format off
const NumberList type_ids = {"Type ids", "type", NUMBERS(
    {"none", -1}, {"half", 0}, {"bfloat", 1}, {"float", 2}, {"double", 3}, {"x86_fp80", 4},
    {"fp128", 5}, {"ppc_fp128", 6}, {"void", 7}, {"label", 8}, {"metadata", 9}, {"x86_amx", 10},
    {"token", 11}, {"integer", 12}, {"byte", 13}, {"function", 14}, {"pointer", 15},
    {"struct", 16}, {"array", 17}, {"fixed_vector", 18}, {"scalable_vector", 19},
    {"typed_pointer", 20}, {"target_ext", 21})};

const NumberList opcodes = {"Opcodes", "opcode", NUMBERS(
    {"fneg", 13}, {"add", 14}, {"fadd", 15}, {"sub", 16}, {"fsub", 17}, {"mul", 18}, {"fmul", 19},
    {"udiv", 20}, {"sdiv", 21}, {"fdiv", 22}, {"urem", 23}, {"srem", 24}, {"frem", 25},
    {"shl", 26}, {"lshr", 27}, {"ashr", 28}, {"and", 29}, {"or", 30}, {"xor", 31}, {"trunc", 39},
    {"zext", 40}, {"sext", 41}, {"fptoui", 42}, {"fptosi", 43}, {"uitofp", 44}, {"sitofp", 45},
    {"fptrunc", 46}, {"fpext", 47}, {"ptrtoint", 48}, {"inttoptr", 50}, {"bitcast", 51},
    {"addrspacecast", 52}, {"icmp", 55}, {"fcmp", 56})};

const NumberList predicates = {"Predicates", "predicate", NUMBERS(
    {"fcmp_false", 0}, {"fcmp_oeq", 1}, {"fcmp_ogt", 2}, {"fcmp_oge", 3}, {"fcmp_olt", 4},
    {"fcmp_ole", 5}, {"fcmp_one", 6}, {"fcmp_ord", 7}, {"fcmp_uno", 8}, {"fcmp_ueq", 9},
    {"fcmp_ugt", 10}, {"fcmp_uge", 11}, {"fcmp_ult", 12}, {"fcmp_ule", 13}, {"fcmp_une", 14},
    {"fcmp_true", 15}, {"icmp_eq", 32}, {"icmp_ne", 33}, {"icmp_ugt", 34}, {"icmp_uge", 35},
    {"icmp_ult", 36}, {"icmp_ule", 37}, {"icmp_sgt", 38}, {"icmp_sge", 39}, {"icmp_slt", 40},
    {"icmp_sle", 41})};

const NumberList orderings = {"Atomic orderings", "ordering", NUMBERS(
    {"none", 0}, {"unordered", 1}, {"monotonic", 2}, {"acquire", 4}, {"release", 5},
    {"acq_rel", 6}, {"seq_cst", 7})};

const NumberList sync_scopes = {"Sync scopes", "scope", NUMBERS(
    {"single_thread", 0}, {"singlethread", 0}, {"system", 1}, {"wavefront", 2}, {"workgroup", 3},
    {"block", 3}, {"cluster", 4}, {"agent", 5}, {"device", 5}, {"other", 127})};

const NumberList numeric_flags = {"Flags of numeric", "numeric_flag", NUMBERS(
    {"nsw", 1}, {"nuw", 2}, {"nnan", 4}, {"ninf", 8}, {"nsz", 16}, {"disjoint", 32},
    {"exact", 64}), .are_flags = true};

const NumberList compare_flags = {"Flags of compare", "compare_flag", NUMBERS(
    {"samesign", 1}, {"nnan", 2}, {"ninf", 4}, {"nsz", 8}), .are_flags = true};

const NumberList atomic_operations = {"Operations of atomicrmw", "operation", NUMBERS(
    {"xchg", 0}, {"add", 1}, {"sub", 2}, {"and", 3}, {"nand", 4}, {"or", 5}, {"xor", 6},
    {"max", 7}, {"min", 8}, {"umax", 9}, {"umin", 10}, {"fadd", 11}, {"fsub", 12}, {"fmax", 13},
    {"fmin", 14}, {"fmaximum", 15}, {"fminimum", 16}, {"uinc_wrap", 17}, {"udec_wrap", 18},
    {"usub_cond", 19}, {"usub_sat", 20}, {"fmaximumnum", 21}, {"fminimumnum", 22})};

const NumberList block_kinds = {"Kinds of memory_block", "block", NUMBERS(
    {"memcpy", 0}, {"memmove", 1}, {"memset", 2})};

const NumberList base_pointer_kinds = {"Kinds of base pointer", "base", NUMBERS(
    {"argument", 0}, {"global", 1}, {"instruction", 2}, {"other", 3})};

#define CATEGORY(name, number) , {#name, number}
const NumberList categories = {"Categories of call", "category", NUMBERS(
    {"none", 0} FRAME_CATEGORIES(CATEGORY) CONTROL_CATEGORIES(CATEGORY))};

const NumberList *const number_lists[] = {
    &type_ids, &opcodes, &predicates, &orderings, &sync_scopes, &numeric_flags, &compare_flags,
    &atomic_operations, &block_kinds, &base_pointer_kinds, &categories, NULL};
// clang-format on

const Number *number_find(const NumberList *list, const char *name) {
  FOR_EACH (number, list)
    if (string_equals(number->name, name))
      return number;
  return NULL;
}
