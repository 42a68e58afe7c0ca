// What a runtime for instrumentor may need: sites, value packs and the numbers that hooks receive.
// It compiles as C and as C++, and needs no C library. See instrumentor-hooks(7).
#ifndef INSTRUMENTOR_RUNTIME_H
#define INSTRUMENTOR_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

// The last is for a CPU that OpenMP offloads to.
#if defined(__AMDGPU__) || defined(__NVPTX__) || defined(__INSTRUMENTOR_ON_DEVICE)
#define INSTRUMENTOR_ON_GPU 1
#else
#define INSTRUMENTOR_ON_GPU 0
#endif

// Runtimes for LLVM's pass count on this. Another target's may be there, but would not compile.
#if !INSTRUMENTOR_ON_GPU && __STDC_HOSTED__ && defined(__has_include)
#if __has_include(<string.h>) && (__has_include(<bits/wordsize.h>) || !__has_include(<features.h>) || __has_include(<bits/alltypes.h>))
#include <string.h>
#endif
#endif

#if defined(__GNUC__) || defined(__clang__)
#define INSTRUMENTOR_HELPER __attribute__((unused)) static inline
#else
#define INSTRUMENTOR_HELPER static inline
#endif

struct instrumentor_line {
  const char *file;
  const char *function;
  uint32_t line;
};

enum instrumentor_site_flag {
  // The basic block that its function starts with.
  INSTRUMENTOR_SITE_IS_ENTRY = 1,
  // A basic block that, up to its first call, stays on the last lines of its only predecessor, as
  // the second half of `a && b` does.
  INSTRUMENTOR_SITE_REPEATS_LINES = 2,
  // `type_name` is a signed integer type.
  INSTRUMENTOR_SITE_IS_SIGNED = 4,
  // On a GPU, an access to a kernel's arguments or to the sizes of its launch, such as blockDim.
  INSTRUMENTOR_SITE_IS_OF_LAUNCH = 8,
};

// One event's place in the program. Fields are only ever appended.
struct instrumentor_site {
  // Where the code came from, also after inlining. Without debug info the line is 0 and the file is
  // the module's. The function is "" for a module or a global.
  const char *file;
  const char *function;
  uint32_t line;
  uint32_t column;
  int32_t id;
  // The site's own site_state_size bytes, or null.
  void *state;
  // An enum instrumentor_hook.
  int32_t hook;
  // For an access to one value: its size in bytes, or 0 if that is not a constant.
  uint32_t size;
  // For an access, and for what a block copy reads. Where a GPU's pointer is generic, this is the
  // space of the object behind it, if that is known.
  uint32_t address_space;
  uint32_t source_address_space;
  // A set of enum instrumentor_site_flag.
  uint32_t flags;
  // For a basic block: its distinct source lines, in the order that they are reached. For a call of
  // a function: the stretch of those that is first reached after it, up to the next such call.
  uint32_t num_lines;
  const struct instrumentor_line *lines;
  // The same in every build of the same source at the same stage, and different for other sites.
  uint64_t hash;
  // The function that holds the code after inlining.
  const char *container;
  // If the code was inlined: the place of the call, whose own `inlined_at` leads on outwards.
  const struct instrumentor_site *inlined_at;
  // What is accessed, allocated or computed, as the source has it: "node", "next->value" and "long"
  // for node->next->value. They need full debug info, and are null where unknown. A field
  // stops short of members that the code does not tell apart, as in a union or among bit-fields.
  const char *variable;
  const char *field;
  const char *type_name;
};

// clang-format off
// BEGIN GENERATED numbers
enum instrumentor_hook {
  INSTRUMENTOR_HOOK_MODULE = 0,
  INSTRUMENTOR_HOOK_GLOBAL = 1,
  INSTRUMENTOR_HOOK_FUNCTION = 2,
  INSTRUMENTOR_HOOK_BASIC_BLOCK = 3,
  INSTRUMENTOR_HOOK_ALLOCA = 4,
  INSTRUMENTOR_HOOK_UNREACHABLE = 5,
  INSTRUMENTOR_HOOK_LOAD = 6,
  INSTRUMENTOR_HOOK_STORE = 7,
  INSTRUMENTOR_HOOK_CAST = 8,
  INSTRUMENTOR_HOOK_NUMERIC = 9,
  INSTRUMENTOR_HOOK_COMPARE = 10,
  INSTRUMENTOR_HOOK_ATOMICRMW = 11,
  INSTRUMENTOR_HOOK_CMPXCHG = 12,
  INSTRUMENTOR_HOOK_MEMORY_BLOCK = 13,
  INSTRUMENTOR_HOOK_MASKED_ACCESS = 14,
  INSTRUMENTOR_HOOK_CALL = 15,
  INSTRUMENTOR_HOOK_BRANCH = 16,
  INSTRUMENTOR_HOOK_BASE_POINTER_INFO = 17,
  INSTRUMENTOR_HOOK_EDGE = 18,
  INSTRUMENTOR_HOOK_LOOP = 19,
  INSTRUMENTOR_HOOK_ITERATION = 20,
  INSTRUMENTOR_HOOK_LIFETIME_START = 21,
  INSTRUMENTOR_HOOK_LIFETIME_END = 22,
  INSTRUMENTOR_HOOK_FENCE = 23,
  INSTRUMENTOR_HOOK_GEP = 24,
  INSTRUMENTOR_HOOK_SELECT = 25,
  INSTRUMENTOR_HOOK_ACCESS = 26,
};

// Type ids.
enum instrumentor_type {
  INSTRUMENTOR_TYPE_NONE = -1,
  INSTRUMENTOR_TYPE_HALF = 0,
  INSTRUMENTOR_TYPE_BFLOAT = 1,
  INSTRUMENTOR_TYPE_FLOAT = 2,
  INSTRUMENTOR_TYPE_DOUBLE = 3,
  INSTRUMENTOR_TYPE_X86_FP80 = 4,
  INSTRUMENTOR_TYPE_FP128 = 5,
  INSTRUMENTOR_TYPE_PPC_FP128 = 6,
  INSTRUMENTOR_TYPE_VOID = 7,
  INSTRUMENTOR_TYPE_LABEL = 8,
  INSTRUMENTOR_TYPE_METADATA = 9,
  INSTRUMENTOR_TYPE_X86_AMX = 10,
  INSTRUMENTOR_TYPE_TOKEN = 11,
  INSTRUMENTOR_TYPE_INTEGER = 12,
  INSTRUMENTOR_TYPE_BYTE = 13,
  INSTRUMENTOR_TYPE_FUNCTION = 14,
  INSTRUMENTOR_TYPE_POINTER = 15,
  INSTRUMENTOR_TYPE_STRUCT = 16,
  INSTRUMENTOR_TYPE_ARRAY = 17,
  INSTRUMENTOR_TYPE_FIXED_VECTOR = 18,
  INSTRUMENTOR_TYPE_SCALABLE_VECTOR = 19,
  INSTRUMENTOR_TYPE_TYPED_POINTER = 20,
  INSTRUMENTOR_TYPE_TARGET_EXT = 21,
};

// Opcodes.
enum instrumentor_opcode {
  INSTRUMENTOR_OPCODE_FNEG = 13,
  INSTRUMENTOR_OPCODE_ADD = 14,
  INSTRUMENTOR_OPCODE_FADD = 15,
  INSTRUMENTOR_OPCODE_SUB = 16,
  INSTRUMENTOR_OPCODE_FSUB = 17,
  INSTRUMENTOR_OPCODE_MUL = 18,
  INSTRUMENTOR_OPCODE_FMUL = 19,
  INSTRUMENTOR_OPCODE_UDIV = 20,
  INSTRUMENTOR_OPCODE_SDIV = 21,
  INSTRUMENTOR_OPCODE_FDIV = 22,
  INSTRUMENTOR_OPCODE_UREM = 23,
  INSTRUMENTOR_OPCODE_SREM = 24,
  INSTRUMENTOR_OPCODE_FREM = 25,
  INSTRUMENTOR_OPCODE_SHL = 26,
  INSTRUMENTOR_OPCODE_LSHR = 27,
  INSTRUMENTOR_OPCODE_ASHR = 28,
  INSTRUMENTOR_OPCODE_AND = 29,
  INSTRUMENTOR_OPCODE_OR = 30,
  INSTRUMENTOR_OPCODE_XOR = 31,
  INSTRUMENTOR_OPCODE_TRUNC = 39,
  INSTRUMENTOR_OPCODE_ZEXT = 40,
  INSTRUMENTOR_OPCODE_SEXT = 41,
  INSTRUMENTOR_OPCODE_FPTOUI = 42,
  INSTRUMENTOR_OPCODE_FPTOSI = 43,
  INSTRUMENTOR_OPCODE_UITOFP = 44,
  INSTRUMENTOR_OPCODE_SITOFP = 45,
  INSTRUMENTOR_OPCODE_FPTRUNC = 46,
  INSTRUMENTOR_OPCODE_FPEXT = 47,
  INSTRUMENTOR_OPCODE_PTRTOINT = 48,
  INSTRUMENTOR_OPCODE_INTTOPTR = 50,
  INSTRUMENTOR_OPCODE_BITCAST = 51,
  INSTRUMENTOR_OPCODE_ADDRSPACECAST = 52,
  INSTRUMENTOR_OPCODE_ICMP = 55,
  INSTRUMENTOR_OPCODE_FCMP = 56,
};

// Predicates.
enum instrumentor_predicate {
  INSTRUMENTOR_PREDICATE_FCMP_FALSE = 0,
  INSTRUMENTOR_PREDICATE_FCMP_OEQ = 1,
  INSTRUMENTOR_PREDICATE_FCMP_OGT = 2,
  INSTRUMENTOR_PREDICATE_FCMP_OGE = 3,
  INSTRUMENTOR_PREDICATE_FCMP_OLT = 4,
  INSTRUMENTOR_PREDICATE_FCMP_OLE = 5,
  INSTRUMENTOR_PREDICATE_FCMP_ONE = 6,
  INSTRUMENTOR_PREDICATE_FCMP_ORD = 7,
  INSTRUMENTOR_PREDICATE_FCMP_UNO = 8,
  INSTRUMENTOR_PREDICATE_FCMP_UEQ = 9,
  INSTRUMENTOR_PREDICATE_FCMP_UGT = 10,
  INSTRUMENTOR_PREDICATE_FCMP_UGE = 11,
  INSTRUMENTOR_PREDICATE_FCMP_ULT = 12,
  INSTRUMENTOR_PREDICATE_FCMP_ULE = 13,
  INSTRUMENTOR_PREDICATE_FCMP_UNE = 14,
  INSTRUMENTOR_PREDICATE_FCMP_TRUE = 15,
  INSTRUMENTOR_PREDICATE_ICMP_EQ = 32,
  INSTRUMENTOR_PREDICATE_ICMP_NE = 33,
  INSTRUMENTOR_PREDICATE_ICMP_UGT = 34,
  INSTRUMENTOR_PREDICATE_ICMP_UGE = 35,
  INSTRUMENTOR_PREDICATE_ICMP_ULT = 36,
  INSTRUMENTOR_PREDICATE_ICMP_ULE = 37,
  INSTRUMENTOR_PREDICATE_ICMP_SGT = 38,
  INSTRUMENTOR_PREDICATE_ICMP_SGE = 39,
  INSTRUMENTOR_PREDICATE_ICMP_SLT = 40,
  INSTRUMENTOR_PREDICATE_ICMP_SLE = 41,
};

// Atomic orderings.
enum instrumentor_ordering {
  INSTRUMENTOR_ORDERING_NONE = 0,
  INSTRUMENTOR_ORDERING_UNORDERED = 1,
  INSTRUMENTOR_ORDERING_MONOTONIC = 2,
  INSTRUMENTOR_ORDERING_ACQUIRE = 4,
  INSTRUMENTOR_ORDERING_RELEASE = 5,
  INSTRUMENTOR_ORDERING_ACQ_REL = 6,
  INSTRUMENTOR_ORDERING_SEQ_CST = 7,
};

// Sync scopes.
enum instrumentor_scope {
  INSTRUMENTOR_SCOPE_SINGLE_THREAD = 0,
  INSTRUMENTOR_SCOPE_SINGLETHREAD = 0,
  INSTRUMENTOR_SCOPE_SYSTEM = 1,
  INSTRUMENTOR_SCOPE_WAVEFRONT = 2,
  INSTRUMENTOR_SCOPE_WORKGROUP = 3,
  INSTRUMENTOR_SCOPE_BLOCK = 3,
  INSTRUMENTOR_SCOPE_CLUSTER = 4,
  INSTRUMENTOR_SCOPE_AGENT = 5,
  INSTRUMENTOR_SCOPE_DEVICE = 5,
  INSTRUMENTOR_SCOPE_OTHER = 127,
};

// Flags of numeric.
enum instrumentor_numeric_flag {
  INSTRUMENTOR_NUMERIC_FLAG_NSW = 1,
  INSTRUMENTOR_NUMERIC_FLAG_NUW = 2,
  INSTRUMENTOR_NUMERIC_FLAG_NNAN = 4,
  INSTRUMENTOR_NUMERIC_FLAG_NINF = 8,
  INSTRUMENTOR_NUMERIC_FLAG_NSZ = 16,
  INSTRUMENTOR_NUMERIC_FLAG_DISJOINT = 32,
  INSTRUMENTOR_NUMERIC_FLAG_EXACT = 64,
};

// Flags of compare.
enum instrumentor_compare_flag {
  INSTRUMENTOR_COMPARE_FLAG_SAMESIGN = 1,
  INSTRUMENTOR_COMPARE_FLAG_NNAN = 2,
  INSTRUMENTOR_COMPARE_FLAG_NINF = 4,
  INSTRUMENTOR_COMPARE_FLAG_NSZ = 8,
};

// Operations of atomicrmw.
enum instrumentor_operation {
  INSTRUMENTOR_OPERATION_XCHG = 0,
  INSTRUMENTOR_OPERATION_ADD = 1,
  INSTRUMENTOR_OPERATION_SUB = 2,
  INSTRUMENTOR_OPERATION_AND = 3,
  INSTRUMENTOR_OPERATION_NAND = 4,
  INSTRUMENTOR_OPERATION_OR = 5,
  INSTRUMENTOR_OPERATION_XOR = 6,
  INSTRUMENTOR_OPERATION_MAX = 7,
  INSTRUMENTOR_OPERATION_MIN = 8,
  INSTRUMENTOR_OPERATION_UMAX = 9,
  INSTRUMENTOR_OPERATION_UMIN = 10,
  INSTRUMENTOR_OPERATION_FADD = 11,
  INSTRUMENTOR_OPERATION_FSUB = 12,
  INSTRUMENTOR_OPERATION_FMAX = 13,
  INSTRUMENTOR_OPERATION_FMIN = 14,
  INSTRUMENTOR_OPERATION_FMAXIMUM = 15,
  INSTRUMENTOR_OPERATION_FMINIMUM = 16,
  INSTRUMENTOR_OPERATION_UINC_WRAP = 17,
  INSTRUMENTOR_OPERATION_UDEC_WRAP = 18,
  INSTRUMENTOR_OPERATION_USUB_COND = 19,
  INSTRUMENTOR_OPERATION_USUB_SAT = 20,
  INSTRUMENTOR_OPERATION_FMAXIMUMNUM = 21,
  INSTRUMENTOR_OPERATION_FMINIMUMNUM = 22,
};

// Kinds of memory_block.
enum instrumentor_block {
  INSTRUMENTOR_BLOCK_MEMCPY = 0,
  INSTRUMENTOR_BLOCK_MEMMOVE = 1,
  INSTRUMENTOR_BLOCK_MEMSET = 2,
};

// Kinds of base pointer.
enum instrumentor_base {
  INSTRUMENTOR_BASE_ARGUMENT = 0,
  INSTRUMENTOR_BASE_GLOBAL = 1,
  INSTRUMENTOR_BASE_INSTRUCTION = 2,
  INSTRUMENTOR_BASE_OTHER = 3,
};

// Categories of call.
enum instrumentor_category {
  INSTRUMENTOR_CATEGORY_NONE = 0,
  INSTRUMENTOR_CATEGORY_MPI = 1,
  INSTRUMENTOR_CATEGORY_LOCK = 2,
  INSTRUMENTOR_CATEGORY_OPENMP = 3,
  INSTRUMENTOR_CATEGORY_KOKKOS = 4,
  INSTRUMENTOR_CATEGORY_GPU = 5,
  INSTRUMENTOR_CATEGORY_COMM = 6,
  INSTRUMENTOR_CATEGORY_IO = 7,
  INSTRUMENTOR_CATEGORY_REGION = 8,
  INSTRUMENTOR_CATEGORY_LIBRARY = 9,
  INSTRUMENTOR_CATEGORY_JUMP = 16,
  INSTRUMENTOR_CATEGORY_SWITCH = 17,
  INSTRUMENTOR_CATEGORY_CATCH = 18,
};
// END GENERATED
// clang-format on

// The same numbers, under the names that runtimes for LLVM's pass use.
enum LLVMTypeID {
  HalfTyID = INSTRUMENTOR_TYPE_HALF,
  BFloatTyID,
  FloatTyID,
  DoubleTyID,
  X86_FP80TyID,
  FP128TyID,
  PPC_FP128TyID,
  VoidTyID,
  LabelTyID,
  MetadataTyID,
  X86_AMXTyID,
  TokenTyID,
  IntegerTyID,
  ByteTyID,
  FunctionTyID,
  PointerTyID,
  StructTyID,
  ArrayTyID,
  FixedVectorTyID,
  ScalableVectorTyID,
  TypedPointerTyID,
  TargetExtTyID
};

typedef enum {
  NUMERIC_FLAG_NONE = 0,
  NUMERIC_FLAG_NO_SIGNED_WRAP = INSTRUMENTOR_NUMERIC_FLAG_NSW,
  NUMERIC_FLAG_NO_UNSIGNED_WRAP = INSTRUMENTOR_NUMERIC_FLAG_NUW,
  NUMERIC_FLAG_HAS_NO_NANS = INSTRUMENTOR_NUMERIC_FLAG_NNAN,
  NUMERIC_FLAG_HAS_NO_INFS = INSTRUMENTOR_NUMERIC_FLAG_NINF,
  NUMERIC_FLAG_HAS_NO_SIGNED_ZEROS = INSTRUMENTOR_NUMERIC_FLAG_NSZ,
  NUMERIC_FLAG_IS_DISJOINT = INSTRUMENTOR_NUMERIC_FLAG_DISJOINT,
  NUMERIC_FLAG_IS_EXACT = INSTRUMENTOR_NUMERIC_FLAG_EXACT
} NumericFlags;

typedef enum {
  COMPARE_FLAG_NONE = 0,
  COMPARE_FLAG_SAMESIGN = INSTRUMENTOR_COMPARE_FLAG_SAMESIGN,
  COMPARE_FLAG_HAS_NO_NANS = INSTRUMENTOR_COMPARE_FLAG_NNAN,
  COMPARE_FLAG_HAS_NO_INFS = INSTRUMENTOR_COMPARE_FLAG_NINF,
  COMPARE_FLAG_HAS_NO_SIGNED_ZEROS = INSTRUMENTOR_COMPARE_FLAG_NSZ
} CompareFlags;

INSTRUMENTOR_HELPER const char *getLLVMTypeIDName(int32_t type_id) {
  // clang-format off
  switch (type_id) {
  // BEGIN GENERATED type-names
  case -1: return "none";
  case 0: return "half";
  case 1: return "bfloat";
  case 2: return "float";
  case 3: return "double";
  case 4: return "x86_fp80";
  case 5: return "fp128";
  case 6: return "ppc_fp128";
  case 7: return "void";
  case 8: return "label";
  case 9: return "metadata";
  case 10: return "x86_amx";
  case 11: return "token";
  case 12: return "integer";
  case 13: return "byte";
  case 14: return "function";
  case 15: return "pointer";
  case 16: return "struct";
  case 17: return "array";
  case 18: return "fixed_vector";
  case 19: return "scalable_vector";
  case 20: return "typed_pointer";
  case 21: return "target_ext";
  // END GENERATED
  default: return "unknown";
  }
  // clang-format on
}

// A value pack holds, for each value: this header, zero padding, and the value, which ends on a
// multiple of 8 bytes. An empty pack is null.
typedef struct {
  uint32_t size;
  uint32_t type_id;
} ValuePackHeader;

typedef struct {
  // The current value's header, and its distance from the start of the pack.
  const char *current;
  uint64_t offset;
  uint32_t count;
  uint32_t index;
} ValuePackIterator;

INSTRUMENTOR_HELPER void initValuePackIterator(ValuePackIterator *it, const void *pack,
                                               uint32_t count) {
  it->current = (const char *)pack;
  it->offset = 0;
  it->count = pack ? count : 0;
  it->index = 0;
}

// Past the last value, this is all zeros.
INSTRUMENTOR_HELPER ValuePackHeader getValuePackHeader(const ValuePackIterator *it) {
  ValuePackHeader none = {0, 0};
  const void *header = it->current;
  return it->index < it->count ? *(const ValuePackHeader *)header : none;
}

// Past the last value, this is null.
INSTRUMENTOR_HELPER const void *getValuePackData(const ValuePackIterator *it) {
  uint32_t padding = (8 - getValuePackHeader(it).size % 8) % 8;
  return it->index < it->count ? it->current + sizeof(ValuePackHeader) + padding : NULL;
}

INSTRUMENTOR_HELPER uint64_t getValuePackOffset(const ValuePackIterator *it) {
  return it->offset;
}

INSTRUMENTOR_HELPER void nextValuePack(ValuePackIterator *it) {
  if (it->index >= it->count)
    return;
  const char *end = (const char *)getValuePackData(it) + getValuePackHeader(it).size;
  it->offset += (uint64_t)(end - it->current);
  it->current = end;
  it->index++;
}

// Null if `index` is out of range. `header` may be null.
INSTRUMENTOR_HELPER const void *getValuePackEntry(const void *pack, uint32_t count, uint32_t index,
                                                  ValuePackHeader *header) {
  ValuePackIterator it;
  initValuePackIterator(&it, pack, count);
  if (index >= it.count)
    return NULL;
  while (it.index < index)
    nextValuePack(&it);
  if (header)
    *header = getValuePackHeader(&it);
  return getValuePackData(&it);
}

#ifdef __cplusplus
extern "C++" {

// for (const auto &value : ValuePackRange(pack, count)). A `max_size` other than 0 ends the loop
// at the first value that does not lie wholly within that many bytes.
class ValuePackRange {
public:
  struct Value {
    ValuePackHeader header;
    const void *data;

    uint32_t type_id() const {
      return header.type_id;
    }
    uint32_t size() const {
      return header.size;
    }
    const char *type_name() const {
      return getLLVMTypeIDName(static_cast<int32_t>(header.type_id));
    }
    template <typename T> const T *ptr() const {
      return static_cast<const T *>(data);
    }
    template <typename T> const T &as() const {
      return *ptr<T>();
    }
  };

  struct Iterator {
    ValuePackIterator position;

    Value operator*() const {
      Value value = {getValuePackHeader(&position), getValuePackData(&position)};
      return value;
    }
    Iterator &operator++() {
      nextValuePack(&position);
      return *this;
    }
    bool operator==(const Iterator &other) const {
      return position.index == other.position.index;
    }
    bool operator!=(const Iterator &other) const {
      return !(*this == other);
    }
  };

  typedef Value ValueRef;
  typedef Iterator iterator;

  ValuePackRange(const void *pack, uint32_t count, uint64_t max_size = 0) {
    initValuePackIterator(&first.position, pack, count);
    last = first;
    while (last.position.index < last.position.count && fits(last, max_size))
      ++last;
  }
  Iterator begin() const {
    return first;
  }
  Iterator end() const {
    return last;
  }

private:
  static bool fits(Iterator it, uint64_t max_size) {
    return !max_size || (it.position.offset + sizeof(ValuePackHeader) <= max_size &&
                         (++it).position.offset <= max_size);
  }

  Iterator first, last;
};

// Null if `index` is out of range.
template <typename T> const T *getValueAs(const void *pack, uint32_t count, uint32_t index) {
  return static_cast<const T *>(getValuePackEntry(pack, count, index, NULL));
}
}
#endif

#endif
