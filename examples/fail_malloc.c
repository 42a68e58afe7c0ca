// Makes the nth call of malloc fail, to test the code that handles that.
//
//   instrumentor cc --config fail_malloc.json app.c -o app && FAIL_MALLOC=3 ./app
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

static atomic_long calls;

int64_t __instrumentor_post_call(int64_t return_value) {
  const char *chosen = getenv("FAIL_MALLOC");
  if (!chosen || ++calls != strtol(chosen, NULL, 10))
    return return_value;
  free((void *)(intptr_t)return_value); // NOLINT(performance-no-int-to-ptr)
  errno = ENOMEM;
  return 0;
}
