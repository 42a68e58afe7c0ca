// Floating-point operations for each source line, by precision. The hooks' arguments are constants,
// so once they are inlined each is a single add.
#include "core/counters.h"

#include <stdbool.h>

// The floating-point types have the lowest ids.
enum { PRECISIONS = INSTRUMENTOR_TYPE_PPC_FP128 + 1 };

const int32_t __instrumentor_site_state_size = PRECISIONS * sizeof(uint64_t);

typedef const struct instrumentor_site Site;

__attribute__((always_inline)) static inline void
count(Site *site, int32_t type_id, int32_t sub_type_id, int64_t size, uint64_t for_each_lane) {
  static const uint8_t lane_sizes[PRECISIONS] = {2, 2, 4, 8, 10, 16, 16};
  int32_t precision = sub_type_id == INSTRUMENTOR_TYPE_NONE ? type_id : sub_type_id;
  if (precision >= 0 && precision < PRECISIONS)
    counter_add((uint64_t *)site->state + precision,
                (uint64_t)size / lane_sizes[precision] * for_each_lane);
}

void __instrumentor_pre_numeric(int32_t type_id, int32_t sub_type_id, int32_t size, Site *site) {
  count(site, type_id, sub_type_id, size, 1);
}

void __instrumentor_pre_atomicrmw(int64_t value_size, int32_t value_type_id,
                                  int32_t value_sub_type_id, Site *site) {
  count(site, value_type_id, value_sub_type_id, value_size, 1);
}

// In "llvm.vector.reduce.fadd.v4f64" the number after the last ".v" counts the lanes.
__attribute__((always_inline)) static inline uint64_t reduced_lanes(const char *name) {
  const char *digit = name + sizeof "llvm.vector.reduce.fadd.v" - 1;
  uint64_t lanes = 0;
#pragma unroll
  for (int i = 0; i < 4; i++, digit++) {
    if (*digit < '0' || *digit > '9')
      break;
    lanes = lanes * 10 + (uint64_t)(*digit - '0');
  }
  return lanes;
}

// The filter lets through reductions, fused multiply-adds, and calls that do one operation a lane.
// Single letters of the name tell them apart, because those fold without a C library.
__attribute__((always_inline)) static inline uint64_t operations_of(const char *name,
                                                                    int32_t num_parameters) {
  if (num_parameters == 2 && name[0] == 'l' && name[sizeof "llvm." - 1] == 'v')
    return reduced_lanes(name);
  // The third parameter of "llvm.x86.avx512.add.ps" is a rounding mode.
  bool takes_rounding = name[0] == 'l' && name[sizeof "llvm." - 1] == 'x' &&
                        name[sizeof "llvm.x86.avx512" - 1] == '.' &&
                        name[sizeof "llvm.x86.avx512.add" - 1] == '.';
  return num_parameters >= 3 && !takes_rounding ? 2 : 1;
}

void __instrumentor_post_call(char *callee_name, int32_t return_value_size, int32_t return_type_id,
                              int32_t return_sub_type_id, int32_t num_parameters, Site *site) {
  count(site, return_type_id, return_sub_type_id, return_value_size,
        operations_of(callee_name, num_parameters));
}

#if !INSTRUMENTOR_ON_GPU

const Tool tool = {.name = "flops", .records_key = "records"};

void tool_drain_module(const Module *module) {
  for (int32_t i = 0; i < module->count; i++)
    for (int32_t precision = 0; precision < PRECISIONS; precision++) {
      Site *site = module->sites[i];
      uint64_t flops = counter_take((uint64_t *)site->state + precision);
      if (!flops)
        continue;
      record_begin();
      record_place(site->function, site->file, site->line);
      record_string("precision", getLLVMTypeIDName(precision));
      record_number("flops", flops);
      record_end();
    }
}

#endif
