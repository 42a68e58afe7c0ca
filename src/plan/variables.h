// What the programmer calls the memory that is accessed, or the value that is computed.
#ifndef PLAN_VARIABLES_H
#define PLAN_VARIABLES_H

#include "ir/locations.h"
#include "ir/target.h"

// Start with the first two set.
typedef struct {
  Locator *locator;
  const Target *target;
  // The function that the two maps are of. They lead to DILocalVariables: from the address of each,
  // and from the values that they take.
  LLVMValueRef function;
  Map by_address, by_value;
  // From types to themselves if they are signed, and otherwise to the locator.
  Map signedness;
} Variables;

// The strings are the locator's, and null where unknown.
typedef struct {
  const char *variable, *field, *type_name;
  bool is_signed;
} Naming;

// `function` is null outside any. `size` is 0 if it is not known.
Naming variables_name_memory(Variables *variables, LLVMValueRef function, LLVMValueRef pointer,
                             uint64_t size);
// Of a whole alloca or global.
Naming variables_name_object(Variables *variables, LLVMValueRef function, LLVMValueRef object);
Naming variables_name_value(Variables *variables, LLVMValueRef instruction);
// Where the alloca's variable is declared, or failing that where its life starts.
SourcePlace variables_locate(Variables *variables, LLVMValueRef alloca);
void variables_finish(Variables *variables);

#endif
