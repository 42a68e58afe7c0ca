// Finds cache lines that threads pass back and forth, though they write different bytes of them.
//
//   instrumentor cc --runtime false_sharing.c -O2 -g app.c -o app && ./app && instrumentor report
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(sharing, handovers);
INSTRUMENTOR_FILTER(pre_store, "site.object != \"stack\"");
INSTRUMENTOR_NUMBER_SETTING(threshold, 100);

enum { CACHE_LINE = 64 };

// The last write. Threads race for it, so it may be a mixture of two, which does no harm.
typedef struct {
  const void *_Atomic thread, *_Atomic address;
  const struct instrumentor_site *_Atomic site;
  _Atomic uint64_t handovers;
} Line;

INSTRUMENTOR_SHADOW(line_of, Line, CACHE_LINE);
INSTRUMENTOR_THREAD_STATE(this_thread, char);

static bool is_header(const char *file) {
  const char *extension = strrchr(file, '.');
  return !extension || strchr(extension, '/') || extension[1] == 'h';
}

// A line in <atomic> would not tell the user much.
static const struct instrumentor_site *in_own_code(const struct instrumentor_site *site) {
  while (site->inlined_at && is_header(site->file))
    site = site->inlined_at;
  return site;
}

static const char *or_else(const char *text, const char *fallback) {
  return text ? text : fallback;
}

__attribute__((noinline)) static void note_write(void *pointer,
                                                 const struct instrumentor_site *site) {
  Line *line = line_of(pointer);
  if (line->thread == this_thread())
    return;
  const struct instrumentor_site *other = line->site, *own = in_own_code(site);
  if (other && line->address != pointer) {
    instrumentor_count(own, handovers, 1);
    if (++line->handovers >= threshold)
      instrumentor_finding(
          own, "%s%s%s at line %u shares a cache line with %s%s%s at line %u of %s",
          or_else(site->variable, "memory"), site->field ? "." : "", or_else(site->field, ""),
          own->line, or_else(other->variable, "memory"), other->field ? "." : "",
          or_else(other->field, ""), in_own_code(other)->line, in_own_code(other)->file);
  }
  line->site = site, line->address = pointer, line->thread = this_thread();
}

void __instrumentor_pre_store(void *pointer, const struct instrumentor_site *site) {
  note_write(pointer, site);
}

void __instrumentor_pre_atomicrmw(void *pointer, const struct instrumentor_site *site) {
  note_write(pointer, site);
}
