#include "report/model/locations.h"

const char no_text[] = "";

Location location_of_kind(LocationKind kind) {
  return (Location){no_text, no_text, no_text, no_text, no_text, .kind = (uint8_t)kind};
}

Location location_reduce(const Location *location, unsigned parts) {
  return (Location){parts & PART_FUNCTION ? location->function : no_text,
                    parts & PART_FILE ? location->file : no_text,
                    parts & (PART_LABEL | PART_CALLERS) ? location->label : no_text,
                    parts & (PART_FUNCTION | PART_CATEGORY) ? location->category : no_text,
                    no_text,
                    .line = parts & PART_LINE ? location->line : 0};
}

const char *origin_name(Origin origin) {
  static const char *const names[] = {"", "own", "header", "library"};
  return names[origin];
}
