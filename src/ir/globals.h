// Symbols: their linkage, and the lists of constructors and destructors.
#ifndef IR_GLOBALS_H
#define IR_GLOBALS_H

#include "ir/target.h"
#include "support/map.h"

#define CONSTRUCTORS "llvm.global_ctors"
#define DESTRUCTORS "llvm.global_dtors"

bool global_is_local(LLVMValueRef global);
// False also where the body is only a copy of a definition that lives elsewhere.
bool global_is_defined_here(LLVMValueRef global);
// A definition for which the linker takes no other module's copy, as it may for a weak or inline
// one.
bool global_is_sole_definition(LLVMValueRef global);
// Any kind of symbol, or null.
LLVMValueRef global_find(LLVMModuleRef module, const char *name);

// The functions and the variables. The caller finishes the list.
Values module_symbols(LLVMModuleRef module);
// An alias counts as a cast.
LLVMValueRef constant_without_casts(LLVMValueRef constant);
// Null unless it is a function.
LLVMValueRef ifunc_resolver(LLVMValueRef ifunc);
// The variable's contents, if they are a string with a terminator; else null.
const char *variable_string(LLVMValueRef variable);
// The symbol that a constant address points into, and how far; null for any other value.
LLVMValueRef constant_base(const Target *target, LLVMValueRef address, uint64_t *offset);

// Names the symbol, in characters that the target's assembler takes.
PRINTF_LIKE(3) void global_rename(const Target *target, LLVMValueRef global, const char *format,
                                  ...);
// Has the linker keep one of all the definitions with this name.
void global_make_mergeable(const Target *target, LLVMValueRef global, LLVMLinkage linkage);
// Lets the dynamic linker bind the symbol to another library's copy. Returns its successor.
LLVMValueRef variable_make_preemptible(LLVMValueRef variable);
// Keeps optimisation from removing or internalising the symbols.
void globals_keep(const LLVMValueRef *globals, size_t count);
// Undoes that for the keys of the map.
void globals_release(LLVMModuleRef module, const Map *globals);
// The linker keeps it too.
void global_keep_in_link(LLVMValueRef global);
// An unnamed private variable in the target's address space for globals.
LLVMValueRef variable_add_private(LLVMModuleRef module, LLVMValueRef initializer, bool is_constant);
// An unnamed internal function that does not unwind, with an empty entry block.
LLVMValueRef function_add_internal(LLVMModuleRef module, LLVMTypeRef *parameters, unsigned count);
LLVMValueRef function_add_internal_of_type(LLVMModuleRef module, LLVMTypeRef type);
// The function of that name, which is declared as one that does not unwind if there is none.
LLVMValueRef function_declare(LLVMModuleRef module, const char *name, LLVMTypeRef type);
// The definition that asks least of the CPU, as a model for code that we add. Null if none asks.
LLVMValueRef function_with_fewest_features(LLVMModuleRef module);
// Compiles a function that we add as that definition is, so that any code may call it.
void function_adopt_fewest_features(LLVMValueRef function);

typedef struct {
  unsigned priority;
  LLVMValueRef function, key;
} Structor;
typedef VECTOR(Structor) Structors;

// Removes the list called CONSTRUCTORS or DESTRUCTORS, and returns what it held.
Structors structors_take(LLVMModuleRef module, const char *list);
void structors_append(LLVMModuleRef module, const char *list, const Structor *added, size_t count);

#endif
