#include "report/passes/pipeline.h"

#include "report/passes/call_sites.h"
#include "report/passes/filters.h"
#include "report/passes/findings.h"
#include "report/passes/growth.h"
#include "report/passes/merge.h"
#include "report/passes/nesting.h"
#include "report/passes/own_code.h"
#include "report/passes/own_tables.h"
#include "report/passes/symbolize.h"
#include "report/passes/tracks.h"
#include "report/passes/wanted_lines.h"

static Symbolizer *symbolizer_for(Pipeline *pipeline, Results *results) {
  FOR_EACH (symbolizer, &pipeline->symbolizers)
    if ((*symbolizer)->results == results)
      return *symbolizer;
  Symbolizer *added = allocate(1, sizeof *added);
  *added = symbolizer_create(results, pipeline->symbols);
  vector_push(&pipeline->symbolizers, added);
  return added;
}

static void run_passes(Symbolizer *symbolizer) {
  Results *results = symbolizer->results;
  if (results->request->metric)
    layout_choose_metric(&results->layout, results->request->metric);
  symbolize_records(symbolizer);
  if (results->layout.has_call_sites)
    call_sites_apply(results);
  merge_note_wholes(results);
  own_code_apply(results);
  filter_focus(results);
  filter_inlines(results);
  merge_pending(results);
}

// Each run of the symbolizer takes a while, so results wait for each other.
static void keep_up(void *symbolizer) {
  enum { MOST_PENDING = 1 << 17 };
  if (((Symbolizer *)symbolizer)->results->pending.records.count > MOST_PENDING)
    run_passes(symbolizer);
}

void pipeline_keep_up(Pipeline *pipeline, Report *report) {
  FOR_EACH (results, report)
    keep_up(symbolizer_for(pipeline, *results));
}

void pipeline_complete(Pipeline *pipeline, Report *report) {
  tracks_gather(report);
  FOR_EACH (results, report) {
    Symbolizer *symbolizer = symbolizer_for(pipeline, *results);
    if ((*results)->layout.kind == RECORDS_IN_TIME)
      nesting_form_paths(*results, keep_up, symbolizer);
    run_passes(symbolizer);
    if ((*results)->layout.kind == RECORDS_IN_TIME)
      nesting_drop_unused_paths(*results);
    if (results_are_of_coverage(*results))
      wanted_lines_apply(*results);
    symbolize_findings(symbolizer);
    findings_arrange(*results);
    own_tables_fill(*results);
    growth_complete(*results);
  }
  pipeline_finish(pipeline);
}

void pipeline_finish(Pipeline *pipeline) {
  FOR_EACH (symbolizer, &pipeline->symbolizers) {
    symbolizer_finish(*symbolizer);
    free(*symbolizer);
  }
  vector_finish(&pipeline->symbolizers);
}
