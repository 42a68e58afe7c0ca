// Floating-point operations for each source line, by precision. The hooks' arguments are constants,
// so all that is worked out here is gone once they are inlined.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(flops, flops);
INSTRUMENTOR_LABEL(precision);

INSTRUMENTOR_FILTER(
    pre_numeric,
    "opcode == fadd || opcode == fsub || opcode == fmul || opcode == fdiv || opcode == frem");
INSTRUMENTOR_FILTER(pre_atomicrmw, "operation == fadd || operation == fsub");
// clang-format off
INSTRUMENTOR_FILTER(post_call,
    "callee_name.matches(\"^((fma|fmod|sqrt)([fl]|f\\d+x?)?|__div[sdxt]c3|_FortranAMod(ulo)?Real\\d+)$\") || "
    "callee_name.matches(\"^llvm[.]x86[.](sse41[.]dpp[sd]|avx[.]dp[.]ps[.]256)$\") || "
    "callee_name.matches(\"^llvm[.](fma|fmuladd|sqrt|powi)[.]\") || "
    "callee_name.matches(\"^llvm[.]experimental[.]constrained[.](f(add|sub|mul|div|rem|ma|muladd)|sqrt|powi)[.]\") || "
    "callee_name.matches(\"^llvm[.]vector[.]reduce[.]f(add|mul)[.]v\") || "
    "callee_name.matches(\"^llvm[.]amdgcn[.](fdot2|(mfma|smfmac|wmma)[.]f(32|64)[.]\\d+x\\d+x\\d)\") || "
    "callee_name.matches(\"^llvm[.]x86[.]\\w+[.](vfn?m(add|sub)\\w*|addsub|hadd|hsub|add|sub|mul|div|sqrt)[.]p[sdh]\")");
INSTRUMENTOR_FILTER(pre_call,
    "callee_name.matches(\"^_FortranA(Cpp)?((Sum|Product|DotProduct|Matmul\\w*)(Real|Complex)\\d+|Norm2(_\\d+|Dim))$\") || "
    "callee_name.matches(\"^llvm[.]x86[.]\\w+[.](mask[z3]?[.](add|sub|mul|div|sqrt|vfc?m)|(mask[.])?(rcp|rsqrt)|vfn?m\\w+[.]([fs]|bf)|v?dp(bf16|ph)ps)\") || "
    "is_intrinsic && !callee_name.matches(\"^llvm[.]amdgcn[.](mfma|smfmac|wmma)[.](f(32|64)[.]\\d+x\\d+x\\d|i32)\") && "
    "(callee_name.matches(\"^llvm[.]amdgcn[.](mfma|smfmac|s?wmmac?|dot4[.]f32|rcp|rsq|sqrt|fma|fmad|fmul|div[.]fmas)\\b\") || "
    "callee_name.matches(\"^llvm[.]nvvm[.](w?mma[.](?!.*(load|store))|(add|mul|fma|div|rcp|r?sqrt)[.](?!.*i$))\"))");
// clang-format on

static void count(const struct instrumentor_site *site, int32_t type_id, int32_t sub_type_id,
                  int64_t size, uint64_t for_each_lane) {
  // The floating-point types have the lowest ids.
  static const uint8_t lane_sizes[] = {2, 2, 4, 8, 10, 16, 16};
  int32_t precision = sub_type_id == INSTRUMENTOR_TYPE_NONE ? type_id : sub_type_id;
  if (precision >= 0 && precision <= INSTRUMENTOR_TYPE_PPC_FP128)
    instrumentor_count_as(site, flops, (uint64_t)size / lane_sizes[precision] * for_each_lane,
                          getLLVMTypeIDName(precision));
}

void __instrumentor_pre_numeric(int32_t type_id, int32_t sub_type_id, int32_t size,
                                const struct instrumentor_site *site) {
  count(site, type_id, sub_type_id, size, 1);
}

void __instrumentor_pre_atomicrmw(int64_t value_size, int32_t value_type_id,
                                  int32_t value_sub_type_id, const struct instrumentor_site *site) {
  count(site, value_type_id, value_sub_type_id, value_size, 1);
}

// What follows `prefix` in `name`, or null. Unrolled, it folds for a name that is a constant.
__attribute__((always_inline)) static inline const char *after(const char *name,
                                                               const char *prefix) {
  enum { LONGEST_PREFIX = 24 };
#pragma unroll
  for (int i = 0; i < LONGEST_PREFIX; i++) {
    if (!prefix[i])
      return name + i;
    if (name[i] != prefix[i])
      break;
  }
  return NULL;
}

// `digits` is the end of a name such as "llvm.vector.reduce.fadd.v4f64".
__attribute__((always_inline)) static inline uint64_t lane_count(const char *digits) {
  enum { MOST_DIGITS = 4 };
  uint64_t lanes = 0;
#pragma unroll
  for (int i = 0; i < MOST_DIGITS; i++) {
    if (digits[i] < '0' || digits[i] > '9')
      break;
    lanes = lanes * 10 + (uint64_t)(digits[i] - '0');
  }
  return lanes;
}

// The K of a name such as "llvm.amdgcn.mfma.f32.32x32x8f16".
__attribute__((always_inline)) static inline uint64_t inner_dimension(const char *name) {
  enum { FIRST = sizeof "llvm.amdgcn.mfma.f32.", LAST = sizeof "llvm.amdgcn.smfmac.f32.128x128" };
  bool is_second = false;
#pragma unroll
  for (int i = FIRST; i < LAST; i++) {
    if (name[i] == 'x' && is_second)
      return lane_count(name + i + 1);
    is_second |= name[i] == 'x';
  }
  return 0;
}

// The filter lets through reductions, fused multiply-adds, dot and matrix products, and calls that
// do one operation a lane.
__attribute__((always_inline)) static inline uint64_t operations_of(const char *name,
                                                                    int32_t num_parameters) {
  // Each element of the result takes a multiplication and an addition for each pair of factors.
  if (after(name, "llvm.amdgcn."))
    return 2 * (after(name, "llvm.amdgcn.fdot2") ? 2 : inner_dimension(name));
  if (after(name, "llvm.vector.reduce."))
    return lane_count(name + sizeof "llvm.vector.reduce.fadd.v" - 1);
  // In these two families, a third parameter may only be a rounding mode.
  const char *operation = after(name, "llvm.x86.avx512.");
  operation = operation ? operation : after(name, "llvm.x86.avx512fp16.");
  if (operation)
    return after(operation, "vf") ? 2 : 1;
  return num_parameters >= 3 && !after(name, "_Fortran") ? 2 : 1;
}

__attribute__((always_inline)) static inline bool is_power(const char *name) {
  const char *strict = after(name, "llvm.experimental.");
  return after(name, "llvm.powi.") || (strict && after(strict, "constrained.powi."));
}

// A power takes a squaring for each further bit of its exponent, a product for each further 1, and
// a division if that is negative.
__attribute__((always_inline)) static inline uint64_t operations_of_power(const void *parameters) {
  ValuePackHeader header;
  int32_t exponent = *(const int32_t *)getValuePackEntry(parameters, 2, 1, &header);
  uint32_t bits = exponent < 0 ? -(uint32_t)exponent : (uint32_t)exponent;
  return bits ? (uint64_t)(31 - __builtin_clz(bits) + __builtin_popcount(bits) - 1 + (exponent < 0))
              : 0;
}

// As the textbook has it: six products, three sums and two quotients.
static void count_complex_division(const struct instrumentor_site *site, const void *parameters,
                                   uint32_t count) {
  ValuePackHeader part = {0};
  getValuePackEntry(parameters, count, count - 1, &part);
  instrumentor_count_as(site, flops, 11, getLLVMTypeIDName((int32_t)part.type_id));
}

// In each 16 bytes, x86 sums the products of the lanes that the upper half of a mask chooses.
static void count_dot_product(const struct instrumentor_site *site, int32_t precision, int32_t size,
                              const void *parameters) {
  ValuePackHeader header;
  uint8_t mask = *(const uint8_t *)getValuePackEntry(parameters, 3, 2, &header);
  int products = __builtin_popcount(mask & (precision == INSTRUMENTOR_TYPE_DOUBLE ? 0x30 : 0xf0));
  instrumentor_count_as(site, flops,
                        products ? (uint64_t)(2 * products - 1) * (uint64_t)size / 16 : 0,
                        getLLVMTypeIDName(precision));
}

void __instrumentor_post_call(char *callee_name, int32_t return_value_size, int32_t return_type_id,
                              int32_t return_sub_type_id, int32_t num_parameters,
                              const void *parameters, const struct instrumentor_site *site) {
  if (after(callee_name, "__div"))
    count_complex_division(site, parameters, (uint32_t)num_parameters);
  else if (after(callee_name, "llvm.x86.sse41.dp") || after(callee_name, "llvm.x86.avx.dp"))
    count_dot_product(site, return_sub_type_id, return_value_size, parameters);
  else
    count(site, return_type_id, return_sub_type_id, return_value_size,
          is_power(callee_name) ? operations_of_power(parameters)
                                : operations_of(callee_name, num_parameters));
}

void __instrumentor_pre_call(char *callee_name, const struct instrumentor_site *site) {
  instrumentor_pass_over(site, callee_name);
}
