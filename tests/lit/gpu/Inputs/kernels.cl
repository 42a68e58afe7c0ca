// Every address space, wide values, a structure as an argument, a call, atomics and a barrier.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct {
  float4 scale;
  int shifts[5];
} Settings;

constant int table[4] = {3, 1, 4, 1};
global int launches;

__attribute__((noinline)) float4 blend(const float4 *from, private int *steps, half weight) {
  return *from * (float)weight + (float)steps[1];
}

kernel void smooth(global float4 *data, local float4 *tile, constant int *order, Settings settings) {
  local int done;
  int item = __builtin_amdgcn_workitem_id_x(), steps[8] = {0}, expected = 0;
  tile[item] = data[order[item]] * settings.scale;
  __builtin_amdgcn_s_barrier();
  for (int i = 0; i < item % 8; i++)
    steps[i] = table[i % 4] << settings.shifts[i % 5];
  data[item] = blend(item & 1 ? (float4 *)tile : (float4 *)data, steps, (half)item);
  __scoped_atomic_fetch_add(&done, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __atomic_compare_exchange_n(&launches, &expected, done, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
