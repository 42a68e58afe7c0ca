// The C signature that a choice of arguments gives a hook.
#ifndef CATALOG_SIGNATURE_H
#define CATALOG_SIGNATURE_H

#include "catalog/hooks.h"
#include "support/text.h"

// A hook is direct, or it is the _ind twin that takes wide values through slots.
typedef enum { FORM_DIRECT, FORM_INDIRECT, FORM_COUNT } Form;

typedef struct {
  const Hook *hook;
  Phase phase;
  ArgumentSet enabled, replaced;
  // A linked base_pointer_info hook may return nothing, as with LLVM's pass.
  bool gives_no_info;
} Choice;

typedef struct {
  const Argument *argument;
  // The argument's own type, or a slot that holds it.
  AbiType type;
  // The program goes on with what the hook leaves in the slot or pack.
  bool is_read_back;
} Parameter;

typedef struct {
  const Hook *hook;
  Phase phase;
  Form form;
  AbiType result;
  // The argument that the result replaces, if any.
  const Argument *returned;
  Parameter items[MOST_ARGUMENTS];
  size_t count;
} Signature;

bool choice_has_form(const Choice *choice, Form form);
bool choice_has_role(const Choice *choice, Role role);
// The arguments that are really replaced.
ArgumentSet choice_replaced(const Choice *choice);
Signature signature_of(const Choice *choice, Form form);

// The result is the caller's to free.
char *signature_name(const Signature *signature, const char *prefix);
// As in "void *__instrumentor_pre_load(void *pointer, int32_t id)".
void signature_append(Text *text, const Signature *signature, const char *prefix);
void parameter_append_name(Text *text, const Parameter *parameter);
// The C type, spelt so that a name can follow at once.
const char *abi_type_spelling(AbiType type);

#endif
