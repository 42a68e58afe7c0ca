#include "link/inspect.h"

#include "ir/attributes.h"
#include "ir/compat.h"
#include "ir/globals.h"
#include "ir/locations.h"
#include "ir/types.h"

enum { VARIABLE_SCOPE = 0, VARIABLE_NAME = 1, VARIABLE_TYPE = 3, SUBPROGRAM_RETAINED_NODES = 7 };
enum { DW_TAG_POINTER_TYPE = 0x0f, DW_TAG_CONST_TYPE = 0x26 };

static char *spell_type(LLVMTypeRef type) {
  if (type_is(type, LLVMPointerTypeKind) && LLVMGetPointerAddressSpace(type) == 0)
    return string_copy("void *");
  if (type_is(type, LLVMIntegerTypeKind))
    return LLVMGetIntTypeWidth(type) == 1 ? string_copy("bool ")
                                          : string_format("int%u_t ", LLVMGetIntTypeWidth(type));
  char *spelling = LLVMPrintTypeToString(type);
  char *copy = string_format("%s ", spelling);
  LLVMDisposeMessage(spelling);
  return copy;
}

static bool is_node_of_kind(LLVMValueRef value, LLVMMetadataKind kind) {
  return value && LLVMIsAMDNode(value) && LLVMGetMetadataKind(LLVMValueAsMetadata(value)) == kind;
}

// The pointer, qualifier or typedef that `type` is built on. Its operand's index varies with the
// version, but it is past the scope and name.
static LLVMValueRef derived_base(LLVMValueRef type) {
  for (unsigned i = 3; i < LLVMGetMDNodeNumOperands(type); i++)
    if (is_node_of_kind(metadata_operand(type, i), LLVMDIDerivedTypeMetadataKind))
      return metadata_operand(type, i);
  return NULL;
}

static bool points_to_const(LLVMValueRef type) {
  bool is_pointee = false;
  for (; is_node_of_kind(type, LLVMDIDerivedTypeMetadataKind); type = derived_base(type)) {
    unsigned tag = LLVMGetDINodeTag(LLVMValueAsMetadata(type));
    if (is_pointee && (tag == DW_TAG_CONST_TYPE || tag == DW_TAG_POINTER_TYPE))
      return tag == DW_TAG_CONST_TYPE;
    is_pointee |= tag == DW_TAG_POINTER_TYPE;
  }
  return false;
}

// Counted from 1; 0 for a local variable. LLVM-C has no getter for it.
static unsigned long parameter_number(LLVMValueRef variable) {
  char *spelling = LLVMPrintValueToString(variable);
  const char *field = strstr(spelling, " arg: ");
  unsigned long number = field ? strtoul(field + strlen(" arg: "), NULL, 10) : 0;
  LLVMDisposeMessage(spelling);
  return number;
}

static void read_debug_info(LLVMValueRef function, Prototype *prototype) {
  if (!LLVMGetSubprogram(function))
    return;
  LLVMValueRef subprogram =
      LLVMMetadataAsValue(ir_context_of(function), LLVMGetSubprogram(function));
  LLVMValueRef retained = metadata_operand(subprogram, SUBPROGRAM_RETAINED_NODES);
  Values variables = {0};
  for (unsigned i = 0; retained && i < LLVMGetMDNodeNumOperands(retained); i++)
    vector_push(&variables, metadata_operand(retained, i));
  // Only optimised code retains its variables.
  DebugBindings bindings = {0};
  if (!variables.count)
    ir_collect_debug_bindings(function, &bindings);
  FOR_EACH (binding, &bindings)
    vector_push(&variables, binding->variable);
  vector_finish(&bindings);
  FOR_EACH (variable, &variables) {
    if (!is_node_of_kind(*variable, LLVMDILocalVariableMetadataKind) ||
        metadata_operand(*variable, VARIABLE_SCOPE) != subprogram)
      continue;
    unsigned long number = parameter_number(*variable);
    if (number == 0 || number > prototype->parameters.count)
      continue;
    PrototypeParameter *parameter = &prototype->parameters.items[number - 1];
    free(parameter->name);
    parameter->name = metadata_string_operand(*variable, VARIABLE_NAME);
    parameter->points_to_const = points_to_const(metadata_operand(*variable, VARIABLE_TYPE));
  }
  vector_finish(&variables);
}

static Prototype prototype_of(LLVMValueRef function, const char *file) {
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  Prototype prototype = {.name = string_copy(ir_name(function)),
                         .result = spell_type(LLVMGetReturnType(type)),
                         .file = file};
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef argument = LLVMGetParam(function, i);
    bool is_only_read = attribute_is_set(function, ON_PARAMETER(i), "readonly") ||
                        attribute_is_set(function, ON_PARAMETER(i), "readnone");
    vector_push(
        &prototype.parameters,
        (PrototypeParameter){.name = *ir_name(argument) ? string_copy(ir_name(argument)) : NULL,
                             .type = spell_type(LLVMTypeOf(argument)),
                             // Debug info, if there is any, knows better.
                             .points_to_const = is_only_read,
                             .is_returned = attribute_is_set(function, ON_PARAMETER(i), "returned"),
                             .is_only_read = is_only_read});
  }
  read_debug_info(function, &prototype);
  if (LLVMIsFunctionVarArg(type))
    vector_push(&prototype.parameters, (PrototypeParameter){.type = string_copy("...")});
  return prototype;
}

void inspect_prototypes(LLVMModuleRef module, const char *file, Prototypes *prototypes) {
  FOR_EACH_FUNCTION (function, module)
    if (global_is_defined_here(function) && !global_is_local(function))
      vector_push(prototypes, prototype_of(function, file));
}
