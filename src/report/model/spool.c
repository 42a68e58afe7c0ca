#include "report/model/spool.h"

#include "abi/result_writer.h"
#include "report/progress.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <errno.h>
#include <unistd.h>

enum { RUN_LENGTH = 1 << 20, READ_AHEAD = 1 << 9 };

typedef struct KindEntry {
  EventKind kind;
  struct KindEntry *next;
} KindEntry;

const EventKind *spool_kind(Spool *spool, EventKind kind) {
  KindEntry *first = map_get(&spool->kinds_by_name, kind.name), *entry = first;
  while (entry && (entry->kind.category != kind.category || entry->kind.phase != kind.phase ||
                   entry->kind.file != kind.file || entry->kind.line != kind.line ||
                   entry->kind.is_continued != kind.is_continued))
    entry = entry->next;
  if (!entry) {
    entry = allocate(1, sizeof *entry);
    *entry = (KindEntry){kind, first};
    map_put(&spool->kinds_by_name, kind.name, entry);
    vector_push(&spool->kinds, entry);
  }
  return &entry->kind;
}

static int compare_spans(const void *left_item, const void *right_item) {
  const Span *left = left_item, *right = right_item;
  if (left->thread != right->thread)
    return owner_compare(left->thread, right->thread);
  int orders[] = {ORDER(right->kind->phase == EVENT_LOSS, left->kind->phase == EVENT_LOSS),
                  ORDER(left->start_ns, right->start_ns), ORDER(right->end_ns, left->end_ns),
                  ORDER(left->seniority, right->seniority)};
  return first_order(orders, COUNT_OF(orders));
}

static _Noreturn void fail(void) {
  fatal(
      "%s: cannot keep the events of the timeline there: %s\nSet TMPDIR to a folder with room for "
      "%zu bytes for each.",
      folder_for_temporaries(), strerror(errno), sizeof(Span));
}

static void write_run(Spool *spool) {
  if (!spool->file) {
    char *path = string_format("%s/events-%p", folder_for_temporaries(), (void *)spool);
    spool->file = fopen(path, "w+e");
    free(path);
  }
  vector_sort(&spool->recent, compare_spans);
  if (!spool->file ||
      fwrite(spool->recent.items, sizeof(Span), spool->recent.count, spool->file) !=
          spool->recent.count ||
      fflush(spool->file) != 0)
    fail();
  spool->recent.count = 0;
}

void spool_add(Spool *spool, Span span) {
  if (spool->recent.count == RUN_LENGTH)
    write_run(spool);
  if (!spool->count++ || span.start_ns < spool->earliest_ns)
    spool->earliest_ns = span.start_ns;
  vector_push(&spool->recent, span);
}

void spool_seal(Spool *spool) {
  if (spool->file) {
    write_run(spool);
    vector_finish(&spool->recent);
  }
  vector_sort(&spool->recent, compare_spans);
}

// Positions in the file.
typedef struct {
  uint64_t next, end;
  Span spans[READ_AHEAD];
} Run;

static const Span *head_of(const Run *run) {
  return &run->spans[run->next % READ_AHEAD];
}

static void refill(const Spool *spool, Run *run) {
  if (run->next % READ_AHEAD == 0 && run->next != run->end &&
      pread(fileno(spool->file), run->spans, sizeof run->spans,
            (off_t)(run->next * sizeof(Span))) <= 0)
    fail();
}

// The runs form a heap, with the earliest at the top.
static void sift_down(Run **runs, size_t count, size_t at) {
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && compare_spans(head_of(runs[child + 1]), head_of(runs[child])) < 0;
    if (compare_spans(head_of(runs[at]), head_of(runs[child])) <= 0)
      return;
    Run *parent = runs[at];
    runs[at] = runs[child];
    runs[child] = parent;
  }
}

static void merge_runs(const Spool *spool, SpanVisitor *visit, void *context) {
  size_t count = (spool->count + RUN_LENGTH - 1) / RUN_LENGTH;
  Run *all = allocate(count, sizeof *all), **runs = allocate(count, sizeof(Run *));
  for (size_t i = count; i-- > 0;) {
    runs[i] = &all[i];
    all[i].next = i * (uint64_t)RUN_LENGTH;
    all[i].end = i + 1 == count ? spool->count : all[i].next + RUN_LENGTH;
    refill(spool, runs[i]);
    sift_down(runs, count, i);
  }
  while (count) {
    visit(head_of(runs[0]), context);
    progress_step();
    if (++runs[0]->next == runs[0]->end)
      runs[0] = runs[--count];
    else
      refill(spool, runs[0]);
    sift_down(runs, count, 0);
  }
  free(all);
  free(runs);
}

void spool_visit(const Spool *spool, SpanVisitor *visit, void *context) {
  if (spool->file)
    merge_runs(spool, visit, context);
  FOR_EACH (span, &spool->recent)
    visit(span, context);
}

void spool_finish(Spool *spool) {
  if (spool->file)
    fclose(spool->file);
  FOR_EACH (entry, &spool->kinds)
    free(*entry);
  vector_finish(&spool->kinds);
  vector_finish(&spool->recent);
  map_finish(&spool->kinds_by_name);
}
