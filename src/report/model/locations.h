// Where something happened: a site, a call, a line or an instruction.
#ifndef REPORT_MODEL_LOCATIONS_H
#define REPORT_MODEL_LOCATIONS_H

#include "support/text.h"

// An executable or library that ran. See ResultCode.
typedef struct {
  // The second is the path that it ran under, before any --source-map.
  const char *object, *original, *identity;
  uint64_t modified;
} Mapping;

typedef enum {
  // It is on no call path, so its path has nothing else.
  AT_SITE,
  AT_CALL,
  // A line of the call above. Trees show the first kind, and only a table of samples the second.
  AT_LINE,
  AT_SAMPLED_LINE,
  // Instructions, until they are looked up. See PLACE_OF_CODE and its kin.
  AT_CODE,
  AT_SAME_FRAME,
  AT_SAMPLED_CODE,
  AT_CALLING_CODE,
} LocationKind;

typedef enum {
  // The program told of the call itself, as an instrumented function or a region does.
  ORIGIN_COUNTED,
  // These come from the stack. The second is foreign code that was compiled into the program.
  ORIGIN_OWN,
  ORIGIN_HEADER,
  ORIGIN_LIBRARY,
  // Of a site: see ROW_IS_UNCOMPILED.
  ORIGIN_UNCOMPILED,
} Origin;
// From ORIGIN_OWN on.
#define ORIGIN_NAMES "own header library"

// Texts are the results' own, so equal ones are the same pointer. Absent ones are `no_text`.
typedef struct {
  // Of a call, the file and the line are where its function is defined.
  const char *function, *file, *label, *category;
  // Where the call was made, if that is known.
  const char *call_file;
  const Mapping *mapping;
  uint32_t line, call_line, address;
  uint8_t kind, origin, is_inlined;
  // An earlier report has put back the tail calls before it, which must not be done twice.
  uint8_t is_from_report;
} Location;

// A line of a file, as the key of a Pool.
typedef struct {
  const char *file;
  uint64_t line;
} LineKey;

// The calls of one path, outermost first.
typedef VECTOR(Location) Locations;

extern const char no_text[];

// The parts of a location, and of a record, that can tell rows apart.
enum {
  PART_FUNCTION = 1,
  PART_FILE = 2,
  PART_LINE = 4,
  PART_LABEL = 8,
  PART_CATEGORY = 16,
  PART_OWNER = 32,
  // The names of the calls that led to it, as its label.
  PART_CALLERS = 64
};

// The category and the function of the time that our own code took.
#define OVERHEAD_CATEGORY "overhead"
#define OVERHEAD_FUNCTION "(instrumentor)"

// It has nothing but its kind.
Location location_of_kind(LocationKind kind);
// A site with only these parts of the location.
Location location_reduce(const Location *location, unsigned parts);
const char *origin_name(Origin origin);

static inline bool location_is_line(const Location *location) {
  return location->kind == AT_LINE || location->kind == AT_SAMPLED_LINE;
}

static inline bool location_is_foreign(const Location *location) {
  return location->origin == ORIGIN_HEADER || location->origin == ORIGIN_LIBRARY;
}

// Its name is the user's own text, and the calls under it are those of the function above it.
static inline bool location_is_region(const Location *location) {
  return *location->category && string_is_one_of(location->category, "region kokkos openmp");
}

// What reports call its category. The program's own functions have an empty one.
static inline const char *location_category(const Location *location) {
  return *location->category ? location->category : "program";
}

#endif
