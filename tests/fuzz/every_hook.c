// Makes the rewriter declare as many hooks as portable C can, in both of their forms.
typedef int Lanes __attribute__((vector_size(16)));
typedef float RealLanes __attribute__((vector_size(16)));

struct Block {
  long words[9];
};

int counter;
struct Block first, second;

RealLanes wide(Lanes left, Lanes right);
int narrow(int amount);

RealLanes wide(Lanes left, Lanes right) {
  return __builtin_convertvector(left + (left < right), RealLanes);
}

int narrow(int amount) {
  if (amount < 0)
    __builtin_unreachable();
  first = second;
  __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED);
  __atomic_compare_exchange_n(&counter, &amount, 0, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return (int)wide((Lanes){amount}, (Lanes){0})[0] + amount;
}
