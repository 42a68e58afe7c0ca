#include "plan/launches.h"

#include "ir/demangle.h"
#include "ir/instructions.h"
#include "support/text.h"

#include <ctype.h>

// Arguments are counted from 1, or back from -1 where a dim3 before them may be passed as two.
typedef struct {
  const char *name;
  int kernel, place;
} Form;

enum { ABSENT };

static LLVMValueRef argument_at(LLVMValueRef call, int position) {
  int count = (int)LLVMGetNumArgOperands(call),
      index = position < 0 ? count + position : position - 1;
  return index >= 0 && index < count ? LLVMGetOperand(call, (unsigned)index) : NULL;
}

static Launch launch_by(LLVMValueRef call, const char *api, const Form *form) {
  return (Launch){api, argument_at(call, form->kernel), argument_at(call, form->place)};
}

// The endings are for a default stream of the thread's own.
static bool is_form_of(const char *name, const Form *form) {
  size_t length = strcspn(name, "_");
  return length == strlen(form->name) && !strncmp(name, form->name, length) &&
         (length == strlen(name) || string_is_one_of(name + length, "_spt _ptsz"));
}

Launch launch_of(LLVMValueRef call) {
  static const char *const apis[] = {"hip", "cuda"};
  static const Form forms[] = {
      {"LaunchKernel", 1, -1},    {"LaunchCooperativeKernel", 1, -1},
      {"ExtLaunchKernel", 1, -4}, {"LaunchKernelExC", 2, ABSENT},
      {"LaunchByPtr", 1, ABSENT}, {"GraphLaunch", ABSENT, -1},
  };
  static const Form target_region = {"__tgt_target_kernel", 5, 2};
  const char *name = ir_name(LLVMGetCalledValue(call));
  if (string_equals(name, target_region.name))
    return launch_by(call, "omp", &target_region);
  FOR_EACH_IN_ARRAY (api, apis)
    FOR_EACH_IN_ARRAY (form, forms)
      if (string_starts_with(name, *api) && is_form_of(name + strlen(*api), form))
        return launch_by(call, *api, form);
  return (Launch){0};
}

Values launches_in(LLVMModuleRef module) {
  Values calls = {0};
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_USE (use, function) {
      LLVMValueRef call = LLVMGetUser(use);
      if (instruction_is_call(call) && LLVMGetCalledValue(call) == function && launch_of(call).api)
        vector_push(&calls, call);
    }
  return calls;
}

// HIP's handle has the kernel's name. CUDA's is a function that has STUB_MARK in its name.
// OpenMP's has a dot before the name, and REGION_MARK after it.
#define STUB_MARK "__device_stub__"
#define REGION_MARK ".region_id"

// A mangled name has its length before it, and the name before that may end in digits too. So the
// right one is that which demangles as it should.
static char *without_mark(const char *handle, const char *mark) {
  char *wanted = demangle(handle), *at = wanted ? strstr(wanted, STUB_MARK) : NULL, *symbol = NULL;
  if (at)
    memmove(at, at + strlen(STUB_MARK), strlen(at + strlen(STUB_MARK)) + 1);
  for (const char *length = mark - 1; at && !symbol && isdigit((unsigned char)*length); length--) {
    symbol = string_format("%.*s%lu%s", (int)(length - handle), handle,
                           strtoul(length, NULL, 10) - strlen(STUB_MARK), mark + strlen(STUB_MARK));
    char *found = demangle(symbol);
    if (!found || !string_equals(found, wanted)) {
      free(symbol);
      symbol = NULL;
    }
    free(found);
  }
  free(wanted);
  return symbol ? symbol : string_copy(handle);
}

char *launch_kernel_symbol(Launch launch) {
  if (!launch.kernel || !LLVMIsAGlobalValue(launch.kernel))
    return NULL;
  const char *handle = ir_name(launch.kernel), *mark = strstr(handle, STUB_MARK);
  if (*handle == '.' && string_ends_with(handle, REGION_MARK))
    return string_copy_bytes(handle + 1, strlen(handle + 1) - strlen(REGION_MARK));
  if (!mark || mark == handle)
    return string_copy(mark ? mark + strlen(STUB_MARK) : handle);
  return without_mark(handle, mark);
}
