#include "rewrite/site_table.h"

#include "ir/globals.h"
#include "ir/instructions.h"

static int compare_lines(const void *left_line, const void *right_line) {
  const Location *left = left_line, *right = right_line;
  if (left->line != right->line)
    return left->line < right->line ? -1 : 1;
  int order = strcmp(left->file, right->file);
  return order ? order : strcmp(left->function, right->function);
}

// Markers, and the jumps that only join blocks, carry lines on which no statement runs.
static bool stands_for_its_line(LLVMValueRef instruction) {
  if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction))
    return !LLVMGetPreviousInstruction(instruction) &&
           LLVMGetSuccessor(instruction, 0) !=
               LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
  return !LLVMIsAPHINode(instruction) && !intrinsic_is_marker(called_intrinsic(instruction));
}

static Range add_lines(const Site *site) {
  Run *run = site->run;
  Range range = {run->lines.count, 0};
  FOR_EACH_INSTRUCTION (instruction, LLVMValueAsBasicBlock(site->subject))
    if (LLVMGetDebugLocLine(instruction) && stands_for_its_line(instruction))
      vector_push(&run->lines, site_locate(site, instruction));
  size_t found = run->lines.count - range.first;
  if (!found)
    return range;
  Location *lines = run->lines.items + range.first;
  qsort(lines, found, sizeof *lines, compare_lines);
  for (size_t i = 0; i < found; i++)
    if (!range.count || compare_lines(&lines[range.count - 1], &lines[i]) != 0)
      lines[range.count++] = lines[i];
  run->lines.count = range.first + range.count;
  return range;
}

static uint32_t constant_of(const Site *site, Role role) {
  if (!hook_role_set(&hooks[site->event->hook], role))
    return 0;
  Fact fact = site_describe(site, role);
  return fact.kind == FACT_INTEGER ? (uint32_t)fact.integer : 0;
}

int32_t site_table_add_record(const Site *site) {
  HookId hook = site->event->hook;
  SiteRecord record = {.location = site_location(site), .id = site->event->id, .hook = hook};
  if (hook_role_set(&hooks[hook], ROLE_POINTER)) {
    record.address_space = constant_of(site, ROLE_POINTER_SPACE);
    record.size = constant_of(site, ROLE_VALUE_SIZE);
  }
  if (hook == HOOK_BASIC_BLOCK)
    record.lines = add_lines(site);
  vector_push(&site->run->records, record);
  return (int32_t)site->run->records.count - 1;
}

size_t site_state_stride(const Run *run) {
  size_t size = run->config->options[OPTION_SITE_STATE_SIZE].number;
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

static LLVMValueRef add_site_table(Emitter *emitter, const Run *run) {
  RunOutput *output = emitter_output(emitter, run);
  size_t stride = site_state_stride(run);
  if (stride && !output->state)
    output->state = add_variable(
        emitter, "site_state",
        LLVMConstNull(LLVMArrayType2(emitter->i8, stride * run->records.count)), false);
  LLVMValueRef lines = add_line_table(emitter, run), null = LLVMConstNull(emitter->pointer);
  Values elements = {0};
  FOR_EACH (record, &run->records) {
    size_t index = (size_t)(record - run->records.items);
    LLVMValueRef file = emit_string(emitter, record->location.file);
    // In the order of struct instrumentor_site.
    LLVMValueRef fields[] = {
        file,
        emit_string(emitter, record->location.function),
        constant_i32(emitter, record->location.line),
        constant_i32(emitter, record->location.column),
        constant_i32(emitter, (uint64_t)record->id),
        stride ? element_of(emitter, output->state, emitter->i8, index * stride) : null,
        constant_i32(emitter, record->hook),
        constant_i32(emitter, record->address_space),
        constant_i32(emitter, record->size),
        constant_i32(emitter, record->lines.count),
        record->lines.count ? table_element(emitter, lines, record->lines.first) : null,
    };
    vector_push(&elements,
                LLVMConstStructInContext(emitter->context, fields, COUNT_OF(fields), false));
  }
  return add_table(emitter, "sites", &elements);
}

LLVMValueRef site_table_entry(Emitter *emitter, const Run *run, int32_t record) {
  RunOutput *output = emitter_output(emitter, run);
  if (!output->sites)
    output->sites = add_site_table(emitter, run);
  return table_element(emitter, output->sites, (size_t)record);
}

LLVMValueRef site_table_list(Emitter *emitter, const Run *run) {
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
