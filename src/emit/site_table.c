#include "emit/site_table.h"

#include "abi/site_fields.h"
#include "ir/globals.h"

#include <instrumentor/runtime.h>

size_t site_state_offset(const Run *run) {
  return run->config->has_kit_word ? sizeof(uint64_t) : 0;
}

size_t site_state_stride(const Run *run) {
  size_t size = site_state_offset(run) + run->config->options[OPTION_SITE_STATE_SIZE].number;
  return (size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
}

static LLVMValueRef element_of(const Emitter *emitter, LLVMValueRef array, LLVMTypeRef element,
                               size_t index) {
  LLVMValueRef offset = LLVMConstInt(emitter->i64, index, false);
  return LLVMConstPointerCast(LLVMConstInBoundsGEP2(element, array, &offset, 1), emitter->pointer);
}

static LLVMValueRef table_element(const Emitter *emitter, LLVMValueRef table, size_t index) {
  return element_of(emitter, table, LLVMGetElementType(LLVMGlobalGetValueType(table)), index);
}

static LLVMValueRef add_variable(Emitter *emitter, const char *name, LLVMValueRef initializer,
                                 bool is_constant) {
  LLVMValueRef variable = variable_add_private(emitter->module, initializer, is_constant);
  global_rename(emitter->target, variable, "%s%s", emitter->prefix, name);
  LLVMSetAlignment(variable, sizeof(int64_t));
  return variable;
}

// Takes over `elements`. Null if there are none.
static LLVMValueRef add_table(Emitter *emitter, const char *name, Values *elements) {
  if (!elements->count)
    return NULL;
  LLVMValueRef array =
      LLVMConstArray2(LLVMTypeOf(elements->items[0]), elements->items, elements->count);
  vector_finish(elements);
  return add_variable(emitter, name, array, true);
}

static LLVMValueRef constant_i32(const Emitter *emitter, uint64_t value) {
  return LLVMConstInt(emitter->i32, value, false);
}

static LLVMValueRef add_line_table(Emitter *emitter, const Run *run) {
  Values elements = {0};
  FOR_EACH (line, &run->lines) {
    LLVMValueRef file = emit_string(emitter, line->file);
    LLVMValueRef fields[] = {file, emit_string(emitter, line->function),
                             constant_i32(emitter, line->line)};
    vector_push(&elements,
                LLVMConstStructInContext(emitter->context, fields, COUNT_OF(fields), false));
  }
  return add_table(emitter, "lines", &elements);
}

static LLVMTypeRef site_type(const Emitter *emitter, const Run *run) {
#define A_POINTER(...) emitter->pointer,
#define AN_I32(...) emitter->i32,
#define AN_I64(...) emitter->i64,
#define LEAVE_OUT(...) count--;
  LLVMTypeRef all[] = {SITE_FIELDS(A_POINTER, AN_I32, A_POINTER, A_POINTER)
                           SITE_DETAILS(A_POINTER, AN_I64, A_POINTER)};
  unsigned count = COUNT_OF(all);
  if (run->config->has_short_sites) {
    SITE_DETAILS(LEAVE_OUT, LEAVE_OUT, LEAVE_OUT)
  }
  return LLVMStructTypeInContext(emitter->context, all, count, false);
}

typedef struct {
  Emitter *emitter;
  const Run *run;
  LLVMTypeRef type;
  LLVMValueRef sites, lines;
  // From the positions of callers to variables of their own.
  Map callers;
} Table;

static LLVMValueRef site_constant(Table *table, size_t index);

// In PTX a variable cannot point into itself, so there each caller is also a variable.
static LLVMValueRef caller_address(Table *table, size_t position) {
  Emitter *emitter = table->emitter;
  size_t index = table->run->records.count + position - 1;
  if (!emitter->target->is_nvptx)
    return element_of(emitter, table->sites, table->type, index);
  LLVMValueRef variable = map_get(&table->callers, map_number(position));
  if (!variable) {
    variable = add_variable(emitter, "caller", site_constant(table, index), true);
    map_put(&table->callers, map_number(position), variable);
  }
  return LLVMConstPointerCast(variable, emitter->pointer);
}

static LLVMValueRef site_constant(Table *table, size_t index) {
  Emitter *emitter = table->emitter;
  const Run *run = table->run;
  const SiteRecord *record = run_table_entry(run, index);
  size_t stride = site_state_stride(run);
  LLVMValueRef fields[sizeof(struct instrumentor_site)], *field = fields,
                                                         null = LLVMConstNull(emitter->pointer);
#define TEXT(name, value) *field++ = emit_string(emitter, value);
#define NUMBER(name, value) *field++ = constant_i32(emitter, (uint32_t)(value));
#define STATE(name)                                                                                \
  *field++ = stride ? element_of(emitter, emitter_output(emitter, run)->state, emitter->i8,        \
                                 index * stride + site_state_offset(run))                          \
                    : null;
#define LINES(name, range)                                                                         \
  *field++ = (range).count ? table_element(emitter, table->lines, (range).first) : null;
#define WIDE_NUMBER(name, value) *field++ = LLVMConstInt(emitter->i64, value, false);
#define CALLER(name, caller) *field++ = (caller) ? caller_address(table, caller) : null;
  SITE_FIELDS(TEXT, NUMBER, STATE, LINES)
  if (!run->config->has_short_sites) {
    SITE_DETAILS(TEXT, WIDE_NUMBER, CALLER)
  }
  return LLVMConstStructInContext(emitter->context, fields, (unsigned)(field - fields), false);
}

static LLVMValueRef add_site_table(Emitter *emitter, const Run *run) {
  RunOutput *output = emitter_output(emitter, run);
  size_t stride = site_state_stride(run), length = run_table_length(run);
  if (stride && !output->state)
    output->state = add_variable(
        emitter, "site_state", LLVMConstNull(LLVMArrayType2(emitter->i8, stride * length)), false);
  Table table = {emitter, run, site_type(emitter, run), .lines = add_line_table(emitter, run)};
  table.sites =
      add_variable(emitter, "sites", LLVMGetUndef(LLVMArrayType2(table.type, length)), true);
  Values elements = {0};
  for (size_t index = 0; index < length; index++)
    vector_push(&elements, site_constant(&table, index));
  LLVMSetInitializer(table.sites, LLVMConstArray2(table.type, elements.items, elements.count));
  vector_finish(&elements);
  map_finish(&table.callers);
  return table.sites;
}

LLVMValueRef site_table_entry(Emitter *emitter, Run *run, int32_t record) {
  RunOutput *output = emitter_output(emitter, run);
  if (!output->sites) {
    output->sites = add_site_table(emitter, run);
    run->site_table = string_copy(ir_name(output->sites));
  }
  return table_element(emitter, output->sites, (size_t)record);
}

LLVMValueRef site_table_list(Emitter *emitter, Run *run) {
  RunOutput *output = emitter_output(emitter, run);
  if (!output->site_list) {
    Values elements = {0};
    for (size_t i = 0; i < run->records.count; i++)
      vector_push(&elements, site_table_entry(emitter, run, (int32_t)i));
    output->site_list = add_table(emitter, "site_list", &elements);
  }
  return output->site_list ? LLVMConstPointerCast(output->site_list, emitter->pointer)
                           : LLVMConstNull(emitter->pointer);
}
