// Rust's `async` code. An `async fn` is two functions: one makes the future, and the other has the
// body, and is called for each poll. Coverage counts the source's one call, and no poll.
#ifndef PLAN_FUTURES_H
#define PLAN_FUTURES_H

#include "ir/locations.h"

// The code of one function that stands for no line. All zeros mean that there is no such code.
typedef struct {
  // The body's code up to here only repeats the head of its `async fn` or closure.
  unsigned last_line_of_head;
  // The future's maker returns at this line, though the last brace runs only when the body is done.
  unsigned line_of_last_brace;
  // Holds the places whose code runs at each poll, or before the first.
  Map hidden_places;
} FutureParts;

// These are for functions of Rust.
bool function_polls_future(Locator *locator, LLVMValueRef function);
FutureParts future_parts_find(Locator *locator, LLVMValueRef function);

bool future_parts_hide_place_of(const FutureParts *parts, LLVMValueRef instruction);
bool future_parts_have(const FutureParts *parts, LLVMValueRef instruction);
void future_parts_finish(FutureParts *parts);

#endif
