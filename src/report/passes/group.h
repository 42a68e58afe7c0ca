// Sums records up into the rows of a table.
#ifndef REPORT_PASSES_GROUP_H
#define REPORT_PASSES_GROUP_H

#include "report/passes/rows.h"

RowSet group_records(const Profile *profile, TableLayout wanted);
// The place of the row that a path's own values go to, as the set has it; or null.
const Location *group_place_of(RowSet *set, const Path *path, TableLayout wanted);
// A record for each line of each file, and for these other parts. Several functions can share a
// line, as the instances of a template do.
Profile group_lines(const Profile *profile, unsigned parts);

#endif
