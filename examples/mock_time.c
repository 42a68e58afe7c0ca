// Makes `time` return a fixed value, without calling it.
//
//   instrumentor cc --runtime mock_time.c app.c -o app
#include <instrumentor/tool.h>
#include <time.h>

INSTRUMENTOR_FILTER(pre_call, "callee_name == \"time\"");

static time_t fixed_time(time_t *copy) {
  const time_t start_of_2000 = 946684800;
  if (copy)
    *copy = start_of_2000;
  return start_of_2000;
}

void *__instrumentor_pre_call(void *callee) {
  (void)callee;
  return fixed_time;
}
