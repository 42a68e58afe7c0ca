// One module's way from its input file to its output file.
#ifndef REWRITE_H
#define REWRITE_H

#include "link/link.h"
#include "offload/offload.h"
#include "recipe/parts.h"

// As a set of stages.
enum { BEFORE_OPTIMISING = 1U << STAGE_EARLY | 1U << STAGE_MID };

typedef struct {
  const Recipe *recipe;
  // "-" is stdin or stdout.
  const char *input, *output;
  // What messages call the input, if not its path.
  const char *input_name;
  bool as_text, is_dry_run, skips_verifier, prints_stats, prints_times;
  const char *sites_path;
  CleanUp clean_up;
  // The stage that the input is at. With STAGE_ANY, it is mid if all the runtimes ask for that.
  Stage chosen_stage;
  // Only the runtimes that ask for this stage are applied, unless it is STAGE_ANY.
  Stage stage;

  // The input is fresh from clang, so it is valid; and what it has had already is left out.
  bool is_from_compiler;
  // The compiler will optimise the output.
  bool is_optimised_next;
  // Optional: a file for plan/uncompiled.h.
  const char *coverage_map;
  // Some runtime is for the late stage, and the compiler does not optimise before that.
  bool is_late_stage_unoptimised;
  // Unless this is null, an early stage may leave its counters for the late one to complete, and
  // then sets it.
  bool *has_postponed;
  // Else it postpones only the tests of emit/chain_tests.h.
  bool postpones_counts;
  // The rewrite only adds what an earlier one has postponed.
  bool only_completes;
  Offload *offload;
  // Optional: receives the files, besides the input, that the output depends on.
  Strings *dependencies;
  // Freeing a module takes time, which the last one need not spend.
  bool is_last;
} Rewrite;

// Stages the output files, for the caller to commit. Every failure is fatal.
void rewrite_module(const Rewrite *rewrite);

#endif
