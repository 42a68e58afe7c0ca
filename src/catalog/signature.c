#include "catalog/signature.h"

bool choice_has_form(const Choice *choice, Form form) {
  FOR_EACH (argument, choice->hook)
    if (argument->may_be_indirect && choice->enabled & argument_bit(choice->hook, argument))
      return true;
  return form == FORM_DIRECT;
}

bool choice_has_role(const Choice *choice, Role role) {
  return choice->enabled & hook_role_set(choice->hook, role);
}

ArgumentSet choice_replaced(const Choice *choice) {
  return choice->hook->returns_info ? 0 : choice->enabled & choice->replaced;
}

Signature signature_of(const Choice *choice, Form form) {
  const Hook *hook = choice->hook;
  Signature signature = {.hook = hook, .phase = choice->phase, .form = form};
  ArgumentSet replaced = choice_replaced(choice);
  // A function has one result, so several replaced values all go through slots.
  ArgumentSet values = replaced & ~hook_role_set(hook, ROLE_PACK);
  bool replaces_several = values & (values - 1);

  FOR_EACH (argument, hook) {
    if (!(choice->enabled & argument_bit(hook, argument)))
      continue;
    bool is_replaced = replaced & argument_bit(hook, argument);
    Parameter parameter = {.argument = argument, .type = argument->type};
    if (form == FORM_INDIRECT && argument->may_be_indirect)
      parameter.type = ABI_VALUE_SLOT;
    else if (is_replaced && replaces_several && argument->type != ABI_PACK)
      parameter.type = argument->type == ABI_POINTER ? ABI_POINTER_SLOT : ABI_VALUE_SLOT;
    parameter.is_read_back =
        is_replaced && (parameter.type != argument->type || argument->type == ABI_PACK);
    if (is_replaced && !parameter.is_read_back) {
      signature.returned = argument;
      signature.result = argument->type;
    }
    signature.items[signature.count++] = parameter;
  }
  if (hook->returns_info && !choice->gives_no_info)
    signature.result = ABI_POINTER;
  return signature;
}

char *signature_name(const Signature *signature, const char *prefix) {
  return string_format("%s%s_%s%s", prefix, phase_name(signature->phase), signature->hook->name,
                       signature->form == FORM_INDIRECT ? "_ind" : "");
}

void parameter_append_name(Text *text, const Parameter *parameter) {
  text_append(text, parameter->argument->name);
  if (parameter->type != parameter->argument->type)
    text_append(text, "_ptr");
}

void signature_append(Text *text, const Signature *signature, const char *prefix) {
  char *name = signature_name(signature, prefix);
  text_printf(text, "%s%s(", abi_type_spelling(signature->result), name);
  free(name);
  FOR_EACH (parameter, signature) {
    text_append(text, parameter == signature->items ? "" : ", ");
    text_append(text, abi_type_spelling(parameter->type));
    parameter_append_name(text, parameter);
  }
  text_append(text, signature->count ? ")" : "void)");
}

const char *abi_type_spelling(AbiType type) {
  static const char *const spellings[] = {
      [ABI_VOID] = "void ",
      [ABI_I8] = "int8_t ",
      [ABI_I32] = "int32_t ",
      [ABI_I64] = "int64_t ",
      [ABI_POINTER] = "void *",
      [ABI_STRING] = "char *",
      [ABI_PACK] = "void *",
      [ABI_SITE] = "const struct instrumentor_site *",
      [ABI_SITES] = "const struct instrumentor_site *const *",
      [ABI_VALUE_SLOT] = "int64_t *",
      [ABI_POINTER_SLOT] = "void **",
      [ABI_NUMBERS] = "const int64_t *",
      [ABI_TAG_SLOT] = "int64_t *",
      [ABI_MEMO_SLOT] = "int64_t *",
  };
  return spellings[type];
}
