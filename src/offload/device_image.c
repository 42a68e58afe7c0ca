#include "offload/device_image.h"

#include "abi/device_image.h"
#include "abi/site_fields.h"
#include "emit/site_table.h"

#include <instrumentor/device_findings.h>

typedef struct {
  Text bytes;
  VECTOR(uint64_t) relocations;
  // From the locator's strings to their offsets.
  Map strings;
} Image;

static size_t reserve(Image *image, size_t size) {
  static const char zeros[sizeof(uint64_t)];
  size_t offset = image->bytes.length;
  for (size_t i = 0; i < size; i += sizeof zeros)
    text_append_bytes(&image->bytes, zeros, sizeof zeros);
  return offset;
}

static void put(Image *image, size_t offset, const void *bytes, size_t size) {
  memcpy(image->bytes.data + offset, bytes, size);
}

static void point(Image *image, size_t field, uint64_t target) {
  put(image, field, &target, sizeof target);
  vector_push(&image->relocations, field);
}

static void point_at_string(Image *image, size_t field, const char *string) {
  if (!string)
    return;
  size_t offset = (uintptr_t)map_get(&image->strings, string);
  if (!offset) {
    offset = reserve(image, strlen(string) + 1);
    put(image, offset, string, strlen(string));
    map_put(&image->strings, string, (void *)offset); // NOLINT(performance-no-int-to-ptr)
  }
  point(image, field, offset);
}

static size_t add_lines(Image *image, const Run *run) {
  typedef struct instrumentor_line Line;
  size_t table = reserve(image, run->lines.count * sizeof(Line)), at = table;
  FOR_EACH (line, &run->lines) {
    put(image, at + offsetof(Line, line), &line->line, sizeof(uint32_t));
    point_at_string(image, at + offsetof(Line, file), line->file);
    point_at_string(image, at + offsetof(Line, function), line->function);
    at += sizeof(Line);
  }
  return table;
}

typedef struct instrumentor_site HostSite;

// The state is pointed to later, once its place is known.
static void put_site(Image *image, size_t at, const SiteRecord *record, size_t lines,
                     size_t callers) {
#define TEXT(name, value) point_at_string(image, at + offsetof(HostSite, name), value);
#define NUMBER(name, value)                                                                        \
  put(image, at + offsetof(HostSite, name), &(uint32_t){(uint32_t)(value)}, sizeof(uint32_t));
#define STATE(name)
#define LINES(name, range)                                                                         \
  if ((range).count)                                                                               \
    point(image, at + offsetof(HostSite, name),                                                    \
          lines + (range).first * sizeof(struct instrumentor_line));
#define WIDE_NUMBER(name, value)                                                                   \
  put(image, at + offsetof(HostSite, name), &(value), sizeof(uint64_t));
#define CALLER(name, caller)                                                                       \
  if (caller)                                                                                      \
    point(image, at + offsetof(HostSite, name), callers + ((caller) - 1) * sizeof(HostSite));
  SITE_FIELDS(TEXT, NUMBER, STATE, LINES)
  SITE_DETAILS(TEXT, WIDE_NUMBER, CALLER)
}

Text device_image_build(const Plan *plan, const Run *run) {
  typedef struct device_image Header;
  Image image = {0};
  size_t count = run_table_length(run), listed = run->records.count,
         stride = site_state_stride(run);
  reserve(&image, sizeof(Header));
  size_t list = reserve(&image, count * sizeof(void *));
  size_t sites = reserve(&image, count * sizeof(HostSite)), lines = add_lines(&image, run);
  for (size_t i = 0; i < count; i++) {
    put_site(&image, sites + i * sizeof(HostSite), run_table_entry(run, i), lines,
             sites + listed * sizeof(HostSite));
    point(&image, list + i * sizeof(void *), sites + i * sizeof(HostSite));
  }
  point_at_string(&image, offsetof(Header, module_name), ir_source_name(plan->module));
  point_at_string(&image, offsetof(Header, target_triple), plan->target.triple);
  point(&image, offsetof(Header, sites), list);

  size_t relocation_count = image.relocations.count + (stride ? count : 0);
  size_t relocations = reserve(&image, relocation_count * sizeof(uint64_t));
  size_t state = image.bytes.length;
  for (size_t i = 0; stride && i < count; i++)
    point(&image, sites + i * sizeof(HostSite) + offsetof(HostSite, state),
          state + i * stride + site_state_offset(run));
  put(&image, relocations, image.relocations.items, relocation_count * sizeof(uint64_t));

  Header *header = (Header *)image.bytes.data;
  header->size = state + count * stride;
  header->relocations = relocations;
  header->num_relocations = relocation_count;
  header->num_sites = (int32_t)listed;
  header->is_instrumented = !run->passed_over;
  vector_finish(&image.relocations);
  map_finish(&image.strings);
  return image.bytes;
}

static void add_bytes(Image *image, size_t field, const Text *bytes) {
  size_t offset = reserve(image, bytes->length + 1);
  put(image, offset, text_string(bytes), bytes->length);
  point(image, field, offset);
}

Text device_image_of_counts(const DeviceCounts *counts) {
  typedef struct device_image Header;
  enum { MOST_POINTERS = 5 };
  Image image = {0};
  reserve(&image, sizeof(Header));
  size_t relocations = reserve(&image, MOST_POINTERS * sizeof(uint64_t));
  add_bytes(&image, offsetof(Header, table), &counts->table);
  add_bytes(&image, offsetof(Header, kernel_names), &counts->kernel_names);
  point_at_string(&image, offsetof(Header, module_name), counts->module_name);
  point(&image, offsetof(Header, counters), image.bytes.length);
  size_t size = image.bytes.length + counts->counter_count * sizeof(uint64_t);
  if (counts->has_findings)
    point(&image, offsetof(Header, findings), size);
  put(&image, relocations, image.relocations.items, image.relocations.count * sizeof(uint64_t));

  Header *header = (Header *)image.bytes.data;
  header->size = size + (counts->has_findings ? sizeof(struct __instrumentor_findings) : 0);
  header->relocations = relocations;
  header->num_relocations = image.relocations.count;
  header->table_size = counts->table.length;
  header->counter_count = counts->counter_count;
  vector_finish(&image.relocations);
  map_finish(&image.strings);
  return image.bytes;
}
