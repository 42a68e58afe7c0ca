#include "assemble.h"

#include "abi/count_table.h"
#include "count/postponed.h"
#include "emit/chain_tests.h"
#include "ir/globals.h"
#include "link/allocators.h"
#include "link/core.h"
#include "link/harden.h"
#include "link/kit.h"
#include "link/shape.h"
#include "link/unwindable.h"
#include "support/diagnostic.h"

static void link_collector(Linker *linker, const Offload *offload, Strings *dependencies) {
  char *name = string_format("collect-%s", offload->api);
  RuntimeFile *file = runtime_file_load_shipped(name, linker->program, dependencies);
  Runtime collector = {0};
  runtime_add(&collector, file);
  linker_add(linker, &collector, &(Configs){0}, runtime_fingerprint(&collector));
  runtime_finish(&collector);
  runtime_file_free(file);
  free(name);
}

static void add_counting_tool(Lowering *lowering, const Part *part) {
  LLVMModuleRef module = lowering->plan->module;
  Text bytes = shape_build(&part->declared);
  const ToolShape *shape = (ToolShape *)text_release(&bytes);
  vector_push(&lowering->tools,
              (CountingTool){runtime_path(&part->runtime), shape, shape_count_key(shape),
                             kit_find(module, COUNT_SITE, part->suffix),
                             kit_find(module, COUNT_LINES, part->suffix),
                             kit_find(module, THIS_TOOL, part->suffix),
                             kit_find(module, THIS_THREAD, part->suffix)});
  module_note_hooks(module, config_prefix(part->configs.items[0]), part->suffix);
}

// See ListingHead. Empty if no tool keeps zeros.
static Text listing_before(const Text *table, const CountingTools *tools) {
  Text shapes = {0}, listing = {0};
  FOR_EACH (tool, tools)
    if (tool->shape->keeps_zeros && table->length) {
      const char *end = shape_text(tool->shape, SHAPE_FIRST_COLUMN_KEY + tool->shape->column_count);
      uint32_t size = (uint32_t)(end - (const char *)tool->shape);
      text_append_bytes(&shapes, &size, sizeof size);
      text_append_bytes(&shapes, tool->shape, size);
    }
  if (!shapes.length)
    return listing;
  ListingHead head = {.hash = hash_bytes(hash_bytes(HASH_SEED, shapes.data, shapes.length),
                                         table->data, table->length),
                      (uint32_t)shapes.length,
                      (uint32_t)table->length};
  memcpy(head.magic, LISTING_MAGIC, sizeof head.magic);
  text_append_bytes(&listing, &head, sizeof head);
  text_append_bytes(&listing, shapes.data, shapes.length);
  text_finish(&shapes);
  return listing;
}

static void lower_counts(Linker *linker, Lowering *lowering, Offload *offload) {
  Plan *plan = lowering->plan;
  FOR_EACH (run, &plan->runs)
    if (run->site_table && LLVMGetNamedGlobal(plan->module, run->site_table))
      map_put(&lowering->site_tables, LLVMGetNamedGlobal(plan->module, run->site_table), run);
  lowering->anchor = plan->target.is_gpu ? offload_declare_counters(plan->module)
                                         : kit_declare_module(plan->module);
  CountTable table = {0};
  if (plan->target.is_gpu)
    lowering->kernels = kernels_find(&plan->locator, &table, offload && offload->is_linked_later);
  linker->inlines |= counts_lower(lowering, &table);
  ModuleContents contents = {.table = count_table_serialize(&table),
                             .counter_count = table.counter_count,
                             .cache = lowering->cache,
                             .is_mixed = lowering->is_mixed,
                             .is_early = lowering->is_early};
  contents.before_table = listing_before(&contents.table, &lowering->tools);
  FOR_EACH (tool, &lowering->tools)
    vector_push(&contents.tools, tool->descriptor);
  if (plan->target.is_gpu)
    offload_define_counters(offload, lowering->anchor, &contents.table, table.counter_count,
                            &lowering->kernels.names);
  else
    kit_define_module(lowering->anchor, &contents);
  vector_finish(&contents.tools);
  text_finish(&contents.table);
  text_finish(&contents.before_table);
  count_table_finish(&table);
  kernels_finish(&lowering->kernels);
  map_finish(&lowering->site_tables);
}

static void complete_postponed(Linker *linker, Effects *effects) {
  Values anchors = postponed_anchors(linker->program);
  for (size_t i = 0; i < anchors.count; i++) {
    LLVMValueRef cache = postponed_complete(&anchors, i, effects);
    if (cache)
      kit_set_cache(anchors.items[i], cache);
    linker->inlines = true;
  }
  vector_finish(&anchors);
}

void assemble(Preparation *preparation, Lowering *lowering, Offload *offload, CleanUp clean_up) {
  LLVMModuleRef module = lowering->plan->module;
  Linker linker = {.program = module, .clean_up = clean_up};
  if (offload && offload->needs_collector)
    link_collector(&linker, offload, &preparation->dependencies);
  VECTOR(const Part *) tools = {0};
  FOR_EACH (part, &preparation->parts) {
    if (part_is_tool(part))
      vector_push(&tools, part);
    if (part->runtime.module)
      linker_add(&linker, &part->runtime, &part->configs, part->fingerprint);
  }
  diagnostics_exit_on_errors();
  if (tools.count) {
    linker_inline(&linker);
    FOR_EACH (tool, &tools)
      add_counting_tool(lowering, *tool);
  }
  // A host registers the GPU's counters whether or not a tool applies there.
  if (tools.count || (offload && lowering->plan->target.is_gpu))
    lower_counts(&linker, lowering, offload);
  if (offload)
    offload_list_images(module, offload);
  if (lowering->completes)
    complete_postponed(&linker, &lowering->effects);
  if (lowering->may_postpone_tests)
    lowering->has_postponed |= chain_tests_postpone(module);
  else
    linker.inlines |= chain_tests_complete(module);
  linker_finish(&linker);
  unsigned services = 0;
  FOR_EACH (tool, &tools)
    services |= (*tool)->declared.services;
  if (services & USES_STACK)
    unwindable_add_tables(module);
  if (services & WATCHES_ALLOCATIONS)
    allocators_keep_calls(module);
  core_link(module, &preparation->dependencies);
  harden_added_functions(module);
  FOR_EACH (tool, &lowering->tools)
    free((ToolShape *)tool->shape);
  vector_finish(&lowering->tools);
  vector_finish(&tools);
}
