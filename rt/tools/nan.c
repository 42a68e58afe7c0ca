// Where a NaN or an infinity was made from finite operands.
//
// Values are tested by their bits, so that no floating-point flag is raised.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(nan, nans, infinities);
INSTRUMENTOR_WEIGHT(nans, infinities);
// Later, the optimiser computes what the source has guarded, and then throws it away.
INSTRUMENTOR_OPTION(stage, "mid");

#define MATHS                                                                                      \
  "(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow[in]?|r?sqrt|cbrt|hypot|fmod|"        \
  "remainder|"                                                                                     \
  "fma|fmuladd|fdim|[lt]gamma|ldexp|scalbl?n|[jy][01n]|f(add|sub|mul|div|rem)|fptrunc|[su]itofp)"
#define IS_FLOAT(type, sub_type)                                                                   \
  "((" type " >= half && " type " <= fp128) || (" sub_type " >= half && " sub_type " <= fp128))"

INSTRUMENTOR_FILTER(
    post_numeric,
    "opcode == fadd || opcode == fsub || opcode == fmul || opcode == fdiv || opcode == frem");
INSTRUMENTOR_FILTER(post_cast,
                    "opcode == fptrunc || ((opcode == sitofp || opcode == uitofp) && "
                    "(result_type_id == half || result_sub_type_id == half || input_size > 8))");
INSTRUMENTOR_FILTER(
    post_call,
    IS_FLOAT("return_type_id",
             "return_sub_type_id") " && callee_name.matches(\"^(" MATHS "[fl]?|__nv_" MATHS
                                   "f?|__ocml_" MATHS
                                   "_f\\d+|llvm[.](experimental[.]constrained[.]|amdgcn[.]|vector[."
                                   "]reduce[.]|x86[.]\\w+[.])?" MATHS "[.].*)$\")");

#if !INSTRUMENTOR_ON_GPU
INSTRUMENTOR_FLAG_SETTING(stop, false);
#endif

#define INLINE __attribute__((always_inline)) static inline

enum { MOST_OPERANDS = 3 };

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

INLINE bool is_finite(Value value, uint32_t lane) {
  return !value.bytes || !is_float(value.type) ||
         (~bits_of(value, lane) & infinity_of(value.type) >> 1);
}

// For a message. What a double cannot hold becomes its largest value, or 0.
INLINE double shown(Value value, uint32_t lane) {
  enum { DOUBLE_BIAS = 1023, FRACTION_BITS = 52 };
  if (!value.bytes || (!is_float(value.type) && value.type != INSTRUMENTOR_TYPE_INTEGER))
    return 0;
  if (value.type == INSTRUMENTOR_TYPE_INTEGER)
    return value.size < 8 ? *(const int32_t *)value.bytes : (double)*(const int64_t *)value.bytes;
  uint64_t bits = bits_of(value, lane), width = exponent_bits(value.type), magnitude = bits << 1;
  int64_t exponent = (int64_t)(magnitude >> (64 - width));
  if (value.type != INSTRUMENTOR_TYPE_DOUBLE) {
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

INSTRUMENTOR_SELDOM void tell(const struct instrumentor_site *site, bool is_nan,
                              const char *operation, int count, double first, double second,
                              double third) {
  instrumentor_count(site, nans, is_nan);
  instrumentor_count(site, infinities, !is_nan);
  const char *what = is_nan ? "NaN" : "infinity", *in = site->variable ? " in " : "",
             *variable = site->variable ? site->variable : "";
  if (count == 1)
    instrumentor_finding(site, "%s%s%s from %s(%g)", what, in, variable, operation, first);
  else if (count == 2)
    instrumentor_finding(site, "%s%s%s from %s(%g, %g)", what, in, variable, operation, first,
                         second);
  else if (*variable && !INSTRUMENTOR_ON_GPU)
    instrumentor_finding(site, "%s in %s from %s(%g, %g, %g)", what, variable, operation, first,
                         second, third);
  else
    instrumentor_finding(site, "%s from %s(%g, %g, %g)", what, operation, first, second, third);
}

INLINE bool are_all_finite(Value value) {
  bool are_all = true;
  for (uint32_t lane = 0; is_float(value.type) && lane * lane_size(value.type) < value.size; lane++)
    are_all &= is_finite(value, lane);
  return are_all;
}

// A scalar that comes from a vector, as a sum does, depends on all of its lanes.
INLINE void check(const struct instrumentor_site *site, const char *operation, Value result,
                  const Value *operands, int count) {
  for (uint32_t lane = 0; lane * lane_size(result.type) < result.size; lane++) {
    if (__builtin_expect(is_finite(result, lane), 1))
      continue;
    bool is_new = true, is_nan = bits_of(result, lane) << 1 > infinity_of(result.type);
    double numbers[MOST_OPERANDS] = {0};
#pragma unroll
    for (int i = 0; i < MOST_OPERANDS; i++) {
      is_new &= i >= count || (result.size > lane_size(result.type) ? is_finite(operands[i], lane)
                                                                    : are_all_finite(operands[i]));
      numbers[i] = i < count ? shown(operands[i], lane) : 0;
    }
    if (!is_new)
      continue;
    tell(site, is_nan, operation, count, numbers[0], numbers[1], numbers[2]);
#if !INSTRUMENTOR_ON_GPU
    if (stop)
      __builtin_debugtrap();
#endif
  }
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
                                  int32_t result_sub_type_id, int32_t result_size,
                                  const struct instrumentor_site *site) {
  check(site, "convert",
        (Value){result, lane_type(result_type_id, result_sub_type_id), (uint32_t)result_size},
        (Value[MOST_OPERANDS]){
            {input, lane_type(input_type_id, input_sub_type_id), (uint32_t)input_size}},
        1);
}

// A pack does not say what a vector holds, which is what the result does.
void __instrumentor_post_call_ind(char *callee_name, const int64_t *return_value,
                                  int32_t return_value_size, int32_t return_type_id,
                                  int32_t return_sub_type_id, int32_t num_parameters,
                                  const void *parameters, const struct instrumentor_site *site) {
  int32_t type = lane_type(return_type_id, return_sub_type_id);
  Value operands[MOST_OPERANDS];
  ValuePackIterator next;
  initValuePackIterator(&next, parameters, (uint32_t)num_parameters);
#pragma unroll
  for (int i = 0; i < MOST_OPERANDS; i++, nextValuePack(&next)) {
    ValuePackHeader header = getValuePackHeader(&next);
    operands[i] =
        (Value){getValuePackData(&next),
                header.type_id == INSTRUMENTOR_TYPE_FIXED_VECTOR ? type : (int32_t)header.type_id,
                header.size};
  }
  check(site, callee_name, (Value){return_value, type, (uint32_t)return_value_size}, operands,
        num_parameters < MOST_OPERANDS ? num_parameters : MOST_OPERANDS);
}
