// The hooks that the rewriter adds beside a tool that uses instrumentor_object_at.
#include "services/objects.h"
#include "companions/own_thread.h"

INSTRUMENTOR_OPTION(exit_on_unwind, true);
INSTRUMENTOR_FILTER(pre_global, "is_definition");
INSTRUMENTOR_FILTER(post_global, "is_definition");

HOT Locals *own_locals(void) {
  const ToolThread *thread = own_thread();
  return thread ? tool_services(thread)->locals : NULL;
}

void __instrumentor_pre_global(void *address, int64_t declared_size, char *name,
                               const struct instrumentor_site *site) {
  __instrumentor_core_note_global(address, (size_t)declared_size, name, site);
}

void __instrumentor_post_global(void *address) {
  __instrumentor_core_note_global(address, 0, NULL, NULL);
}

void __instrumentor_pre_function(int64_t *memo) {
  const Locals *locals = own_locals();
  *memo = locals ? (int64_t)locals->count : 0;
}

void __instrumentor_post_function(const int64_t *memo) {
  Locals *locals = own_locals();
  if (locals)
    locals->count = (size_t)*memo;
}

// An array whose length varies is made anew at each trip of a loop.
INSTRUMENTOR_SELDOM void add_local(Local local) {
  Locals *locals = own_locals();
  if (!locals)
    return;
  const Local *last = locals->count - 1 < MOST_LOCALS ? &locals->items[locals->count - 1] : NULL;
  size_t position =
      locals->count - (last && last->site == local.site && last->start < local.start + local.size);
  if (position < MOST_LOCALS)
    locals->items[position] = local;
  locals->count = position + 1;
  if ((local.start + local.size) >> STRETCH_BITS != locals->stretch ||
      local.start >> STRETCH_BITS != locals->stretch)
    __instrumentor_core_note_stack(local.start, local.size);
  locals->stretch = local.start >> STRETCH_BITS;
  if (!locals->span.end || local.start < locals->span.start)
    locals->span.start = local.start;
  if (local.start + local.size > locals->span.end)
    locals->span.end = local.start + local.size;
}

void __instrumentor_post_alloca(void *address, int64_t size, const struct instrumentor_site *site) {
  add_local((Local){(uintptr_t)address, (size_t)size, site});
}

// Variables whose scopes do not meet may share their place.
INSTRUMENTOR_SELDOM void renew_local(Local local) {
  Locals *locals = own_locals();
  for (size_t i = locals && locals->count <= MOST_LOCALS ? locals->count : 0; i--;)
    if (locals->items[i].start == local.start) {
      locals->items[i] = local;
      return;
    }
}

void __instrumentor_post_lifetime_start(void *address, int64_t size,
                                        const struct instrumentor_site *site) {
  renew_local((Local){(uintptr_t)address, (size_t)size, site});
}
