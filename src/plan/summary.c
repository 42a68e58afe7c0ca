#include "plan/summary.h"

#include "plan/facts.h"
#include "support/json_writer.h"

typedef void SiteVisitor(const Site *site, void *context);

static void visit_events(Plan *plan, Run *run, Range range, LLVMValueRef function,
                         SiteVisitor *visit, void *context) {
  for (size_t i = range.first; i < range.first + range.count; i++) {
    const Event *event = &run->events.items[i];
    // All of a function's exits are one site.
    bool is_further_exit = i > range.first && event->hook == HOOK_FUNCTION &&
                           event[-1].hook == HOOK_FUNCTION && event[-1].phases == POST;
    for (Phase phase = 0; phase < PHASE_COUNT && !is_further_exit; phase++)
      if (event_has_phase(event, phase))
        visit(&(Site){plan, run, event, phase, event->subject, function}, context);
  }
}

static void visit_sites(Plan *plan, Run *run, SiteVisitor *visit, void *context) {
  visit_events(plan, run, (Range){0, run->module_event_count}, NULL, visit, context);
  FOR_EACH (function, &run->functions)
    visit_events(plan, run, function->events, function->function, visit, context);
}

static void count_site(const Site *site, void *counts) {
  ((size_t (*)[PHASE_COUNT])counts)[site->event->hook][site->phase]++;
}

static void append_site_counts(Text *text, Plan *plan, Run *run) {
  size_t counts[HOOK_COUNT][PHASE_COUNT] = {0};
  visit_sites(plan, run, count_site, counts);
  text_append(text, "sites per hook:\n");
  for (HookId hook = 0; hook < HOOK_COUNT; hook++)
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      if (run_hook(run, hook, phase)->enabled)
        text_printf(text, "%9zu  %s_%s\n", counts[hook][phase], phase_name(phase),
                    hooks[hook].name);
}

static void append_functions(Text *text, Plan *plan, const Run *run, bool lists_each) {
  // Counts the reasons in the way that a run counts its own.
  Run tally = {0};
  size_t instrumented = 0;
  FOR_EACH (function, &run->functions) {
    instrumented += !function->passed_over;
    if (function->passed_over)
      run_omit(&tally, NULL, function->passed_over);
  }
  text_printf(text, "functions:\n%9zu  instrumented\n", instrumented);
  FOR_EACH (omission, &tally.omissions)
    text_printf(text, "%9zu  passed over: %s\n", omission->count, omission->reason);
  vector_finish(&tally.omissions);

  for (size_t i = 0; lists_each && i < run->functions.count; i++) {
    const FunctionPlan *function = &run->functions.items[i];
    const char *symbol = locator_symbol(&plan->locator, function->function);
    const char *name = locator_demangle(&plan->locator, symbol);
    text_printf(text, "  %s %s", function->passed_over ? "pass over " : "instrument", name);
    if (name != symbol)
      text_printf(text, " [%s]", symbol);
    text_printf(text, "%s%s\n", function->passed_over ? ": " : "",
                function->passed_over ? function->passed_over : "");
  }
}

void summary_append_stats(Text *text, Plan *plan, bool lists_functions) {
  FOR_EACH (run, &plan->runs) {
    text_printf(text, "%s under %s\n", ir_source_name(plan->module), run->config->path);
    if (run->passed_over) {
      text_printf(text, "the module is passed over: %s\n", run->passed_over);
      continue;
    }
    append_site_counts(text, plan, run);
    append_functions(text, plan, run, lists_functions);
    if (run->omissions.count)
      text_append(text, "passed over:\n");
    FOR_EACH (omission, &run->omissions)
      text_printf(text, "%9zu  %s%s%s\n", omission->count,
                  omission->hook ? omission->hook->name : "", omission->hook ? ": " : "",
                  omission->reason);
  }
}

static void write_site(const Site *site, void *context) {
  JsonWriter *writer = context;
  SourcePlace location = site_location(site);
  char *hook = string_format("%s_%s", phase_name(site->phase), hooks[site->event->hook].name);
  json_open(writer, NULL, '{');
  if (site->event->id)
    json_write_integer(writer, "id", site->event->id);
  else
    json_write_string(writer, "id", NULL);
  json_write_string(writer, "hook", hook);
  json_write_string(writer, "function", location.function);
  json_write_string(writer, "file", location.file);
  json_write_integer(writer, "line", location.line);
  json_write_integer(writer, "column", location.column);
  json_close(writer, '}');
  free(hook);
}

void summary_append_sites(Text *text, Plan *plan) {
  JsonWriter writer = {.out = text, .flat_depth = 3};
  json_open(&writer, NULL, '{');
  json_write_integer(&writer, "version", SITES_FORMAT_VERSION);
  json_write_string(&writer, "module", ir_source_name(plan->module));
  json_open(&writer, "sites", '[');
  FOR_EACH (run, &plan->runs)
    visit_sites(plan, run, write_site, &writer);
  json_close(&writer, ']');
  json_close(&writer, '}');
}
