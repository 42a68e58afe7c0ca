// Rounds the result of every operation on doubles to a float, to show what precision a program
// needs. The early stage sees the operations before they are folded or vectorised.
//
//   instrumentor cc --stage early --config reduced_precision.json -ffp-contract=off app.c -o app
#include <stdint.h>
#include <string.h>

int64_t __instrumentor_post_numeric(int64_t result) {
  double value;
  memcpy(&value, &result, sizeof value);
  value = (float)value;
  memcpy(&result, &value, sizeof result);
  return result;
}
