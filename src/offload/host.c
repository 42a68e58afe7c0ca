#include "offload/offload.h"

#include "abi/device_image.h"
#include "abi/kit.h"
#include "emit/call.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/launches.h"

// With OpenMP, or with clang's new driver, a table in this section names the kernels and variables.
// The link adds the code that registers them, with the priority before ours.
#define ENTRY_SECTION "llvm_offload_entries"
enum { ENTRY_FLAGS = 3, ENTRY_ADDRESS, ENTRY_NAME, ENTRY_SIZE, ENTRY_MEMBER_COUNT = 9 };
enum { REGISTRATION_PRIORITY = 102 };

// Makes void (char *module_name, char *target_triple, sites, int32_t num_sites).
static LLVMValueRef add_receiver(Emitter *emitter, Run *run) {
  LLVMTypeRef types[] = {emitter->pointer, emitter->pointer, emitter->pointer, emitter->i32};
  LLVMValueRef function = emitter_add_function(emitter, "device_done", types, COUNT_OF(types));
  Override overrides[] = {{ROLE_NAME, LLVMGetParam(function, 0)},
                          {ROLE_TRIPLE, LLVMGetParam(function, 1)},
                          {ROLE_SITES, LLVMGetParam(function, 2)},
                          {ROLE_COUNT, LLVMGetParam(function, 3)},
                          {ROLE_SITE, LLVMConstNull(emitter->pointer)}};
  Event event = {.hook = HOOK_MODULE, .phases = POST, .record = NO_RECORD};
  for (size_t i = 0; i < run->module_event_count; i++)
    if (run->events.items[i].hook == HOOK_MODULE && run->events.items[i].phases == POST)
      event = run->events.items[i];
  emitter_enter(emitter, function);
  emitter_go_to_entry(emitter);
  emit_call(emitter, &(Site){emitter->plan, run, &event, PHASE_POST, NULL, NULL}, overrides,
            COUNT_OF(overrides) - (event.record != NO_RECORD));
  emitter_leave(emitter);
  return function;
}

// The calls of the function that has the API's name between `prefix` and `rest`.
static Values calls_of(const Emitter *emitter, const Offload *offload, const char *prefix,
                       const char *rest) {
  char *name = string_format("%s%s%s", prefix, offload->api, rest);
  LLVMValueRef function = LLVMGetNamedFunction(emitter->module, name);
  Values calls = {0};
  free(name);
  if (function)
    FOR_EACH_USE (use, function)
      if (instruction_is_call(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == function)
        vector_push(&calls, LLVMGetUser(use));
  return calls;
}

typedef enum { BEFORE, AFTER } Side;

typedef struct {
  LLVMValueRef instruction;
  Side side;
} Position;

static LLVMValueRef declare_procedure(Emitter *emitter, const char *name, LLVMTypeRef *parameters,
                                      unsigned count) {
  return function_declare(
      emitter->module, name,
      LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), parameters, count, false));
}

static void call_collector(Emitter *emitter, Offload *offload, Position position,
                           const char *action, LLVMValueRef *arguments, unsigned count) {
  enum { MOST = 6 };
  LLVMTypeRef types[MOST];
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments[i]);
  char *name = string_format(COLLECTOR_PREFIX "%s_%s", offload->api, action);
  LLVMValueRef function = declare_procedure(emitter, name, types, count);
  free(name);
  emitter_enter(emitter, ir_function_of(position.instruction));
  (position.side == BEFORE ? emitter_go_before : emitter_go_after)(emitter, position.instruction);
  emit_function_call(emitter, function, arguments, count);
  emitter_mark_emitted(emitter);
  emitter_leave(emitter);
  offload->needs_collector = true;
}

// Where a module tells the GPU's runtime of its code.
typedef struct {
  Position position;
  // One of these is null: the runtime's handle for the code, or a kernel's entry in the table.
  LLVMValueRef binary, entry;
} Registration;

typedef VECTOR(Registration) Registrations;

static void add_entry(Emitter *emitter, LLVMValueRef model, LLVMValueRef variable) {
  LLVMValueRef members[ENTRY_MEMBER_COUNT], contents = LLVMGetInitializer(model);
  for (unsigned i = 0; i < ENTRY_MEMBER_COUNT; i++)
    members[i] = i < ENTRY_FLAGS ? LLVMGetOperand(contents, i)
                                 : LLVMConstNull(LLVMTypeOf(LLVMGetOperand(contents, i)));
  members[ENTRY_ADDRESS] = variable;
  members[ENTRY_NAME] = emit_string(emitter, ir_name(variable));
  members[ENTRY_SIZE] = LLVMConstInt(emitter->i64, sizeof(uint64_t), false);
  LLVMValueRef entry = variable_add_private(
      emitter->module, LLVMConstNamedStruct(LLVMTypeOf(contents), members, ENTRY_MEMBER_COUNT),
      true);
  global_rename(emitter->target, entry, "%s.entry", ir_name(variable));
  global_make_mergeable(emitter->target, entry, LLVMWeakODRLinkage);
  LLVMSetVisibility(entry, LLVMHiddenVisibility);
  LLVMSetSection(entry, ENTRY_SECTION);
  LLVMSetAlignment(entry, LLVMGetAlignment(model));
}

// The variable whose address is the host's name for the head of a list.
static LLVMValueRef add_handle(Emitter *emitter, const Registration *registration,
                               const char *name) {
  LLVMValueRef handle = LLVMAddGlobal(emitter->module, emitter->i64, name);
  LLVMSetInitializer(handle, LLVMConstNull(emitter->i64));
  global_make_mergeable(emitter->target, handle, LLVMWeakAnyLinkage);
  LLVMSetVisibility(handle, LLVMHiddenVisibility);
  if (registration->entry)
    add_entry(emitter, registration->entry, handle);
  return handle;
}

// A null `run` stands for the counters of all tools.
static void register_image(Emitter *emitter, Offload *offload, const Registration *registration,
                           Run *run) {
  char *name = offload_symbol(offload, run ? run->config->slot : COUNTS_SLOT);
  LLVMTypeRef pointer = emitter->pointer,
              counters[] = {pointer, emitter->i64, pointer, emitter->i64},
              finding[] = {pointer, pointer, pointer, pointer, emitter->i64};
  LLVMValueRef null = LLVMConstNull(pointer),
               arguments[] = {registration->binary ? registration->binary : null,
                              emit_string(emitter, name),
                              offload->is_linked_later
                                  ? add_handle(emitter, registration, name)
                                  : LLVMConstInt(emitter->i64, offload->image_size, false),
                              run ? add_receiver(emitter, run) : null,
                              run ? null
                                  : declare_procedure(emitter, CORE_PREFIX "add_counters", counters,
                                                      COUNT_OF(counters)),
                              run ? null
                                  : declare_procedure(emitter, CORE_PREFIX "add_finding", finding,
                                                      COUNT_OF(finding))};
  call_collector(emitter, offload, registration->position,
                 offload->is_linked_later ? "register_list" : "register", arguments,
                 COUNT_OF(arguments));
  free(name);
}

static bool is_entry_of_kernel(LLVMValueRef variable) {
  const char *section = LLVMGetSection(variable);
  LLVMValueRef contents =
      section && string_equals(section, ENTRY_SECTION) ? LLVMGetInitializer(variable) : NULL;
  return contents && ir_operand_count(contents) == ENTRY_MEMBER_COUNT &&
         LLVMIsNull(LLVMGetOperand(contents, ENTRY_SIZE)) &&
         !LLVMIsNull(LLVMGetOperand(contents, ENTRY_ADDRESS));
}

// Adds a constructor that tells the collector of the table's kernels, if there are any.
static void register_entries(Emitter *emitter, Offload *offload, Registrations *registrations) {
  Values entries = {0};
  FOR_EACH_GLOBAL (variable, emitter->module)
    if (is_entry_of_kernel(variable))
      vector_push(&entries, variable);
  if (!entries.count)
    return;
  LLVMValueRef function = emitter_add_function(emitter, "register_device", NULL, 0);
  structors_append(emitter->module, CONSTRUCTORS,
                   &(Structor){REGISTRATION_PRIORITY, function, NULL}, 1);
  Position end = {LLVMGetLastInstruction(LLVMGetEntryBasicBlock(function)), BEFORE};
  vector_push(registrations, (Registration){end, .entry = entries.items[0]});
  for (size_t i = 0; !offload->is_watched && i < entries.count; i++) {
    LLVMValueRef contents = LLVMGetInitializer(entries.items[i]),
                 arguments[] = {
                     LLVMConstNull(emitter->pointer), LLVMGetOperand(contents, ENTRY_ADDRESS),
                     emit_string(emitter, variable_string(LLVMGetOperand(contents, ENTRY_NAME)))};
    call_collector(emitter, offload, end, "name_kernel", arguments, COUNT_OF(arguments));
  }
  vector_finish(&entries);
}

// Of files that are linked, only the first to start registers the code, and each its own kernels.
static Registrations find_registrations(Emitter *emitter, Offload *offload) {
  Registrations found = {0};
  Values calls = calls_of(emitter, offload, "__",
                          offload->is_linked_later ? "RegisterFunction" : "RegisterFatBinary");
  FOR_EACH (call, &calls)
    if (!offload->is_linked_later)
      vector_push(&found, (Registration){{*call, AFTER}, .binary = *call});
    else if (!found.count)
      vector_push(&found, (Registration){{*call, AFTER}, .binary = LLVMGetOperand(*call, 0)});
  if (!found.count)
    register_entries(emitter, offload, &found);
  vector_finish(&calls);
  return found;
}

static LLVMValueRef or_null(const Emitter *emitter, LLVMValueRef value) {
  return value ? value : LLVMConstNull(emitter->pointer);
}

static void watch_launches(Emitter *emitter, Offload *offload) {
  Values calls = launches_in(emitter->module);
  FOR_EACH (call, &calls) {
    Launch launch = launch_of(*call);
    if (!string_equals(launch.api, offload->api))
      continue;
    LLVMValueRef arguments[] = {*call, or_null(emitter, launch.kernel),
                                or_null(emitter, launch.place)};
    call_collector(emitter, offload, (Position){*call, AFTER}, "launched", arguments,
                   COUNT_OF(arguments));
  }
  vector_finish(&calls);
}

// Tells the collector of each kernel, and when a device's data is about to go.
static void watch_lifetime(Emitter *emitter, Offload *offload) {
  enum { MOST_PASSED = 3 };
  static const struct {
    const char *prefix, *rest, *action;
    unsigned argument_count;
  } watched[] = {
      {"__", "RegisterFunction", "name_kernel", MOST_PASSED},
      {"__", "UnregisterFatBinary", "unregister", 1},
      {"", "DeviceReset", "resetting", 0},
  };
  FOR_EACH_IN_ARRAY (api, watched) {
    Values calls = calls_of(emitter, offload, api->prefix, api->rest);
    FOR_EACH (call, &calls) {
      LLVMValueRef arguments[MOST_PASSED];
      for (unsigned i = 0; i < api->argument_count; i++)
        arguments[i] = LLVMGetOperand(*call, i);
      call_collector(emitter, offload, (Position){*call, BEFORE}, api->action, arguments,
                     api->argument_count);
    }
    vector_finish(&calls);
  }
}

void offload_register_images(Emitter *emitter, Offload *offload, bool has_tools) {
  offload->needs_collector = false;
  VECTOR(Run *) collected = {0};
  FOR_EACH (run, &emitter->plan->runs)
    if (run_hook(run, HOOK_MODULE, PHASE_POST)->enabled)
      vector_push(&collected, run);
  if (has_tools)
    vector_push(&collected, NULL);
  if (collected.count && offload_has_device_code(offload)) {
    Registrations registrations = find_registrations(emitter, offload);
    FOR_EACH (registration, &registrations)
      FOR_EACH (run, &collected)
        register_image(emitter, offload, registration, *run);
    if (!offload->is_watched) {
      watch_lifetime(emitter, offload);
      watch_launches(emitter, offload);
    }
    offload->is_watched = true;
    vector_finish(&registrations);
  }
  vector_finish(&collected);
}
