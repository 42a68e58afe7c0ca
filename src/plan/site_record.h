// What a site will tell its hooks about itself.
#ifndef PLAN_SITE_RECORD_H
#define PLAN_SITE_RECORD_H

#include "plan/facts.h"

// Adds the record to the site's run, and returns its index.
int32_t site_record_add(const Site *site);

#endif
