#include "count/lower.h"

#include "abi/count_table.h"
#include "abi/kit.h"
#include "count/place.h"
#include "count/postponed.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <instrumentor/tool.h>

enum { SITE_OPERAND, COLUMN_OPERAND, AMOUNT_OPERAND, LABEL_OPERAND, NUMBER_OPERAND, OPERAND_COUNT };

// A call whose site, column and label are known.
typedef struct {
  Count count;
  LLVMValueRef call;
  const CountingTool *tool;
  const Run *run;
  const SiteRecord *record;
  uint32_t column, function_number;
  const char *label;
  // An earlier request stands for this one too.
  bool is_copy;
} Request;

typedef VECTOR(Request) Requests;

static const CountingTool *tool_called_by(const Lowering *lowering, LLVMValueRef instruction) {
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
  FOR_EACH (tool, &lowering->tools)
    if (callee && (callee == tool->count_site || callee == tool->count_lines))
      return tool;
  return NULL;
}

static bool counts_lines(const Request *request) {
  return LLVMGetCalledValue(request->call) == request->tool->count_lines;
}

static bool read_site(const Lowering *lowering, Request *request) {
  const Target *target = &lowering->plan->target;
  uint64_t offset;
  LLVMValueRef table = constant_base(target, LLVMGetOperand(request->call, SITE_OPERAND), &offset);
  request->run = table ? map_get(&lowering->site_tables, table) : NULL;
  if (!request->run)
    return false;
  uint64_t size =
      LLVMABISizeOfType(target->layout, LLVMGetElementType(LLVMGlobalGetValueType(table)));
  if (offset % size || offset / size >= request->run->records.count)
    return false;
  request->record = &request->run->records.items[offset / size];
  return true;
}

static const char *constant_text(const Lowering *lowering, LLVMValueRef pointer) {
  uint64_t offset;
  LLVMValueRef variable = constant_base(&lowering->plan->target, pointer, &offset);
  const char *text = variable && LLVMIsAGlobalVariable(variable) && LLVMIsGlobalConstant(variable)
                         ? variable_string(variable)
                         : NULL;
  return text && offset <= strlen(text) ? text + offset : NULL;
}

// Whether it is a call of instrumentor_pass_over.
static bool warn_if_passed_over(const Lowering *lowering, Request *request, StringMap *warned) {
  LLVMValueRef column = LLVMIsAConstantInt(LLVMGetOperand(request->call, COLUMN_OPERAND));
  if (counts_lines(request) || !column ||
      LLVMConstIntGetSExtValue(column) != __INSTRUMENTOR_NO_COLUMN)
    return false;
  const char *name = constant_text(lowering, LLVMGetOperand(request->call, LABEL_OPERAND));
  if (!name || !read_site(lowering, request))
    return true;
  char *warning = string_format("the %s tool does not count %s",
                                shape_text(request->tool->shape, SHAPE_NAME), name);
  if (!string_map_get(warned, warning))
    diagnose(SEVERITY_WARNING, "%s: in '%s': %s", request->record->location.file,
             request->record->location.function, warning);
  string_map_put(warned, warning, warned);
  free(warning);
  return true;
}

static bool read_label(const Lowering *lowering, Request *request) {
  LLVMValueRef pointer = LLVMGetOperand(request->call, LABEL_OPERAND),
               number = LLVMIsAConstantInt(LLVMGetOperand(request->call, NUMBER_OPERAND));
  if (LLVMIsNull(pointer))
    return true;
  if (!*shape_text(request->tool->shape, SHAPE_LABEL_KEY))
    fatal("%s: it counts with a label, but has no key for it\nName one, as in: "
          "INSTRUMENTOR_LABEL(kind);",
          request->tool->path);
  const char *text = constant_text(lowering, pointer);
  if (!text || !number)
    return false;
  long long value = LLVMConstIntGetSExtValue(number);
  char *label = value < 0 ? string_copy(text) : string_format("%s (%lld)", text, value);
  request->label = string_map_intern(&lowering->plan->locator.strings, label);
  free(label);
  return true;
}

static bool read_request(const Lowering *lowering, Request *request) {
  LLVMValueRef column = LLVMIsAConstantInt(LLVMGetOperand(request->call, COLUMN_OPERAND));
  if (!column || !read_site(lowering, request))
    return false;
  request->column = (uint32_t)LLVMConstIntGetZExtValue(column);
  if (request->column >= request->tool->shape->column_count)
    fatal("%s: it counts in column %d, which the tool does not have\nUse the names in "
          "INSTRUMENTOR_TOOL.",
          request->tool->path, (int32_t)request->column);
  const ToolShape *shape = request->tool->shape;
  if (shape->mergings[request->column] != MERGE_SUM)
    fatal("%s: it adds to the column '%s', which keeps the least or the most\nUse "
          "instrumentor_observe for that.",
          request->tool->path, shape_text(shape, SHAPE_FIRST_COLUMN_KEY + request->column));
  if (counts_lines(request)) {
    request->count.amount = LLVMConstInt(LLVMInt64TypeInContext(ir_context_of(column)), 1, false);
    return true;
  }
  request->count.amount = LLVMGetOperand(request->call, AMOUNT_OPERAND);
  return read_label(lowering, request);
}

// The core then looks the site up while the program runs.
static void leave_to_core(const Lowering *lowering, const Request *request,
                          LLVMBuilderRef builder) {
  LLVMValueRef call = request->call;
  if (lowering->plan->target.is_gpu || counts_lines(request))
    fatal("%s: a count in '%s' has no constant site, column or label\n%s it needs the hook's own "
          "site, in a hook that is inlined.",
          request->tool->path, ir_name(ir_function_of(call)),
          counts_lines(request) ? "As instrumentor_count_lines," : "In GPU code");
  builder_go_before(builder, call);
  LLVMValueRef word = request->tool->word;
  LLVMValueRef arguments[2 + OPERAND_COUNT] = {request->tool->descriptor, word};
  LLVMTypeRef types[COUNT_OF(arguments)];
  for (unsigned i = 0; i < COUNT_OF(arguments); i++) {
    arguments[i] = i < 2 ? arguments[i] : LLVMGetOperand(call, i - 2);
    types[i] = LLVMTypeOf(arguments[i]);
  }
  LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(call), types, COUNT_OF(types), false);
  LLVMValueRef entry = function_declare(lowering->plan->module, CORE_PREFIX "count_site", type);
  mark_instruction(mark_in(ir_context_of(call)),
                   LLVMBuildCall2(builder, type, entry, arguments, COUNT_OF(arguments), ""));
  LLVMInstructionEraseFromParent(call);
}

// A block's own lines end where those of its first call begin.
static Range lines_of(const Request *request) {
  const SiteRecord *record = request->record,
                   *end = request->run->records.items + request->run->records.count;
  if (record->hook != HOOK_BASIC_BLOCK)
    return record->lines;
  if (record->adds_no_lines)
    return (Range){0};
  for (const SiteRecord *later = record + 1;
       later != end && later->hook != HOOK_BASIC_BLOCK && later->hook != HOOK_FUNCTION; later++)
    if (later->lines.count)
      return (Range){record->lines.first, later->lines.first - record->lines.first};
  return record->lines;
}

static bool counts_own_place(const Request *request) {
  return !counts_lines(request) || request->record->hook == HOOK_FUNCTION ||
         request->record->hook == HOOK_EDGE;
}

static bool has_nothing_to_count(const Request *request) {
  if (request->record->is_made_up)
    return true;
  if (!counts_lines(request))
    return LLVMIsNull(request->count.amount) && !request->tool->shape->keeps_zeros;
  return counts_own_place(request) ? !request->record->location.line : !lines_of(request).count;
}

static Requests find_requests(const Lowering *lowering, LLVMBuilderRef builder) {
  Requests requests = {0};
  StringMap warned = {0};
  uint32_t function_number = 0;
  FOR_EACH_FUNCTION (function, lowering->plan->module) {
    function_number++;
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block) {
        Request request = {.call = instruction,
                           .tool = tool_called_by(lowering, instruction),
                           .function_number = function_number};
        if (!request.tool)
          continue;
        bool is_passed_over = warn_if_passed_over(lowering, &request, &warned);
        if (!is_passed_over && !read_request(lowering, &request))
          leave_to_core(lowering, &request, builder);
        else if (is_passed_over || has_nothing_to_count(&request))
          LLVMInstructionEraseFromParent(instruction);
        else
          vector_push(&requests, request);
      }
  }
  string_map_finish(&warned);
  return requests;
}

static void add_tallies(const Lowering *lowering, CountTable *table, const Request *request) {
  Tally tally = {request->tool->count_key,
                 request->record->location,
                 request->label,
                 .column = request->column,
                 .value = request->count.value,
                 .amount = request->count.factor,
                 .kernel = map_get(&lowering->kernels.by_function, ir_function_of(request->call)),
                 .is_uncompiled =
                     attribute_string(ir_function_of(request->call), UNCOMPILED_ATTRIBUTE)};
  if (counts_lines(request))
    tally.group = request->function_number;
  if (counts_lines(request) && request->record->hook == HOOK_EDGE) {
    if (!request->tool->shape->keeps_zeros)
      fatal("%s: it counts branches, but is no coverage tool\nDeclare INSTRUMENTOR_COVERAGE.",
            request->tool->path);
    tally.branch = request->record->branch + 1;
    tally.way = request->record->successor;
  }
  if (counts_own_place(request)) {
    vector_push(&table->tallies, tally);
    return;
  }
  Range lines = lines_of(request);
  for (size_t i = 0; i < lines.count; i++) {
    tally.place = request->run->lines.items[lines.first + i];
    vector_push(&table->tallies, tally);
  }
}

// The system's headers are not worth reading.
static void add_checksums(const Lowering *lowering, CountTable *table) {
  Map checksums = {0};
  FOR_EACH (tool, &lowering->tools)
    FOR_EACH (tally, &table->tallies) {
      const char *path = tally->place.file;
      if (!tool->shape->keeps_zeros || tally->tool != tool->count_key ||
          string_starts_with(path, "/usr/include/"))
        continue;
      if (!map_get(&checksums, path)) {
        Text source = file_map(path);
        uint64_t checksum = source.length ? source_checksum(source.data, source.length) : 0;
        map_put(&checksums, path, map_number(checksum + 1));
        file_unmap(&source);
      }
      tally->checksum = (uint32_t)((uintptr_t)map_get(&checksums, path) - 1);
    }
  map_finish(&checksums);
}

// A line counts as often as the busiest of its sites. So the copies that a tail call makes of a
// hook must be added up first. A copy in unreachable code has no value of its own.
static void join_copies(Requests *requests, CountTable *table) {
  Map firsts = {0};
  FOR_EACH (request, requests) {
    if (!counts_lines(request))
      continue;
    if (!request->count.factor)
      request->count = (Count){.value = count_table_add_sum(table, &(Terms){0}), .factor = 1};
    _Static_assert(sizeof(SiteRecord) >= MOST_COLUMNS, "each column needs a key of its own");
    const char *key = (const char *)request->record + request->column;
    Request *first = map_get(&firsts, key);
    request->is_copy = first;
    if (!first) {
      map_put(&firsts, key, request);
      continue;
    }
    Value both[] = {first->count.value, request->count.value};
    first->count.value = count_table_add_sum(table, &(Terms){.items = both, .count = 2});
  }
  map_finish(&firsts);
}

// The linker wants a definition for every hidden declaration.
static void remove_if_unused(LLVMValueRef declaration) {
  if (declaration && !LLVMGetFirstUse(declaration))
    LLVMDeleteFunction(declaration);
}

bool counts_lower(Lowering *lowering, CountTable *table) {
  bool postpones = lowering->may_postpone && !lowering->plan->target.is_gpu;
  Access access = access_start(lowering->plan->module, lowering->anchor,
                               postpones ? postponed_add(lowering->anchor) : 0);
  Requests requests = find_requests(lowering, access.builder);
  Counting counting = {0};
  Placer placer = {&access, &lowering->effects, table, .is_early = lowering->is_early};
  FOR_EACH (request, &requests) {
    counting_add(&counting, request->call, &request->count);
    placer.is_strict |= request->tool->shape->keeps_zeros && !access.target.is_gpu;
  }
  place_all(&placer, &counting);
  lowering->has_postponed = postpones && requests.count;
  lowering->cache = access.cache;
  join_copies(&requests, table);
  FOR_EACH (request, &requests) {
    if (!request->is_copy)
      add_tallies(lowering, table, request);
    LLVMInstructionEraseFromParent(request->call);
  }
  add_checksums(lowering, table);

  FOR_EACH (tool, &lowering->tools) {
    remove_if_unused(tool->count_site);
    remove_if_unused(tool->count_lines);
  }

  bool has_added = requests.count;
  counting_finish(&counting);
  vector_finish(&requests);
  access_finish(&access);
  return has_added;
}
