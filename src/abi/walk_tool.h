// Hands on all that a store holds for one tool, whose shape must be intact.
#ifndef ABI_WALK_TOOL_H
#define ABI_WALK_TOOL_H

#include "abi/walk_events.h"

// Visits the tool's records, or the calls and values of its timeline.
ResultTotals walk_records(Walk *walk, const StoreTool *tool);
// Visits the records of a timeline's paths, which have only the lines of calls.
void walk_call_paths(Walk *walk, const StoreTool *tool);
void walk_findings(Walk *walk, const StoreTool *tool);
void walk_holders(Walk *walk, const StoreTool *tool);
void walk_traffic(Walk *walk, const StoreTool *tool);
void walk_own_rows(Walk *walk, const StoreTool *tool);
void walk_cautions(Walk *walk, const StoreTool *tool);
void walk_threads(Walk *walk);

#endif
