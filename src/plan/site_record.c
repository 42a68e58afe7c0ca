#include "plan/site_record.h"

#include "ir/attributes.h"
#include "ir/instructions.h"
#include "plan/branches.h"
#include "plan/case_ranges.h"
#include "plan/lines.h"

#include <instrumentor/runtime.h>
#include <stdio.h>

// For a generic pointer on a GPU, this is the space of its object, where that can be told.
static unsigned site_address_space(const Site *site, ObjectSlot slot) {
  Role role = slot == OBJECT_OF_POINTER ? ROLE_POINTER_SPACE : ROLE_SOURCE_SPACE;
  if (!hook_role_set(&hooks[site->event->hook], role))
    return 0;
  unsigned space = (unsigned)site_describe(site, role).integer;
  LLVMValueRef object = !space && site->plan->target.is_gpu ? site_object(site, slot) : NULL;
  if (!object)
    return space;
  if (LLVMIsAAllocaInst(object))
    return GPU_PRIVATE_SPACE;
  bool is_from_host = LLVMIsAArgument(object) && function_is_kernel(site->function);
  return is_from_host && !ir_address_space(object) ? GPU_GLOBAL_SPACE : ir_address_space(object);
}

static uint32_t access_size(const Site *site) {
  const Hook *hook = &hooks[site->event->hook];
  Role role = site->event->hook == HOOK_ACCESS ? ROLE_SIZE : ROLE_VALUE_SIZE;
  if (!hook_role_set(hook, ROLE_POINTER) || !hook_role_set(hook, role))
    return 0;
  Fact size = site_describe(site, role);
  return size.kind == FACT_INTEGER && size.integer <= UINT32_MAX ? (uint32_t)size.integer : 0;
}

static bool is_of_launch(const Site *site) {
  LLVMValueRef object = site->plan->target.is_gpu && site->event->hook == HOOK_LOAD
                            ? site_object(site, OBJECT_OF_POINTER)
                            : NULL;
  if (!object || !LLVMIsAArgument(object))
    return object && string_is_one_of(called_intrinsic(object),
                                      "llvm.amdgcn.implicitarg.ptr llvm.amdgcn.dispatch.ptr "
                                      "llvm.amdgcn.kernarg.segment.ptr");
  for (unsigned i = 0; function_is_kernel(site->function) && i < LLVMCountParams(site->function);
       i++)
    if (LLVMGetParam(site->function, i) == object)
      return attribute_is_set(site->function, ON_PARAMETER(i), "byref") ||
             attribute_is_set(site->function, ON_PARAMETER(i), "byval");
  return false;
}

static uint32_t site_flags(const Site *site) {
  if (is_of_launch(site))
    return INSTRUMENTOR_SITE_IS_OF_LAUNCH;
  if (site->event->hook != HOOK_BASIC_BLOCK)
    return 0;
  if (LLVMValueAsBasicBlock(site->subject) == LLVMGetEntryBasicBlock(site->function))
    return INSTRUMENTOR_SITE_IS_ENTRY;
  return lines_are_repeated(site) ? INSTRUMENTOR_SITE_REPEATS_LINES : 0;
}

// Every module that has the function numbers its branches alike, so their counts can be added.
static uint32_t branch_number(const Site *site, SourcePlace location) {
  char key[96];
  snprintf(key, sizeof key, "%p %p %p %u", (void *)site->function, (const void *)location.function,
           (const void *)location.file, location.line);
  Run *run = site->run;
  uintptr_t count =
      (uintptr_t)string_map_get(&run->branch_counts, key) + (site->subject != run->last_branch);
  run->last_branch = site->subject;
  string_map_put(&run->branch_counts, key, (void *)count); // NOLINT(performance-no-int-to-ptr)
  return (uint32_t)count - 1;
}

static size_t add_caller(const Site *site, LLVMMetadataRef place) {
  Run *run = site->run;
  size_t position = place ? (uintptr_t)map_get(&run->caller_positions, place) : 0;
  if (!place || position)
    return position;
  SiteRecord record = {.location = locate_place(&site->plan->locator, place, site->function),
                       .hook = HOOK_CALL,
                       .container = site_container(site),
                       .caller = add_caller(site, LLVMDILocationGetInlinedAt(place))};
  record.location.function = site_shown_name(site, record.location.function);
  vector_push(&run->callers, record);
  map_put(&run->caller_positions, place,
          (void *)run->callers.count); // NOLINT(performance-no-int-to-ptr)
  return run->callers.count;
}

static void add_details(const Site *site, SiteRecord *record) {
  record->hash = site_hash(site);
  record->container = site_container(site);
  record->caller = add_caller(site, site_inlined_at(site));
  record->naming = site_naming(site);
  record->flags |= record->naming.is_signed ? INSTRUMENTOR_SITE_IS_SIGNED : 0;
}

static bool is_made_up(const Site *site) {
  Plan *plan = site->plan;
  HookId hook = site->event->hook;
  if (!site->function)
    return false;
  Authorship authorship = function_authorship(&plan->made_up, &plan->locator, site->function);
  if (authorship == MADE_UP_FUNCTION || hook == HOOK_FUNCTION)
    return authorship != WRITTEN_FUNCTION;
  LLVMValueRef subject = site->subject;
  LLVMBasicBlockRef block = LLVMIsAInstruction(subject)      ? LLVMGetInstructionParent(subject)
                            : LLVMValueIsBasicBlock(subject) ? LLVMValueAsBasicBlock(subject)
                                                             : NULL;
  return (block && block_only_unwinds(&plan->made_up, &plan->locator, block)) ||
         (hook == HOOK_EDGE && instruction_is_choice(subject) &&
          (!branch_is_in_source(subject) ||
           future_parts_hide_place_of(&plan->made_up.future, subject) ||
           block_tests_case_range(LLVMGetSuccessor(subject, site->event->part))));
}

int32_t site_record_add(const Site *site) {
  HookId hook = site->event->hook;
  SiteRecord record = {.location = site_location(site),
                       .id = site->event->id,
                       .hook = hook,
                       .flags = site_flags(site),
                       .lines = lines_of_site(site),
                       .size = access_size(site),
                       .address_space = site_address_space(site, OBJECT_OF_POINTER),
                       .source_address_space = site_address_space(site, OBJECT_OF_SOURCE)};
  if (hook == HOOK_BASIC_BLOCK)
    record.adds_no_lines =
        record.flags & INSTRUMENTOR_SITE_REPEATS_LINES || lines_are_of_loop_test(site);
  record.is_made_up = site->run->config->is_of_coverage && is_made_up(site);
  if (hook == HOOK_EDGE && site->run->config->is_of_coverage && !record.is_made_up) {
    record.location = site_locate(site, branch_beginning(site->subject));
    record.branch = branch_number(site, record.location);
    record.successor =
        LLVMIsASwitchInst(site->subject)
            ? case_range_start(&site->plan->locator, site->subject, site->event->part)
            : site->event->part;
  }
  if (!site->run->config->has_short_sites)
    add_details(site, &record);
  vector_push(&site->run->records, record);
  return (int32_t)site->run->records.count - 1;
}
