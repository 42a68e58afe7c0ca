// Puts texts in the store with their places and paths, whose frames the report is to name. These
// need the lock.
#ifndef RT_SERVICES_MENTIONS_H
#define RT_SERVICES_MENTIONS_H

#include "services/paths.h"

enum { DEEPEST_MENTION = 32 };

// Fills in up to DEEPEST_MENTION, innermost first, and returns how many.
uint32_t mention_list_places(Process *process, const Path *path, Ref *places);
// A StoreMention, or 0 if there is no room. The site and the path may be null.
Ref mention_record(Process *process, const char *text, const struct instrumentor_site *site,
                   const Path *path);
Ref mention_record_places(Process *process, const char *text, const struct instrumentor_site *site,
                          const Ref *places, uint32_t depth);

#endif
