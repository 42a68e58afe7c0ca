#include "services/meters.h"

#include "abi/clock.h"
#include "core/anchor.h"
#include "core/places.h"
#include "core/text.h"
#include "services/timeline.h"

#include <sys/resource.h>

enum { MOST_METERS = 128, MOST_TIMELINES = 4, MOST_CARDS = 128, MOST_MONITORS = 256 };

// A number in a file of the kernel's.
typedef struct {
  char name[40];
  HeldFile file;
  // Which word of the file it is; and it is shown times `factor`, divided by `divisor`.
  uint32_t word, factor, divisor;
} Meter;

struct Meters {
  Process *process;
  Meter items[MOST_METERS];
  size_t count;
  struct {
    Track track;
    Timeline timeline;
  } outputs[MOST_TIMELINES];
  // At the last measurement.
  uint64_t wall_ns, cpu_ns, switches;
};

static bool add_meter(Meters *meters, const char *path, Meter meter) {
  int descriptor = meters->count < MOST_METERS ? system_open(AT_FDCWD, path, O_RDONLY) : -1;
  if (descriptor < 0)
    return false;
  meter.file = file_hold(descriptor);
  meters->items[meters->count++] = meter;
  return true;
}

static bool add_gpu_meter(Meters *meters, const char *folder, const char *file, unsigned gpu,
                          const char *name, uint32_t divisor) {
  char path[2 * LONGEST_NAME];
  Meter meter = {.factor = 1, .divisor = divisor};
  text_format(path, sizeof path, "%s/%s", folder, file);
  text_format(meter.name, sizeof meter.name, "GPU %u %s", gpu, name);
  return add_meter(meters, path, meter);
}

static void add_monitors(Meters *meters, const char *device, unsigned gpu) {
  for (unsigned monitor = 0; monitor < MOST_MONITORS; monitor++) {
    char folder[2 * LONGEST_NAME];
    text_format(folder, sizeof folder, "%s/hwmon/hwmon%u", device, monitor);
    if (!file_id(AT_FDCWD, folder).inode)
      continue;
    // Newer chips have only the second.
    if (!add_gpu_meter(meters, folder, "power1_average", gpu, "power (W)", 1000000))
      add_gpu_meter(meters, folder, "power1_input", gpu, "power (W)", 1000000);
    if (!add_gpu_meter(meters, folder, "temp1_input", gpu, "temperature (C)", 1000))
      add_gpu_meter(meters, folder, "temp2_input", gpu, "temperature (C)", 1000);
    return;
  }
}

// Only amdgpu's cards have a file of their load.
static void add_gpus(Meters *meters) {
  for (unsigned card = 0, gpu = 0; card < MOST_CARDS; card++) {
    char device[LONGEST_NAME];
    text_format(device, sizeof device, "%s/class/drm/card%u/device",
                meters->process->settings.texts[SETTING_SYSFS_PATH], card);
    if (!add_gpu_meter(meters, device, "gpu_busy_percent", gpu, "load (%)", 1))
      continue;
    add_gpu_meter(meters, device, "mem_info_vram_used", gpu, "memory (KiB)", 1024);
    add_monitors(meters, device, gpu++);
  }
}

Meters *meters_open(Process *process) {
  Meters *meters = heap_allocate(&process->heap, sizeof *meters);
  if (!meters)
    return NULL;
  meters->process = process;
  add_meter(meters, "/proc/self/statm",
            (Meter){"resident memory (KiB)", .word = 1,
                    .factor = (uint32_t)auxiliary_value(AT_PAGESZ), .divisor = 1024});
  add_gpus(meters);
  return meters;
}

static void add_value(Meters *meters, const char *name, uint64_t value) {
  Process *process = meters->process;
  Lock lock;
  if (!process_lock(process, &lock))
    return;
  Store *store = &process->recording->store;
  Ref place = place_intern(
      store, (StorePlace){.function = store_intern_text(store, name), .kind = PLACE_OF_METER});
  size_t count = 0;
  for (Tool *tool = process->tools; tool && count < MOST_TIMELINES; tool = tool->next) {
    __typeof__(*meters->outputs) *output = &meters->outputs[count];
    count += shape_has(tool->shape, USES_TIMELINE) &&
             (output->track.generation == process->recording->generation ||
              (track_open(&output->track, process, tool, 0) &&
               timeline_open(&output->timeline, &output->track)));
  }
  process_unlock(&lock);
  for (size_t i = 0; place && i < count; i++) {
    Track *track = &meters->outputs[i].track;
    if (track->record->window != track->header->window) {
      timeline_clear(&meters->outputs[i].timeline);
      track->record->window = track->header->window;
    }
    if (!track->header->is_dormant)
      timeline_add_value(&meters->outputs[i].timeline, place, clock_ticks(), value);
  }
}

static void read_meter(Meters *meters, const Meter *meter) {
  char text[LONGEST_NAME] = "";
  if (!file_is_held(&meter->file) ||
      system_read_at(meter->file.descriptor, text, sizeof text - 1, 0) <= 0)
    return;
  const char *cursor = text;
  for (uint32_t i = 0; i < meter->word; i++) {
    cursor += text_span_until(cursor, " ");
    cursor += text_span(cursor, " ");
  }
  uint64_t value;
  if (text_scan_number(&cursor, &value))
    add_value(meters, meter->name, (value * meter->factor + meter->divisor / 2) / meter->divisor);
}

static uint64_t count_switches(int whose) {
  struct rusage usage = {0};
  SYSTEM(SYS_getrusage, whose, &usage);
  return (uint64_t)usage.ru_nvcsw + (uint64_t)usage.ru_nivcsw;
}

void meters_record(Meters *meters) {
  for (size_t i = 0; i < meters->count; i++)
    read_meter(meters, &meters->items[i]);
  // The calling thread is not the program's.
  uint64_t own_switches = count_switches(RUSAGE_THREAD),
           own_ns = system_read_clock(CLOCK_THREAD_CPUTIME_ID);
  uint64_t switches = count_switches(RUSAGE_SELF) - own_switches, wall_ns = system_nanoseconds(),
           cpu_ns = system_read_clock(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
  if (meters->wall_ns && wall_ns > meters->wall_ns) {
    add_value(meters, "CPU use (%)",
              cpu_ns > meters->cpu_ns
                  ? 100 * (cpu_ns - meters->cpu_ns) / (wall_ns - meters->wall_ns)
                  : 0);
    add_value(meters, "context switches",
              switches > meters->switches ? switches - meters->switches : 0);
  }
  meters->wall_ns = wall_ns;
  meters->cpu_ns = cpu_ns;
  meters->switches = switches;
}

void meters_close(Meters *meters) {
  for (size_t i = 0; meters && i < meters->count; i++)
    file_release(&meters->items[i].file);
  if (meters)
    heap_free(&meters->process->heap, meters);
}
