#include "offload/offload.h"

#include "emit/call.h"
#include "emit/site_table.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "offload/device_image.h"

// Each source file is a code object of its own, so the names need not differ between them.
static char *image_name(const Emitter *emitter, const Run *run) {
  return string_format(DEFAULT_PREFIX "device_image_%td", run - emitter->plan->runs.items);
}

// Every run exports one, even if empty: HIP aborts on a registered symbol that is missing.
static void export_image(Emitter *emitter, const Run *run, Offload *offload) {
  Text image = device_image_build(emitter->plan, run);
  size_t state_size = run->records.count * site_state_stride(run);
  LLVMValueRef parts[] = {
      LLVMConstStringInContext2(emitter->context, image.data, image.length, true),
      LLVMConstNull(LLVMArrayType2(emitter->i8, state_size))};
  LLVMValueRef contents = LLVMConstStructInContext(emitter->context, parts, COUNT_OF(parts), false);
  char *name = image_name(emitter, run);
  LLVMValueRef variable =
      LLVMAddGlobalInAddressSpace(emitter->module, LLVMTypeOf(contents), name, GPU_GLOBAL_SPACE);
  LLVMSetInitializer(variable, contents);
  LLVMSetAlignment(variable, sizeof(int64_t));
  global_keep(variable);
  if (emitter->target->is_amdgpu)
    LLVMSetVisibility(variable, LLVMProtectedVisibility);
  LLVMValueRef offset = LLVMConstInt(emitter->i64, image.length, false);
  emitter_output(emitter, run)->state = LLVMConstInBoundsGEP2(emitter->i8, variable, &offset, 1);
  if (image.length + state_size > offload->image_size)
    offload->image_size = image.length + state_size;
  free(name);
  text_finish(&image);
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
  enum { MOST = 4 };
  LLVMTypeRef types[MOST];
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments[i]);
  char *name = string_format(DEFAULT_PREFIX "%s_%s", offload->api, action);
  LLVMValueRef function = LLVMGetNamedFunction(emitter->module, name);
  if (!function) {
    function = LLVMAddFunction(
        emitter->module, name,
        LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), types, count, false));
  }
  free(name);
  emitter_enter(emitter, ir_function_of(call));
  (side == BEFORE ? emitter_go_before : emitter_go_after)(emitter, call);
  emit_function_call(emitter, function, arguments, count);
  emitter_leave(emitter);
  offload->needs_collector = true;
}

static void register_image(Emitter *emitter, Run *run, Offload *offload) {
  Values calls = calls_of(emitter, offload, "__", "RegisterFatBinary");
  char *name = image_name(emitter, run);
  FOR_EACH (call, &calls) {
    LLVMValueRef arguments[] = {*call, emit_string(emitter, name),
                                LLVMConstInt(emitter->i64, offload->image_size, false),
                                add_receiver(emitter, run)};
    call_collector(emitter, offload, *call, AFTER, "register", arguments, COUNT_OF(arguments));
  }
  free(name);
  vector_finish(&calls);
}

// Tells the collector when data appears on a device, and when it is about to go.
static void watch_lifetime(Emitter *emitter, Offload *offload) {
  static const struct {
    const char *prefix, *rest, *action;
    Side side;
  } watched[] = {
      {"__", "UnregisterFatBinary", "unregister", BEFORE},
      {"", "DeviceReset", "resetting", BEFORE},
      {"", "LaunchKernel", "launched", AFTER},
      {"", "LaunchKernel_spt", "launched", AFTER},
      {"", "LaunchKernel_ptsz", "launched", AFTER},
      {"", "LaunchKernelExC", "launched", AFTER},
      {"", "LaunchCooperativeKernel", "launched", AFTER},
      {"", "LaunchByPtr", "launched", AFTER},
      {"", "GraphLaunch", "launched", AFTER},
  };
  FOR_EACH_IN_ARRAY (api, watched) {
    Values calls = calls_of(emitter, offload, api->prefix, api->rest);
    FOR_EACH (call, &calls) {
      LLVMValueRef handle = *api->prefix ? LLVMGetOperand(*call, 0) : NULL;
      call_collector(emitter, offload, *call, api->side, api->action, &handle, handle ? 1 : 0);
    }
    vector_finish(&calls);
  }
}

void offload_emit(Emitter *emitter, Offload *offload) {
  bool collects = false;
  FOR_EACH (run, &emitter->plan->runs) {
    if (emitter->target->is_gpu) {
      export_image(emitter, run, offload);
    } else if (offload->image_size && run_hook(run, HOOK_MODULE, PHASE_POST)->enabled) {
      register_image(emitter, run, offload);
      collects = true;
    }
  }
  if (collects)
    watch_lifetime(emitter, offload);
}
