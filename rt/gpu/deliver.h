// Hands the counters and findings of a GPU's image to the core. Part of collect.c.
#ifndef RT_GPU_DELIVER_H
#define RT_GPU_DELIVER_H

#include "abi/device_image.h"

#include <instrumentor/device_findings.h>
#include <stdio.h>
#include <stdlib.h>

// The core's entry points. A runtime that is no tool links no core, so they come as arguments.
typedef void CounterAdder(const unsigned char *table, size_t table_size, const uint64_t *counters,
                          size_t count);
typedef void FindingAdder(const char *tool, const struct instrumentor_site *site,
                          const char *format, const char *message, uint64_t count);

typedef struct __instrumentor_finding Finding;

// `piece` is plain text, and then one conversion.
static int format_piece(char *out, size_t size, const char *piece, char letter, bool is_wide,
                        const Finding *finding, uint64_t value) {
  if (letter == 's')
    return snprintf(out, size, piece, finding->strings + value % sizeof finding->strings);
  if (__instrumentor_is_real_conversion(letter))
    return snprintf(out, size, piece, __builtin_bit_cast(double, value));
  return is_wide || letter == 'p' ? snprintf(out, size, piece, value)
                                  : snprintf(out, size, piece, (uint32_t)value);
}

static void format_message(char *message, size_t size, const Finding *finding) {
  const char *rest = finding->format;
  size_t length = 0;
  for (int i = 0; i <= __INSTRUMENTOR_MOST_VALUES && *rest && length < size; i++) {
    const char *end = rest;
    bool is_wide;
    char letter = __instrumentor_next_conversion(&end, &is_wide), piece[sizeof finding->format];
    if (letter == 'n' || (letter && i == __INSTRUMENTOR_MOST_VALUES))
      break;
    end += letter != '\0';
    snprintf(piece, sizeof piece, "%.*s", (int)(end - rest), rest);
    int added = format_piece(message + length, size - length, piece, letter, is_wide, finding,
                             letter ? finding->values[i] : 0);
    length += added > 0 ? (size_t)added : 0;
    rest = end;
  }
  if (length < size)
    snprintf(message + length, size - length, "%s (work-item %u,%u,%u of group %u,%u,%u)", rest,
             finding->item.x, finding->item.y, finding->item.z, finding->group.x, finding->group.y,
             finding->group.z);
}

// `before` is the image as it was last delivered, or null.
static void deliver_findings(const struct device_image *image, const struct device_image *before,
                             FindingAdder *add) {
  const struct __instrumentor_findings *findings = image->findings,
                                       *earlier = before ? before->findings : NULL;
  for (int i = 0; findings && i < __INSTRUMENTOR_MOST_FINDINGS; i++) {
    const Finding *finding = &findings->items[i];
    uint64_t count = finding->count - (earlier ? earlier->items[i].count : 0);
    char message[512];
    if (!count)
      continue;
    format_message(message, sizeof message, finding);
    add(finding->tool,
        &(struct instrumentor_site){
            .file = finding->file, .function = finding->function, .line = finding->line},
        finding->format, message, count);
  }
  if (findings && findings->dropped != (earlier ? earlier->dropped : 0))
    fprintf(stderr,
            "instrumentor: warning: %s: a GPU keeps only its first %d kinds of finding, and has "
            "dropped others\n",
            image->module_name, __INSTRUMENTOR_MOST_FINDINGS);
}

static void deliver_counters(const struct device_image *image, const struct device_image *before,
                             CounterAdder *add) {
  uint64_t *growth = calloc(image->counter_count + 1, sizeof *growth);
  if (!growth) {
    fputs("instrumentor: warning: there is no memory for the counts of a GPU\n", stderr);
    return;
  }
  for (uint64_t i = 0; i < image->counter_count; i++)
    growth[i] = image->counters[i] - (before ? before->counters[i] : 0);
  if (image->table_size)
    add(image->table, image->table_size, growth, image->counter_count);
  free(growth);
}

#endif
