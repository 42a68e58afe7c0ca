#include "offload/offload.h"

#include "abi/device_image.h"
#include "abi/kit.h"
#include "emit/call.h"
#include "emit/site_table.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "offload/device_image.h"

#define COUNTS_SLOT SIZE_MAX

// Each source file is a code object of its own, so the names need not differ between them.
static char *image_name(const Offload *offload, size_t slot) {
  return string_format(DEFAULT_PREFIX "device_image_%u_%zu", offload->stage, slot + 1);
}

// Takes over `image`. Returns the address of the zeros that follow it.
static LLVMValueRef export_image(LLVMModuleRef module, Offload *offload, size_t slot, Text *image) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef i8 = LLVMInt8TypeInContext(context);
  size_t size = ((const struct device_image *)image->data)->size;
  LLVMValueRef parts[] = {LLVMConstStringInContext2(context, image->data, image->length, true),
                          LLVMConstNull(LLVMArrayType2(i8, size - image->length))};
  LLVMValueRef contents = LLVMConstStructInContext(context, parts, COUNT_OF(parts), false);
  char *name = image_name(offload, slot);
  LLVMValueRef variable =
      LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(contents), name, GPU_GLOBAL_SPACE);
  LLVMSetInitializer(variable, contents);
  LLVMSetAlignment(variable, sizeof(int64_t));
  globals_keep(&variable, 1);
  if (target_of(module).is_amdgpu)
    LLVMSetVisibility(variable, LLVMProtectedVisibility);
  LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(context), image->length, false);
  offload->image_size = size > offload->image_size ? size : offload->image_size;
  free(name);
  text_finish(image);
  return LLVMConstInBoundsGEP2(i8, variable, &offset, 1);
}

// Every slot gets one, even if empty: HIP aborts on a registered symbol that is missing.
static void export_sites(Emitter *emitter, Offload *offload) {
  for (size_t slot = 0; slot < offload->slot_count; slot++) {
    const Run *found = NULL;
    FOR_EACH (run, &emitter->plan->runs)
      found = run->config->slot == slot ? run : found;
    Text image = found ? device_image_build(emitter->plan, found)
                       : device_image_of_counts(&(DeviceCounts){0});
    LLVMValueRef state = export_image(emitter->module, offload, slot, &image);
    if (found)
      emitter_output(emitter, found)->state = state;
  }
}

LLVMValueRef offload_declare_counters(LLVMModuleRef module) {
  return LLVMAddGlobalInAddressSpace(module, LLVMInt8TypeInContext(LLVMGetModuleContext(module)),
                                     "", GPU_GLOBAL_SPACE);
}

void offload_define_counters(Offload *offload, LLVMValueRef declaration, const Text *table,
                             size_t counter_count, const Text *kernel_names) {
  LLVMModuleRef module = LLVMGetGlobalParent(declaration);
  LLVMValueRef findings = LLVMGetNamedGlobal(module, DEFAULT_PREFIX "device_findings");
  Text image = device_image_of_counts(
      &(DeviceCounts){ir_source_name(module), *table, *kernel_names, counter_count, findings});
  LLVMValueRef counters =
      export_image(module, offload ? offload : &(Offload){0}, COUNTS_SLOT, &image);
  LLVMReplaceAllUsesWith(declaration, counters);
  LLVMDeleteGlobal(declaration);
  if (findings) {
    LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    LLVMValueRef end = LLVMConstInt(i64, counter_count, false);
    LLVMReplaceAllUsesWith(findings, LLVMConstInBoundsGEP2(i64, counters, &end, 1));
    LLVMDeleteGlobal(findings);
  }
}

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

static void call_collector(Emitter *emitter, Offload *offload, LLVMValueRef call, Side side,
                           const char *action, LLVMValueRef *arguments, unsigned count) {
  enum { MOST = 6 };
  LLVMTypeRef types[MOST];
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments[i]);
  char *name = string_format(DEFAULT_PREFIX "collect_%s_%s", offload->api, action);
  LLVMValueRef function = function_declare(
      emitter->module, name,
      LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), types, count, false));
  free(name);
  emitter_enter(emitter, ir_function_of(call));
  (side == BEFORE ? emitter_go_before : emitter_go_after)(emitter, call);
  emit_function_call(emitter, function, arguments, count);
  emitter_mark_emitted(emitter);
  emitter_leave(emitter);
  offload->needs_collector = true;
}

// A null `run` stands for the counters of all tools.
static void register_image(Emitter *emitter, Run *run, Offload *offload) {
  Values calls = calls_of(emitter, offload, "__", "RegisterFatBinary");
  char *name = image_name(offload, run ? run->config->slot : COUNTS_SLOT);
  LLVMValueRef null = LLVMConstNull(emitter->pointer);
  LLVMTypeRef pointer = emitter->pointer, none = LLVMVoidTypeInContext(emitter->context);
  LLVMTypeRef counter_adder = LLVMFunctionType(
                  none, (LLVMTypeRef[]){pointer, emitter->i64, pointer, emitter->i64}, 4, false),
              finding_adder = LLVMFunctionType(
                  none, (LLVMTypeRef[]){pointer, pointer, pointer, pointer, emitter->i64}, 5,
                  false);
  FOR_EACH (call, &calls) {
    LLVMValueRef arguments[] = {
        *call,
        emit_string(emitter, name),
        LLVMConstInt(emitter->i64, offload->image_size, false),
        run ? add_receiver(emitter, run) : null,
        run ? null : function_declare(emitter->module, CORE_PREFIX "add_counters", counter_adder),
        run ? null : function_declare(emitter->module, CORE_PREFIX "add_finding", finding_adder)};
    call_collector(emitter, offload, *call, AFTER, "register", arguments, COUNT_OF(arguments));
  }
  free(name);
  vector_finish(&calls);
}

enum { ABSENT = -1 };

// Each also has forms that end in _spt or _ptsz, for a default stream of the thread's own. The
// stream is counted from the last argument, since a dim3 may be passed as two.
static const struct {
  const char *name;
  int kernel, stream;
} launches[] = {
    {"LaunchKernel", 0, 0},         {"LaunchCooperativeKernel", 0, 0}, {"ExtLaunchKernel", 0, 3},
    {"LaunchKernelExC", 1, ABSENT}, {"LaunchByPtr", 0, ABSENT},        {"GraphLaunch", ABSENT, 0},
};

static LLVMValueRef pointer_argument(const Emitter *emitter, LLVMValueRef call, int position) {
  bool exists = position >= 0 && position < (int)LLVMGetNumArgOperands(call) &&
                LLVMTypeOf(LLVMGetOperand(call, (unsigned)position)) == emitter->pointer;
  return exists ? LLVMGetOperand(call, (unsigned)position) : LLVMConstNull(emitter->pointer);
}

static void watch_launches(Emitter *emitter, Offload *offload) {
  static const char *const forms[] = {"", "_spt", "_ptsz"};
  FOR_EACH_IN_ARRAY (launch, launches)
    FOR_EACH_IN_ARRAY (form, forms) {
      char *name = string_format("%s%s", launch->name, *form);
      Values calls = calls_of(emitter, offload, "", name);
      FOR_EACH (call, &calls) {
        int stream = launch->stream == ABSENT
                         ? ABSENT
                         : (int)LLVMGetNumArgOperands(*call) - 1 - launch->stream;
        LLVMValueRef arguments[] = {*call, pointer_argument(emitter, *call, launch->kernel),
                                    pointer_argument(emitter, *call, stream)};
        call_collector(emitter, offload, *call, AFTER, "launched", arguments, COUNT_OF(arguments));
      }
      vector_finish(&calls);
      free(name);
    }
}

// Tells the collector of each kernel, and when a device's data is about to go.
static void watch_lifetime(Emitter *emitter, Offload *offload) {
  static const struct {
    const char *prefix, *rest, *action;
    unsigned argument_count;
  } watched[] = {
      {"__", "RegisterFunction", "name_kernel", 3},
      {"__", "UnregisterFatBinary", "unregister", 1},
      {"", "DeviceReset", "resetting", 0},
  };
  FOR_EACH_IN_ARRAY (api, watched) {
    Values calls = calls_of(emitter, offload, api->prefix, api->rest);
    FOR_EACH (call, &calls) {
      LLVMValueRef arguments[] = {pointer_argument(emitter, *call, 0),
                                  pointer_argument(emitter, *call, 1),
                                  pointer_argument(emitter, *call, 2)};
      call_collector(emitter, offload, *call, BEFORE, api->action, arguments, api->argument_count);
    }
    vector_finish(&calls);
  }
  watch_launches(emitter, offload);
}

void offload_emit(Emitter *emitter, Offload *offload, bool has_tools) {
  offload->needs_collector = false;
  if (emitter->target->is_gpu)
    export_sites(emitter, offload);
  if (emitter->target->is_gpu || !offload->image_size)
    return;
  FOR_EACH (run, &emitter->plan->runs)
    if (run_hook(run, HOOK_MODULE, PHASE_POST)->enabled)
      register_image(emitter, run, offload);
  if (has_tools)
    register_image(emitter, NULL, offload);
  if (offload->needs_collector)
    watch_lifetime(emitter, offload);
}
