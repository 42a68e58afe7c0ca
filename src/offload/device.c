#include "offload/offload.h"

#include "abi/device_image.h"
#include "emit/emitter.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "offload/device_image.h"
#include "plan/marks.h"

// The names need not differ between source files: either each file is a code object of its own, or
// the images of all are on one list. But the sites on a list are for one runtime.
char *offload_symbol(const Offload *offload, size_t slot) {
  if (!offload->is_linked_later)
    return string_format(DEFAULT_PREFIX "device_image_%u_%zu", offload->stage, slot + 1);
  return string_format(DEFAULT_PREFIX "device_list_%u_%zu_%x", offload->stage, slot + 1,
                       slot == COUNTS_SLOT ? 0 : offload->recipe_hash);
}

static LLVMValueRef add_variable(LLVMModuleRef module, LLVMValueRef contents, const char *name) {
  LLVMValueRef variable =
      LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(contents), name, GPU_GLOBAL_SPACE);
  LLVMSetInitializer(variable, contents);
  LLVMSetAlignment(variable, sizeof(int64_t));
  return variable;
}

static LLVMValueRef add_export(LLVMModuleRef module, const Offload *offload, size_t slot,
                               LLVMValueRef contents) {
  char *name = offload_symbol(offload, slot);
  LLVMValueRef variable = add_variable(module, contents, name);
  globals_keep(&variable, 1);
  if (!target_of(module).is_nvptx)
    LLVMSetVisibility(variable, LLVMProtectedVisibility);
  free(name);
  return variable;
}

static LLVMValueRef add_for_list(LLVMModuleRef module, Offload *offload, size_t slot,
                                 LLVMValueRef contents, bool is_wanted) {
  LLVMValueRef none = LLVMConstNull(LLVMInt64TypeInContext(LLVMGetModuleContext(module))),
               head = add_export(module, offload, slot, none),
               variable = add_variable(module, contents, DEFAULT_PREFIX "device_image");
  LLVMSetLinkage(head, LLVMWeakAnyLinkage);
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  if (is_wanted)
    vector_push(&offload->unlisted, (Unlisted){head, variable});
  return variable;
}

static LLVMValueRef address_in(LLVMValueRef variable, size_t offset) {
  LLVMContextRef context = ir_context_of(variable);
  LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), offset, false);
  return LLVMConstInBoundsGEP2(LLVMInt8TypeInContext(context), variable, &index, 1);
}

// Takes over `image`. Returns the address of the zeros that follow it.
static LLVMValueRef export_image(LLVMModuleRef module, Offload *offload, size_t slot, Text *image,
                                 bool has_contents) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  size_t size = ((const struct device_image *)image->data)->size, length = image->length;
  LLVMValueRef parts[] = {
      LLVMConstStringInContext2(context, image->data, length, true),
      LLVMConstNull(LLVMArrayType2(LLVMInt8TypeInContext(context), size - length))};
  LLVMValueRef contents = LLVMConstStructInContext(context, parts, COUNT_OF(parts), false);
  offload->image_size = size > offload->image_size ? size : offload->image_size;
  text_finish(image);
  return address_in(offload->is_linked_later
                        ? add_for_list(module, offload, slot, contents, has_contents)
                        : add_export(module, offload, slot, contents),
                    length);
}

// Every slot gets one, even if empty: HIP aborts on a registered symbol that is missing.
void offload_export_sites(Emitter *emitter, Offload *offload) {
  for (size_t slot = 0; slot < offload->slot_count; slot++) {
    const Run *found = NULL;
    FOR_EACH (run, &emitter->plan->runs)
      found = run->config->slot == slot ? run : found;
    Text image = found ? device_image_build(emitter->plan, found)
                       : device_image_of_counts(&(DeviceCounts){0});
    LLVMValueRef state = export_image(emitter->module, offload, slot, &image, found);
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
  LLVMValueRef counters = export_image(module, offload ? offload : &(Offload){0}, COUNTS_SLOT,
                                       &image, table->length || findings);
  LLVMReplaceAllUsesWith(declaration, counters);
  LLVMDeleteGlobal(declaration);
  if (findings) {
    LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    LLVMValueRef end = LLVMConstInt(i64, counter_count, false);
    LLVMReplaceAllUsesWith(findings, LLVMConstInBoundsGEP2(i64, counters, &end, 1));
    LLVMDeleteGlobal(findings);
  }
}

static LLVMValueRef build_exchange(LLVMBuilderRef builder, LLVMValueRef address,
                                   LLVMValueRef value) {
  return LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpXchg, address, value,
                            LLVMAtomicOrderingMonotonic, false);
}

// Only the host reads the list, once all kernels have ended. So no work-item has to wait.
static LLVMValueRef add_lister(LLVMModuleRef module, LLVMValueRef head, LLVMValueRef image) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef i64 = LLVMInt64TypeInContext(context);
  LLVMValueRef lister = function_add_internal(module, NULL, 0),
               is_listed = address_in(image, offsetof(struct device_image, is_listed));
  LLVMSetValueName(lister, DEFAULT_PREFIX "list_image");
  function_adopt_fewest_features(lister);
  LLVMBasicBlockRef claim = LLVMAppendBasicBlockInContext(context, lister, ""),
                    join = LLVMAppendBasicBlockInContext(context, lister, ""),
                    end = LLVMAppendBasicBlockInContext(context, lister, "");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(lister));
  LLVMValueRef seen = LLVMBuildLoad2(builder, i64, is_listed, "");
  LLVMSetOrdering(seen, LLVMAtomicOrderingMonotonic);
  LLVMSetAlignment(seen, sizeof(int64_t));
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, seen, ""), claim, end);
  LLVMPositionBuilderAtEnd(builder, claim);
  seen = build_exchange(builder, is_listed, LLVMConstInt(i64, true, false));
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, seen, ""), join, end);
  LLVMPositionBuilderAtEnd(builder, join);
  LLVMBuildStore(builder, build_exchange(builder, head, LLVMConstPtrToInt(image, i64)),
                 address_in(image, offsetof(struct device_image, next)));
  LLVMBuildBr(builder, end);
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  mark_body(lister);
  return lister;
}

// Whether the module's code can begin to run there.
static bool is_way_in(LLVMValueRef function) {
  bool is_taken = false;
  FOR_EACH_USE (use, function)
    is_taken |= !instruction_is_call(LLVMGetUser(use));
  return !LLVMIsDeclaration(function) && (is_taken || !global_is_local(function)) &&
         !function_is_hook(function) && !attribute_is_set(function, ON_FUNCTION, "naked");
}

void offload_list_images(LLVMModuleRef module, Offload *offload) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  FOR_EACH (each, &offload->unlisted) {
    LLVMValueRef lister = add_lister(module, each->head, each->image);
    FOR_EACH_FUNCTION (function, module) {
      if (!is_way_in(function))
        continue;
      LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
      while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
      LLVMPositionBuilderBefore(builder, first);
      mark_instruction(mark_in(context), LLVMBuildCall2(builder, LLVMGlobalGetValueType(lister),
                                                        lister, NULL, 0, ""));
    }
  }
  LLVMDisposeBuilder(builder);
  vector_finish(&offload->unlisted);
}
