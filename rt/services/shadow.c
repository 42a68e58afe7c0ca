// Clears and copies the cells of a range. Cells that were never used get no memory for it.
#include "core/entry.h"
#include "core/process.h"
#include "core/text.h"

typedef const struct __instrumentor_cells *Cells;

static char *follow(void **table, uint64_t index, size_t size, bool adds) {
  void **slot = table + index % __INSTRUMENTOR_SHADOW_FAN_OUT;
  void *found = __atomic_load_n(slot, __ATOMIC_RELAXED);
  return found || !adds ? found : __instrumentor_core_fill_slot(slot, size);
}

static size_t cells_in_region(Cells cells) {
  return INSTRUMENTOR_SHADOW_REGION / cells->granule;
}

// Null if it has no memory.
static char *cell_at(Cells cells, uintptr_t number, bool adds) {
  if (cells->mask && cells->flat)
    return cells->flat + (number & cells->mask) * cells->size;
  size_t count = cells_in_region(cells);
  char *directory =
           follow(cells->regions->directories, number / count / __INSTRUMENTOR_SHADOW_FAN_OUT,
                  sizeof *cells->regions, adds),
       *region =
           directory ? follow((void **)directory, number / count, count * cells->size, adds) : NULL;
  return region ? region + number % count * cells->size : NULL;
}

// Pages that are given back come again as zeros.
static void clear_bytes(char *start, size_t size) {
  enum { WORTH_A_SYSTEM_CALL = 4 * KIT_LARGE_PAGE_SIZE };
  size_t head = -(uintptr_t)start % KIT_PAGE_SIZE,
         pages = (size - head) / KIT_PAGE_SIZE * KIT_PAGE_SIZE;
  if (size < WORTH_A_SYSTEM_CALL || SYSTEM(SYS_madvise, start + head, pages, MADV_DONTNEED))
    head = pages = 0;
  memset(start, 0, head);
  memset(start + head + pages, 0, size - head - pages);
}

static size_t least(size_t left, size_t right) {
  return left < right ? left : right;
}

static size_t count_cells(Cells cells, uintptr_t start, size_t size) {
  return size ? (start % cells->granule + size - 1) / cells->granule + 1 : 0;
}

void __instrumentor_core_clear_cells(Cells cells, uintptr_t start, size_t size) {
  uintptr_t number = start / cells->granule;
  for (size_t left = count_cells(cells, start, size), count; left; left -= count, number += count) {
    count = least(left, cells_in_region(cells) - number % cells_in_region(cells));
    char *first = cell_at(cells, number, false);
    if (first)
      clear_bytes(first, count * cells->size);
  }
}

// As with memmove, the ranges may overlap.
void __instrumentor_core_copy_cells(Cells cells, uintptr_t to, uintptr_t from, size_t size) {
  size_t all = count_cells(cells, to, size), region = cells_in_region(cells);
  to /= cells->granule, from /= cells->granule;
  for (size_t done = 0, count; done < all; done += count) {
    size_t last = all - done - 1;
    count = least(all - done,
                  to < from ? least(region - (to + done) % region, region - (from + done) % region)
                            : least((to + last) % region, (from + last) % region) + 1);
    size_t first = to < from ? done : all - done - count;
    const char *source = cell_at(cells, from + first, false);
    char *target = cell_at(cells, to + first, source);
    if (target && source)
      memmove(target, source, count * cells->size);
    else if (target)
      clear_bytes(target, count * cells->size);
  }
}
