#include "plan/variables.h"

#include "ir/compat.h"
#include "ir/debug_types.h"
#include "ir/instructions.h"
#include "ir/types.h"
#include "plan/objects.h"

// The positions of a DIVariable's operands.
enum { VARIABLE_NAME = 1, VARIABLE_TYPE = 3 };
// Of loads that are followed, as in a->b->c, and of offsets between them.
enum { MOST_LINKS = 4, MOST_OFFSETS = 32 };

// The first variable for a value is the outermost one, whose name the user knows best.
static void enter(Variables *variables, LLVMValueRef function) {
  if (!function || variables->function == function)
    return;
  variables->function = function;
  map_finish(&variables->by_address);
  map_finish(&variables->by_value);
  DebugBindings bindings = {0};
  if (LLVMGetSubprogram(function))
    ir_collect_debug_bindings(function, &bindings);
  FOR_EACH (binding, &bindings) {
    Map *map = binding->is_address ? &variables->by_address : &variables->by_value;
    if (binding->value && !LLVMIsConstant(binding->value) && !map_get(map, binding->value))
      map_put(map, binding->value, binding->variable);
  }
  vector_finish(&bindings);
}

static LLVMValueRef variable_at(const Variables *variables, LLVMValueRef object) {
  LLVMMetadataRef global = LLVMIsAGlobalVariable(object) ? global_debug_variable(object) : NULL;
  return global ? LLVMMetadataAsValue(ir_context_of(object), global)
                : map_get(&variables->by_address, object);
}

// An expression such as `node->next`, and its type.
typedef struct {
  LLVMValueRef variable, type;
  Text field;
} Expression;

static Expression whole(LLVMValueRef variable) {
  return (Expression){variable, metadata_operand(variable, VARIABLE_TYPE), {0}};
}

// Whether it steps from one element to another. Steps of bytes may lead anywhere.
static bool steps_through_array(const Target *target, LLVMValueRef gep) {
  return ir_operand_count(gep) > 1 && !LLVMIsNull(LLVMGetOperand(gep, 1)) &&
         type_allocation_size(target, LLVMGetGEPSourceElementType(gep)).bytes > 1;
}

static Expression express(const Variables *variables, LLVMValueRef pointer, uint64_t size,
                          int links) {
  uint64_t offset = 0;
  // After inlining, a parameter of a helper may name the very field, but the object says more.
  LLVMValueRef holder = NULL;
  uint64_t offset_in_holder = 0;
  bool varies = false, is_indexed = false;
  for (int i = 0; i < MOST_OFFSETS; i++) {
    if (debug_type_pointee(whole(map_get(&variables->by_value, pointer)).type)) {
      holder = map_get(&variables->by_value, pointer);
      offset_in_holder = offset;
    }
    if (!pointer_parent(pointer))
      break;
    // An index that varies counts as 0, which leads to the same field.
    if (value_is_gep(pointer)) {
      varies |= !gep_add_offset(variables->target, pointer, &offset);
      is_indexed |= steps_through_array(variables->target, pointer);
    }
    pointer = pointer_parent(pointer);
  }
  Expression expression = whole(variable_at(variables, pointer));
  const char *joint = "";
  if (!expression.variable) {
    if (holder)
      expression = whole(holder), offset = offset_in_holder;
    else if (LLVMIsALoadInst(pointer) && links)
      expression =
          express(variables, LLVMGetOperand(pointer, 0),
                  type_store_size(variables->target, LLVMTypeOf(pointer)).bytes, links - 1);
    joint = !expression.field.length ? "" : debug_type_is_reference(expression.type) ? "." : "->";
    expression.type = debug_type_pointee(expression.type);
  }
  Text members = {0};
  expression.type = debug_type_descend(expression.type, offset, size, is_indexed, &members);
  // A virtual base lies at a distance that is known only at run time.
  if (varies && !is_indexed && strstr(text_string(&members), "_vptr$")) {
    expression.type = NULL;
    members.length = 0;
  }
  if (members.length)
    text_printf(&expression.field, "%s%s", joint, members.data);
  text_finish(&members);
  return expression;
}

static const char *keep(Variables *variables, Text *text) {
  const char *kept =
      text->length ? string_map_intern(&variables->locator->strings, text->data) : NULL;
  text_finish(text);
  return kept;
}

static Naming name(Variables *variables, Expression expression) {
  Text variable = {0}, type = {0};
  char *own_name = metadata_string_operand(expression.variable, VARIABLE_NAME);
  text_append(&variable, own_name ? own_name : "");
  free(own_name);
  void *signedness = expression.type ? map_get(&variables->signedness, expression.type) : NULL;
  if (expression.type)
    debug_type_append_name(&type, expression.type);
  if (expression.type && !signedness) {
    signedness =
        debug_type_is_signed(expression.type) ? (void *)expression.type : variables->locator;
    map_put(&variables->signedness, expression.type, signedness);
  }
  return (Naming){keep(variables, &variable), keep(variables, &expression.field),
                  keep(variables, &type), signedness && signedness == expression.type};
}

Naming variables_name_memory(Variables *variables, LLVMValueRef function, LLVMValueRef pointer,
                             uint64_t size) {
  enter(variables, function);
  return name(variables, express(variables, pointer, size, MOST_LINKS));
}

Naming variables_name_object(Variables *variables, LLVMValueRef function, LLVMValueRef object) {
  enter(variables, function);
  return name(variables, whole(variable_at(variables, object)));
}

// Before optimisation, a value becomes a variable's by being stored.
Naming variables_name_value(Variables *variables, LLVMValueRef instruction) {
  enter(variables, ir_function_of(instruction));
  LLVMValueRef variable = map_get(&variables->by_value, instruction);
  if (!variable)
    FOR_EACH_USE (use, instruction) {
      LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
      if (store && LLVMGetOperand(store, 0) == instruction && !instruction_is_call(instruction))
        return name(variables,
                    express(variables, LLVMGetOperand(store, 1),
                            type_store_size(variables->target, LLVMTypeOf(instruction)).bytes,
                            MOST_LINKS));
    }
  return name(variables, whole(variable));
}

SourcePlace variables_locate(Variables *variables, LLVMValueRef alloca) {
  enter(variables, ir_function_of(alloca));
  LLVMValueRef variable = variable_at(variables, alloca);
  if (variable)
    return locate_local_variable(variables->locator, LLVMValueAsMetadata(variable),
                                 variables->function);
  if (LLVMGetSubprogram(variables->function))
    FOR_EACH_USE (use, alloca)
      if (string_starts_with(called_intrinsic(LLVMGetUser(use)), "llvm.lifetime.start"))
        return locate(variables->locator, LLVMGetUser(use));
  return locate(variables->locator, alloca);
}

void variables_finish(Variables *variables) {
  map_finish(&variables->by_address);
  map_finish(&variables->by_value);
  map_finish(&variables->signedness);
}
