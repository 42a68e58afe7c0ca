// A 32-bit processor calls these for 64-bit numbers, and the core links no library.
#include <stdint.h>

#if UINTPTR_MAX == UINT32_MAX
uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) {
  if (!((dividend | divisor) >> 32))
    return (uint32_t)dividend / (uint32_t)divisor;
  uint64_t quotient = 0;
  for (int bit = __builtin_clzll(divisor); bit >= 0; bit--)
    if (dividend >= divisor << bit) {
      dividend -= divisor << bit;
      quotient |= UINT64_C(1) << bit;
    }
  return quotient;
}

// The optimiser must not recognise this as a remainder.
__attribute__((optnone)) uint64_t __umoddi3(uint64_t dividend, uint64_t divisor) {
  return dividend - __udivdi3(dividend, divisor) * divisor;
}
#endif
