// A call of a library's function that we pass on without knowing its type.
#ifndef RT_SERVICES_WORD_CALLS_H
#define RT_SERVICES_WORD_CALLS_H

#include <stdint.h>

// Six will do for the allocators and for threads. Passing on too many does no harm.
#define WORD_PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define WORD_ARGUMENTS a, b, c, d, e, f
typedef uintptr_t WordFunction(WORD_PARAMETERS);

typedef struct {
  uintptr_t arguments[6];
  WordFunction *function;
} WordCall;

static inline uintptr_t word_call_make(const WordCall *call) {
  const uintptr_t *each = call->arguments;
  return call->function(each[0], each[1], each[2], each[3], each[4], each[5]);
}

#endif
