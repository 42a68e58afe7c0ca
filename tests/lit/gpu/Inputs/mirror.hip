// Each work-group reverses its inputs through LDS; the whole grid sums them, weighted.
enum { GROUPS = 2, ITEMS = 8, COPIES = 4 };

__constant__ int weights[2] = {1, 100};

__global__ void mirror(const int *in, int *out, int *total) {
  static __shared__ int tile[ITEMS];
  // Volatile, or the optimiser would keep it in registers.
  volatile int own[COPIES];
  unsigned index = BLOCK * ITEMS + THREAD;
  tile[THREAD] = in[index];
  BARRIER();
  int mirrored = tile[ITEMS - 1 - THREAD];
  for (int i = 0; i < COPIES; i++)
    own[i] = mirrored + i;
  int chosen = own[THREAD % COPIES];
  out[index] = chosen;
  ATOMIC_ADD(total, chosen * weights[THREAD % 2]);
}

int main() {
  int in[GROUPS * ITEMS], out[GROUPS * ITEMS], total = 0;
  for (int i = 0; i < GROUPS * ITEMS; i++)
    in[i] = 10 * i;
  mirror<<<GROUPS, ITEMS>>>(in, out, &total);
  for (int value : out)
    printf("%d ", value);
  printf("total %d\n", total);
}
