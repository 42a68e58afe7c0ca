// A process can write more than once: before an exec, or from several copies of the runtime. The
// file's head names the process, so a later writer knows to keep the records that are there.
#include "core/result.h"

#include "abi/result_format.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/settings.h"
#include "core/system.h"
#include "core/tool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TAIL "\n],\n\"dropped\":"

static const char *folder;
static bool is_forked_child;
static unsigned window;
// Each record is preceded by a comma and a line break.
static Buffer records, path;
static const char *field_separator;
static uint64_t dropped;

void result_start(bool is_forked) {
  if (!folder)
    folder = memory_keep_absolute_path(setting_text(SETTING_OUTPUT_PATH));
  is_forked_child = is_forked;
  window = 0;
  dropped = 0;
  buffer_finish(&records);
}

void result_next_window(void) {
  window++;
}

void record_begin(void) {
  field_separator = ",\n{\"";
}

void record_end(void) {
  buffer_append(&records, "}");
}

static void append_key(const char *key) {
  buffer_append(&records, field_separator);
  buffer_append(&records, key);
  buffer_append(&records, "\":");
  field_separator = ",\"";
}

void record_string(const char *key, const char *value) {
  append_key(key);
  buffer_append_json(&records, value);
}

void record_number(const char *key, uint64_t value) {
  append_key(key);
  buffer_append_number(&records, value);
}

void record_thousandths(const char *key, uint64_t value) {
  record_number(key, value / 1000);
  char decimals[] = {'.', (char)('0' + value / 100 % 10), (char)('0' + value / 10 % 10),
                     (char)('0' + value % 10)};
  buffer_append_bytes(&records, decimals, sizeof decimals);
}

void record_place(const char *function, const char *file, uint32_t line) {
  record_string("function", function);
  record_string("file", file);
  record_number("line", line);
}

void result_count_dropped(uint64_t count) {
  dropped += count;
}

size_t result_pending_bytes(void) {
  return records.length;
}

static void append_part(Buffer *buffer, const char *label, uint64_t number) {
  buffer_append(buffer, label);
  buffer_append_number(buffer, number);
}

static void make_path(void) {
  const char *parts[] = {folder, "/", setting_text(SETTING_OUTPUT_PREFIX), "instrumentor-",
                         tool.name};
  path.length = 0;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    buffer_append(&path, parts[i]);
  if (settings_rank() != NO_RANK)
    append_part(&path, "-", (uint64_t)settings_rank());
  if (setting_number(SETTING_USE_PID) || is_forked_child)
    append_part(&path, "-", (uint64_t)system_getpid());
  if (window)
    append_part(&path, ".", window);
  buffer_append(&path, ".json");
}

static void create_folders(void) {
  for (char *slash = path.data; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    system_mkdir(path.data);
    *slash = '/';
  }
}

// In clock ticks since boot, which an exec keeps and a reused process id does not. 0 if unknown.
static uint64_t process_start_time(void) {
  enum { FIELDS_AFTER_NAME = 20 };
  Buffer status = {0};
  const char *field =
      buffer_append_file(&status, "/proc/self/stat") ? strrchr(status.data, ')') : NULL;
  for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
    field = strchr(field + 1, ' ');
  uint64_t time = field ? strtoull(field, NULL, 10) : 0;
  buffer_finish(&status);
  return time;
}

static void append_head(Buffer *head, uint64_t start_time) {
  append_part(head, "{\"version\":", RESULT_FORMAT_VERSION);
  buffer_append(head, ",\"tool\":");
  buffer_append_json(head, tool.name);
  append_part(head, ",\"pid\":", (uint64_t)system_getpid());
  append_part(head, ",\"started\":", start_time);
  if (settings_rank() != NO_RANK)
    append_part(head, ",\"rank\":", (uint64_t)settings_rank());
  buffer_append(head, ",\n");
  buffer_append_json(head, tool.records_key);
  buffer_append(head, ":[");
}

// If this process wrote the file, `head` becomes that file without its tail.
static bool adopt_earlier(Buffer *head) {
  Buffer earlier = {0};
  const char *tail = NULL;
  if (buffer_append_file_start(&earlier, path.data, head->length) &&
      earlier.length == head->length && memcmp(earlier.data, head->data, head->length) == 0) {
    earlier.length = 0;
    if (buffer_append_file(&earlier, path.data))
      tail = strstr(earlier.data, TAIL);
  }
  if (tail) {
    dropped += strtoull(tail + strlen(TAIL), NULL, 10);
    earlier.length = (size_t)(tail - earlier.data);
    buffer_finish(head);
    *head = earlier;
  } else {
    buffer_finish(&earlier);
  }
  return tail;
}

static bool replace_file(const Buffer *head, const Buffer *tail) {
  Buffer temporary = {0};
  buffer_append(&temporary, path.data);
  append_part(&temporary, ".tmp", (uint64_t)gettid());
  if (temporary.has_failed)
    return false;
  system_unlink(temporary.data);
  int descriptor = system_open(temporary.data, O_WRONLY | O_CREAT | O_EXCL);
  size_t skipped = records.length && head->data[head->length - 1] == '[';
  bool is_written = descriptor >= 0 && write_quietly(descriptor, head->data, head->length) &&
                    (!records.length ||
                     write_quietly(descriptor, records.data + skipped, records.length - skipped)) &&
                    write_quietly(descriptor, tail->data, tail->length);
  is_written = descriptor >= 0 && system_close(descriptor) == 0 && is_written &&
               rename(temporary.data, path.data) == 0;
  int error = errno;
  if (!is_written)
    system_unlink(temporary.data);
  buffer_finish(&temporary);
  errno = error;
  return is_written;
}

const char *result_write(void) {
  Buffer head = {0}, tail = {0};
  uint64_t start_time = process_start_time(), newly_dropped = dropped;
  make_path();
  append_head(&head, start_time);
  bool is_written = false, is_addition = false;
  errno = ENOMEM;
  if (!path.has_failed && !head.has_failed && !records.has_failed) {
    create_folders();
    is_addition = start_time && adopt_earlier(&head);
    append_part(&tail, TAIL, dropped);
    buffer_append(&tail, "}\n");
    is_written = !tail.has_failed && replace_file(&head, &tail);
  }
  if (!is_written)
    log_message(LOG_ERROR, "%s: cannot write: %s; set INSTRUMENTOR_OUTPUT_PATH to another folder",
                path.data, strerror(errno));
  else
    log_message(is_addition ? LOG_DEBUG : LOG_INFO, "wrote %s", path.data);
  if (newly_dropped)
    log_message(LOG_WARN, "%llu events were dropped; a larger INSTRUMENTOR_BUFFER_SIZE_KB may help",
                (unsigned long long)newly_dropped);
  dropped = 0;
  buffer_finish(&records);
  buffer_finish(&head);
  buffer_finish(&tail);
  return is_written ? path.data : NULL;
}
