// Where a NaN was made from operands that were not NaN, or an infinity from finite ones.
//
// Values are tested by their bits, so that no floating-point flag is raised.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(nan, nans, infinities);
INSTRUMENTOR_WEIGHT(nans, infinities);
// Later, the optimiser computes what the source has guarded, and then throws it away.
INSTRUMENTOR_OPTION(stage, "mid");
INSTRUMENTOR_OPTION(skip_finite_results, true);

// clang-format off
#define MATHS "(a?(sin|cos|tan)(h|pi)?|sincos|atan2(pi)?|exp(2|10)?(m1)?|log(2|10)?(p1)?|log(1p|b)|pow([inr]|10)?"     \
  "|r?sqrt|cbrt|rootn|compoundn|hypot|fmod|remainder|remquo|drem|fma|fmuladd|fdim|[lt]?gamma|ldexp|scalb(l?n)?"        \
  "|next(after|toward|up|down)|[jy][01n]|f(add|sub|mul|div|rem)|fptrunc|[su]itofp)"
#define WIDTH "([fl]|f\\d+x?)?"
#define LIBM "(__)?c?" MATHS WIDTH "(_r)?(_finite)?|cabs" WIDTH "|([fd]|f\\d+x?)(add|sub|mul|div|fma|sqrt)" WIDTH
#define LIBMVEC "_ZGV[a-z]N\\d+v+_(?!sincos)" MATHS "f?"
#define RUNTIMES "__div[sdxt]c3|_FortranA(Mod(ulo)?Real\\d+|(ErfcScaled|Scale|SetExponent)\\d+|[cz]pow[ik]|FPow\\d+[ik])"                 \
  "|__nv_" MATHS "f?|__ocml_" MATHS "_f\\d+"
#define GENERIC "llvm[.](experimental[.]constrained[.]|amdgcn[.]|vector[.]reduce[.])?" MATHS "[.].*"
#define X86 "llvm[.]x86[.]\\w+[.](mask[z3]?[.])?"
#define X86_ARITHMETIC X86 "((h?(add|sub)|addsub|mul|div|r?sqrt(14|28)?|rcp(14|28)?|vfn?m(add|sub)\\w*|scalef|getexp|getmant" \
  "|exp2|dp)[.]?[ps][sdh]|cvt[.]?[ps]d2[.]?[ps]s)\\b.*"
// These move, choose, round or widen values.
#define X86_HARMLESS X86 "(min|max|cmp|u?comi|vcomi|fpclass|range|round|rndscale|reduce|blend|insert|mov|vtest|v?perm|maskload" \
  "|maskstore|gather|scatter|v?cvt(t?[.]?[ps][sdh]2[.]?u?(s?i|dq|qq|w)|[.]?[ps][hs]2[.]?[ps]d|[.]?[ps]h2[.]?[ps]s))"
#define UNDERSTOOD "^(" LIBMVEC "|" RUNTIMES "|" GENERIC "|" X86_ARITHMETIC ")$"
// What may make such values, where we cannot see its operands or read its result.
#define OPAQUE "^(c" MATHS "f(128|64x)|cabsf(128|64x)|_ZGV\\w+_sincosf?|llvm[.]matrix[.]multiply.*|llvm[.]x86[.].*vcvtps2ph.*"                                                \
  "|_FortranA(Cpp)?((Sum|Product|DotProduct)(Real|Complex)\\d+|Norm2_\\d+|Norm2Dim|BesselYn_\\d+|Matmul\\w*(Real|Complex)\\d+))$"
#if INSTRUMENTOR_ON_GPU
#define THROUGH_POINTER ""
#else
#define THROUGH_POINTER "callee_name == null || "
#endif
#define IS_FLOAT(type) "(" type " >= half && " type " <= fp128)"

INSTRUMENTOR_FILTER(post_numeric,
    "opcode == fadd || opcode == fsub || opcode == fmul || opcode == fdiv || opcode == frem");
INSTRUMENTOR_FILTER(post_cast,
    "opcode == fptrunc || ((opcode == sitofp || opcode == uitofp) && "
    "(result_type_id == half || result_sub_type_id == half || input_size > 8))");
INSTRUMENTOR_FILTER(post_atomicrmw, "operation == fadd || operation == fsub");
INSTRUMENTOR_FILTER(post_call,
    "(" IS_FLOAT("return_type_id") " || " IS_FLOAT("return_sub_type_id") " || callee_name.matches(\"^sincos\") || "
    "(return_type_id == struct && callee_name.matches(\"^(_*c|__div|_Fortran|llvm)\"))) && "
    "(callee_name.matches(\"" UNDERSTOOD "\") || (!is_definition && callee_name.matches(\"^(" LIBM ")$\"))) && "
    "!callee_name.matches(\"" OPAQUE "\")");
INSTRUMENTOR_FILTER(pre_call,
    THROUGH_POINTER "callee_name.matches(\"" OPAQUE "\") || (callee_name.matches(\"^" X86 ".*(?<![a-z])([ps][sdh]|bf16)\\b|^" X86 ".*(cvt|dpbf16)\") && "
    "!callee_name.matches(\"^(" X86_ARITHMETIC "|" X86_HARMLESS ")\"))");
// clang-format on

#if !INSTRUMENTOR_ON_GPU
#include <link.h>

INSTRUMENTOR_FLAG_SETTING(stop, false);
#endif

#define INLINE __attribute__((always_inline)) static inline

enum { MOST_OPERANDS = 4 };
// A type beside those of the hooks, which do not tell it from a signed integer.
enum { UNSIGNED = -2 };

// A scalar or a vector. One that is not floating-point is finite.
typedef struct {
  const void *bytes;
  int32_t type;
  uint32_t size;
} Value;

INLINE bool is_float(int32_t type) {
  return type >= INSTRUMENTOR_TYPE_HALF && type <= INSTRUMENTOR_TYPE_FP128;
}

INLINE uint32_t lane_size(int32_t type) {
  return type <= INSTRUMENTOR_TYPE_BFLOAT   ? 2
         : type == INSTRUMENTOR_TYPE_FLOAT  ? 4
         : type == INSTRUMENTOR_TYPE_DOUBLE ? 8
                                            : 16;
}

INLINE uint32_t exponent_bits(int32_t type) {
  return type == INSTRUMENTOR_TYPE_HALF     ? 5
         : type <= INSTRUMENTOR_TYPE_FLOAT  ? 8
         : type == INSTRUMENTOR_TYPE_DOUBLE ? 11
                                            : 15;
}

// The sign, the exponent and as much of the fraction as fits, from the highest bit down.
INLINE uint64_t bits_of(Value value, uint32_t lane) {
  uint32_t size = lane_size(value.type);
  const char *start = (const char *)value.bytes + (value.size > size ? lane * size : 0);
  uint64_t low = 0, high = 0;
  __builtin_memcpy(&low, start, size < 8 ? size : 8);
  if (size <= 8)
    return low << (64 - 8 * size);
  __builtin_memcpy(&high, start + 8, value.type == INSTRUMENTOR_TYPE_X86_FP80 ? 2 : 8);
  // The x87's fraction starts with the bit before the point.
  return value.type == INSTRUMENTOR_TYPE_X86_FP80 ? high << 48 | low << 1 >> 16 : high | (low != 0);
}

INLINE uint64_t infinity_of(int32_t type) {
  return UINT64_MAX << (64 - exponent_bits(type));
}

// An operation is to blame if its result is worse than all of its operands.
typedef enum { FINITE, INFINITE, NOT_A_NUMBER } Kind;

INLINE Kind kind_of(Value value, uint32_t lane) {
  if (!value.bytes || !is_float(value.type) ||
      (~bits_of(value, lane) & infinity_of(value.type) >> 1))
    return FINITE;
  return bits_of(value, lane) << 1 > infinity_of(value.type) ? NOT_A_NUMBER : INFINITE;
}

INLINE uint32_t lane_count(Value value) {
  return !value.bytes           ? 0
         : is_float(value.type) ? (value.size + lane_size(value.type) - 1) / lane_size(value.type)
                                : 1;
}

INLINE Kind worst_kind_of(Value value) {
  Kind worst = FINITE;
  for (uint32_t lane = 0; lane < lane_count(value); lane++)
    worst = kind_of(value, lane) > worst ? kind_of(value, lane) : worst;
  return worst;
}

INLINE double shown_integer(Value value) {
  uint32_t size = value.size < 8 ? value.size : 8, unused_bits = 64 - 8 * size;
  uint64_t bits = 0;
  __builtin_memcpy(&bits, value.bytes, size);
  return value.type == UNSIGNED ? (double)bits
                                : (double)((int64_t)(bits << unused_bits) >> unused_bits);
}

// For a message. What a double cannot hold becomes its largest value, or 0.
INLINE double shown(Value value, uint32_t lane) {
  enum { DOUBLE_BIAS = 1023, FRACTION_BITS = 52 };
  if (value.bytes && (value.type == INSTRUMENTOR_TYPE_INTEGER || value.type == UNSIGNED))
    return shown_integer(value);
  if (!value.bytes || !is_float(value.type))
    return 0;
  uint64_t bits = bits_of(value, lane), width = exponent_bits(value.type), magnitude = bits << 1;
  int64_t exponent = (int64_t)(magnitude >> (64 - width));
  if (kind_of(value, lane) != FINITE) {
    magnitude = infinity_of(INSTRUMENTOR_TYPE_DOUBLE);
  } else if (value.type != INSTRUMENTOR_TYPE_DOUBLE) {
    exponent = exponent ? exponent - (1 << (width - 1)) + 1 + DOUBLE_BIAS : 0;
    magnitude = exponent <= 0                ? 0
                : exponent > 2 * DOUBLE_BIAS ? infinity_of(INSTRUMENTOR_TYPE_DOUBLE) - 2
                                             : (uint64_t)exponent << (FRACTION_BITS + 1) |
                                                   magnitude << width >> (63 - FRACTION_BITS);
  }
  bits = (bits & UINT64_C(1) << 63) | magnitude >> 1;
  double number;
  __builtin_memcpy(&number, &bits, sizeof number);
  return number;
}

// Each format is a finding of its own.
#define FIND(format, ...)                                                                          \
  (is_nan ? instrumentor_finding(site, "NaN" format, __VA_ARGS__)                                  \
          : instrumentor_finding(site, "infinity" format, __VA_ARGS__))

INSTRUMENTOR_SELDOM void tell(const struct instrumentor_site *site, bool is_nan,
                              const char *operation, int count, double first, double second,
                              double third, double fourth) {
  instrumentor_count(site, nans, is_nan);
  instrumentor_count(site, infinities, !is_nan);
  const char *in = site->variable ? " in " : "", *variable = site->variable ? site->variable : "";
  if (count == 1)
    FIND("%s%s from %s(%g)", in, variable, operation, first);
  else if (count == 2)
    FIND("%s%s from %s(%g, %g)", in, variable, operation, first, second);
  else if (count == 4)
    FIND(" from %s(%g, %g, %g, %g)", operation, first, second, third, fourth);
  else
    FIND("%s%s from %s(%g, %g, %g)", in, variable, operation, first, second, third);
}

INLINE void blame(const struct instrumentor_site *site, Kind kind, const char *operation, int count,
                  const double *numbers) {
  tell(site, kind == NOT_A_NUMBER, operation, count, numbers[0], numbers[1], numbers[2],
       numbers[3]);
#if !INSTRUMENTOR_ON_GPU
  if (stop)
    __builtin_debugtrap();
#endif
}

// Each lane of the result comes from that lane of the operands.
INLINE void check(const struct instrumentor_site *site, const char *operation, Value result,
                  const Value *operands, int count) {
  for (uint32_t lane = 0; lane < lane_count(result); lane++) {
    Kind kind = kind_of(result, lane);
    if (__builtin_expect(kind == FINITE, 1))
      continue;
    bool is_new = true;
    double numbers[MOST_OPERANDS] = {0};
#pragma unroll
    for (int i = 0; i < MOST_OPERANDS; i++) {
      is_new &= i >= count || kind_of(operands[i], lane) < kind;
      numbers[i] = i < count ? shown(operands[i], lane) : 0;
    }
    if (is_new)
      blame(site, kind, operation, count, numbers);
  }
}

// Any part of the result may come from any part of the operands, as in a sum or a complex number.
INLINE void check_as_whole(const struct instrumentor_site *site, const char *operation,
                           Value result, const Value *operands, int count) {
  Kind kind = worst_kind_of(result);
  double numbers[MOST_OPERANDS] = {0};
  int number_count = 0;
  for (int i = 0; i < count; i++) {
    if (worst_kind_of(operands[i]) >= kind)
      return;
    for (uint32_t lane = 0; lane < lane_count(operands[i]) && number_count < MOST_OPERANDS; lane++)
      numbers[number_count++] = shown(operands[i], lane);
  }
  blame(site, kind, operation, number_count, numbers);
}

// The processor's horizontal operations work on each block of this many bytes by itself.
enum { BLOCK_SIZE = 16 };

INLINE Value part_of(Value value, uint32_t offset, uint32_t size) {
  return (Value){(const char *)value.bytes + offset, value.type, size};
}

// A block of the result has the sums of the first operand's pairs, and then those of the second's.
INLINE void check_pairs(const struct instrumentor_site *site, const char *operation, Value result,
                        const Value *operands) {
  uint32_t size = lane_size(result.type);
  for (uint32_t offset = 0; offset < result.size; offset += size) {
    uint32_t within = offset % BLOCK_SIZE;
    Value pair = part_of(operands[2 * within / BLOCK_SIZE],
                         offset - within + 2 * within % BLOCK_SIZE, 2 * size);
    check_as_whole(site, operation, part_of(result, offset, size), &pair, 1);
  }
}

// The upper half of the third operand, a byte, says which lanes of each block take part.
INLINE void check_dot_product(const struct instrumentor_site *site, const char *operation,
                              Value result, const Value *operands) {
  uint32_t size = lane_size(result.type), lanes = *(const uint8_t *)operands[2].bytes >> 4;
  for (uint32_t offset = 0; offset < result.size; offset += BLOCK_SIZE) {
    char factors[2][BLOCK_SIZE];
    for (uint32_t side = 0; side < 2; side++)
      for (uint32_t i = 0; i < BLOCK_SIZE; i++)
        factors[side][i] =
            lanes >> i / size & 1 ? ((const char *)operands[side].bytes)[offset + i] : 0;
    check_as_whole(
        site, operation, part_of(result, offset, BLOCK_SIZE),
        (Value[]){{factors[0], result.type, BLOCK_SIZE}, {factors[1], result.type, BLOCK_SIZE}}, 2);
  }
}

INLINE Value first_lane_of(Value value) {
  return value.bytes ? part_of(value, 0, lane_size(value.type)) : value;
}

INLINE int32_t lane_type(int32_t type, int32_t sub_type) {
  return sub_type == INSTRUMENTOR_TYPE_NONE ? type : sub_type;
}

INLINE void check_numeric(int32_t type, int32_t size, int32_t opcode, const void *left,
                          const void *right, const void *result,
                          const struct instrumentor_site *site) {
  const char *operation = opcode == INSTRUMENTOR_OPCODE_FADD   ? "add"
                          : opcode == INSTRUMENTOR_OPCODE_FSUB ? "subtract"
                          : opcode == INSTRUMENTOR_OPCODE_FMUL ? "multiply"
                          : opcode == INSTRUMENTOR_OPCODE_FDIV ? "divide"
                                                               : "remainder";
  if (is_float(type))
    check(site, operation, (Value){result, type, (uint32_t)size},
          (Value[MOST_OPERANDS]){{left, type, (uint32_t)size}, {right, type, (uint32_t)size}}, 2);
}

void __instrumentor_post_numeric(int32_t type_id, int32_t sub_type_id, int32_t size, int32_t opcode,
                                 int64_t left, int64_t right, int64_t result,
                                 const struct instrumentor_site *site) {
  check_numeric(lane_type(type_id, sub_type_id), size, opcode, &left, &right, &result, site);
}

void __instrumentor_post_numeric_ind(int32_t type_id, int32_t sub_type_id, int32_t size,
                                     int32_t opcode, const int64_t *left, const int64_t *right,
                                     const int64_t *result, const struct instrumentor_site *site) {
  check_numeric(lane_type(type_id, sub_type_id), size, opcode, left, right, result, site);
}

void __instrumentor_post_cast_ind(const int64_t *input, int32_t input_type_id,
                                  int32_t input_sub_type_id, int32_t input_size,
                                  const int64_t *result, int32_t result_type_id,
                                  int32_t result_sub_type_id, int32_t result_size, int32_t opcode,
                                  const struct instrumentor_site *site) {
  check(site, "convert",
        (Value){result, lane_type(result_type_id, result_sub_type_id), (uint32_t)result_size},
        (Value[MOST_OPERANDS]){{input,
                                opcode == INSTRUMENTOR_OPCODE_UITOFP
                                    ? UNSIGNED
                                    : lane_type(input_type_id, input_sub_type_id),
                                (uint32_t)input_size}},
        1);
}

// The sum is not returned, so it is worked out again.
void __instrumentor_post_atomicrmw_ind(const int64_t *operand, const int64_t *previous,
                                       int32_t value_type_id, int32_t operation,
                                       const struct instrumentor_site *site) {
  bool adds = operation == INSTRUMENTOR_OPERATION_FADD;
  union {
    float narrow;
    double wide;
  } left, right, result;
  if (value_type_id != INSTRUMENTOR_TYPE_FLOAT && value_type_id != INSTRUMENTOR_TYPE_DOUBLE) {
    instrumentor_pass_over(site, "an atomic sum that is not of one float or double");
    return;
  }
  __builtin_memcpy(&left, previous, lane_size(value_type_id));
  __builtin_memcpy(&right, operand, lane_size(value_type_id));
  if (value_type_id == INSTRUMENTOR_TYPE_FLOAT)
    result.narrow = adds ? left.narrow + right.narrow : left.narrow - right.narrow;
  else
    result.wide = adds ? left.wide + right.wide : left.wide - right.wide;
  check_numeric(value_type_id, (int32_t)lane_size(value_type_id),
                adds ? INSTRUMENTOR_OPCODE_FADD : INSTRUMENTOR_OPCODE_FSUB, &left, &right, &result,
                site);
}

// No name that this is asked about is in GPU code.
static bool mentions(const char *name, const char *word) {
  for (size_t matched = 0; !INSTRUMENTOR_ON_GPU && name[matched];)
    if (name[matched] != word[matched])
      name++, matched = 0;
    else if (!word[++matched])
      return true;
  return false;
}

#if __LDBL_MANT_DIG__ == 64
enum { LONG_DOUBLE = INSTRUMENTOR_TYPE_X86_FP80 };
#else
enum { LONG_DOUBLE = INSTRUMENTOR_TYPE_FP128 };
#endif

// A struct is a pair, such as a complex number.
INLINE Value returned(const void *bytes, int32_t type, int32_t size) {
  if (type == INSTRUMENTOR_TYPE_STRUCT)
    type = size == 8    ? INSTRUMENTOR_TYPE_FLOAT
           : size == 16 ? INSTRUMENTOR_TYPE_DOUBLE
                        : LONG_DOUBLE;
  return (Value){bytes, type, (uint32_t)size};
}

// A pack does not say what a vector holds. An operand has the result's type of lane, except in a
// conversion.
INLINE Value operand_at(const ValuePackIterator *next, const char *name, Value result) {
  ValuePackHeader header = getValuePackHeader(next);
  Value operand = {getValuePackData(next), (int32_t)header.type_id, header.size};
  if (operand.type == INSTRUMENTOR_TYPE_POINTER)
    return *name == 'c'
               ? (Value){*(void *const *)operand.bytes, LONG_DOUBLE, 2 * lane_size(LONG_DOUBLE)}
               : (Value){0};
  if (operand.type == INSTRUMENTOR_TYPE_FIXED_VECTOR || operand.type == INSTRUMENTOR_TYPE_ARRAY)
    operand.type = next->index < 2 && mentions(name, next->index ? "sd2" : "pd2")
                       ? INSTRUMENTOR_TYPE_DOUBLE
                       : result.type;
  return operand;
}

INLINE bool mixes_lanes(const char *name) {
  return (*name == 'c' && !INSTRUMENTOR_ON_GPU) || mentions(name, "_FortranA");
}

INSTRUMENTOR_SELDOM void check_call(const struct instrumentor_site *site, const char *name,
                                    const void *result_bytes, int32_t result_type,
                                    int32_t result_size, const void *parameters,
                                    int32_t parameter_count) {
  Value result = {result_bytes, result_type, (uint32_t)result_size}, operands[MOST_OPERANDS];
  ValuePackIterator next;
  initValuePackIterator(&next, parameters, (uint32_t)parameter_count);
  int count = 0;
#if INSTRUMENTOR_ON_GPU
#pragma unroll
#endif
  for (int i = 0; i < MOST_OPERANDS; i++, nextValuePack(&next)) {
    operands[i] = operand_at(&next, name, result);
    count = operands[i].bytes ? i + 1 : count;
  }
  if (mentions(name, ".hadd") || mentions(name, ".hsub"))
    check_pairs(site, name, result, operands);
  else if (mentions(name, ".dp"))
    check_dot_product(site, name, result, operands);
  else if (mentions(name, "sd2")) // The other lanes are the first operand's.
    check_as_whole(site, name, first_lane_of(result),
                   (Value[]){first_lane_of(operands[1]), first_lane_of(operands[2])},
                   mentions(name, "mask") ? 2 : 1);
  else if (mentions(name, "pd2")) // A mask takes some lanes from the second operand.
    check(site, name, result, operands, mentions(name, "mask") ? 2 : 1);
  else if (mixes_lanes(name) ||
           (is_float(operands[0].type) && lane_count(operands[0]) != lane_count(result)) ||
           lane_count(operands[1]) > lane_count(result))
    check_as_whole(site, mentions(name, "__div") ? "complex divide" : name, result, operands,
                   count);
  else
    check(site, name, result, operands, count);
}

// For sincos, which stores its results.
INLINE Value first_stored(const void *parameters, int32_t count) {
  ValuePackHeader angle, place;
  getValuePackEntry(parameters, (uint32_t)count, 0, &angle);
  const void *address = getValuePackEntry(parameters, (uint32_t)count, 1, &place);
  return address && place.type_id == INSTRUMENTOR_TYPE_POINTER
             ? (Value){*(void *const *)address, (int32_t)angle.type_id, angle.size}
             : (Value){0};
}

void __instrumentor_post_call_ind(char *callee_name, const int64_t *return_value,
                                  int32_t return_value_size, int32_t return_type_id,
                                  int32_t return_sub_type_id, int32_t num_parameters,
                                  const void *parameters, const struct instrumentor_site *site) {
  Value result =
      return_value_size
          ? returned(return_value, lane_type(return_type_id, return_sub_type_id), return_value_size)
          : first_stored(parameters, num_parameters);
  if (__builtin_expect(worst_kind_of(result) != FINITE, 0))
    check_call(site, callee_name, result.bytes, result.type, (int32_t)result.size, parameters,
               num_parameters);
}

#if INSTRUMENTOR_ON_GPU
void __instrumentor_pre_call(char *callee_name, const struct instrumentor_site *site) {
  instrumentor_pass_over(site, callee_name);
}
#else
static uintptr_t libm_start, libm_size;

static int note_libm(struct dl_phdr_info *file, size_t size, void *context) {
  (void)size, (void)context;
  for (int i = 0; i < file->dlpi_phnum && mentions(file->dlpi_name, "/libm.so"); i++)
    if (file->dlpi_phdr[i].p_type == PT_LOAD && file->dlpi_phdr[i].p_flags & PF_X) {
      libm_start = file->dlpi_addr + file->dlpi_phdr[i].p_vaddr;
      libm_size = file->dlpi_phdr[i].p_memsz;
    }
  return 0;
}

INSTRUMENTOR_ON_PROCESS_START {
  dl_iterate_phdr(note_libm, NULL);
}

INSTRUMENTOR_SELDOM void disclaim_pointers(void) {
  libm_size = 0;
  instrumentor_caution("The program calls the maths library through a pointer. What such a call "
                       "makes is not in these numbers.");
}

// To look at the result of a call through a pointer would keep it from becoming a jump.
void __instrumentor_pre_call(void *callee, char *callee_name,
                             const struct instrumentor_site *site) {
  if (callee_name)
    instrumentor_pass_over(site, callee_name);
  else if ((uintptr_t)callee - libm_start < libm_size)
    disclaim_pointers();
}
#endif
