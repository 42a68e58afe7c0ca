#include "hooks/families.h"

#include "emit/call.h"
#include "emit/moved_globals.h"
#include "ir/cfg.h"
#include "plan/objects.h"
#include "plan/select.h"

static Fact describe_base_pointer(const Site *site, Role role) {
  return role == ROLE_ADDRESS ? fact_value(site->subject)
                              : fact_integer(object_kind(site->subject));
}

static const char *base_pointer_obstacle(const Site *site) {
  LLVMValueRef object = site->subject;
  if (LLVMIsACallBrInst(object) ||
      (LLVMIsAPHINode(object) && !cfg_first_insertion_point(LLVMGetInstructionParent(object))))
    return "nothing can be inserted after its definition";
  if (LLVMIsAAllocaInst(object) && function_is_unsplit_coroutine(site->function))
    return "it may move into a coroutine's frame";
  return NULL;
}

// The hook follows the object's own post hook, and sees what that made of it.
static void emit_base_pointer(Emitter *emitter, const Site *site) {
  LLVMValueRef object = site->subject, end = map_get(&emitter->body.hook_ends, object);
  if (LLVMIsAInstruction(object))
    emitter_go_after(emitter, end ? end : object);
  else
    emitter_go_to_entry(emitter);
  Override address = {ROLE_ADDRESS,
                      moved_globals_rebuild(emitter, emitter_current(emitter, object))};
  LLVMValueRef info = emit_call(emitter, site, &address, 1);
  if (!site_config(site)->choice.gives_no_info)
    map_put(&emitter->body.base_infos, object, info);
}

const Family base_pointer_family = {.describe = describe_base_pointer,
                                    .obstacle = base_pointer_obstacle,
                                    .emit = emit_base_pointer};
