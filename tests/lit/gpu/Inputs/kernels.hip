// What C++ adds: templates, virtual calls, copies of structures, and LDS of both kinds.
struct Shape {
  __device__ virtual double area() const { return 0; }
};

struct Square : Shape {
  double side;
  __device__ Square(double side) : side(side) {}
  __device__ double area() const override { return side * side; }
};

struct Row {
  long cells[12];
};

__device__ Row last;
__constant__ Row first = {{1, 2, 3}};
__shared__ float common[64];
extern __shared__ char dynamic[];

__attribute__((noinline)) __device__ double measure(const Shape &shape) {
  return shape.area() + common[THREAD];
}

template <typename T> __global__ void gather(T *out, Row row, bool is_first) {
  Row own = is_first ? first : row;
  own.cells[THREAD % 12] += dynamic[THREAD] + __builtin_amdgcn_readfirstlane(THREAD);
  common[THREAD] = __builtin_sqrtf(own.cells[BLOCK % 12]);
  BARRIER();
  last = own;
  if (!out)
    __builtin_trap();
  ATOMIC_ADD(out, measure(Square(own.cells[1])));
}

template __global__ void gather(float *, Row, bool);
