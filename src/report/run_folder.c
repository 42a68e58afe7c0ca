#include "report/run_folder.h"

#include "support/file.h"
#include "support/json.h"
#include "support/json_writer.h"
#include "support/output.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

enum { NOTE_VERSION = 1 };

// Negative unless it is there, and within the limit.
static double number_in(const cJSON *note, const char *key, double most) {
  double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(note, key));
  return number >= 0 && number <= most ? number : -1;
}

// 0 unless the name is a number.
static unsigned number_of(const char *name) {
  unsigned long number = string_is_number(name) ? strtoul(name, NULL, 10) : 0;
  return number < UINT_MAX ? (unsigned)number : 0;
}

// The highest number below `limit` that a folder of the series has, or 0.
static unsigned highest_in(const char *series, unsigned limit) {
  unsigned highest = 0;
  DIR *folder = opendir(series);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    unsigned number = number_of(entry->d_name);
    highest = number > highest && number < limit ? number : highest;
  }
  if (folder)
    closedir(folder);
  return highest;
}

bool run_note_read(const char *folder, RunNote *note) {
  char *path = path_join(folder, RUN_NOTE_NAME);
  Text text = {0};
  bool exists = file_try_read(path, NO_SIZE_LIMIT, &text) == 0;
  cJSON *root = cJSON_Parse(text_string(&text));
  const char *command = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "command"));
  double started = number_in(root, "started", UINT32_MAX),
         repeats = number_in(root, "repeats", MOST_REPEATS);
  if (command && started >= 0 && repeats >= 0 && number_in(root, "version", NOTE_VERSION) > 0) {
    *note = (RunNote){string_copy(command), (time_t)started, (unsigned)repeats,
                      cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(root, "has_failed"))};
  } else if (exists) {
    diagnose(SEVERITY_WARNING,
             "%s: it is damaged or from a newer instrumentor, so the command is not known", path);
    *note = (RunNote){.repeats = highest_in(folder, MOST_REPEATS + 1)};
  }
  cJSON_Delete(root);
  text_finish(&text);
  free(path);
  return exists;
}

void run_note_write(const char *folder, const RunNote *note) {
  Text text = {0};
  JsonWriter json = {.out = &text};
  json_open(&json, NULL, '{');
  json_write_count(&json, "version", NOTE_VERSION);
  json_write_string(&json, "command", note->command);
  json_write_integer(&json, "started", note->started);
  json_write_count(&json, "repeats", note->repeats);
  json_write_boolean(&json, "has_failed", note->has_failed);
  json_close(&json, '}');
  char *path = path_join(folder, RUN_NOTE_NAME);
  output_write(path, &text);
  free(path);
  text_finish(&text);
}

char *run_folder_of_repeat(const char *folder, unsigned repeat) {
  return string_format("%s%s%u", folder, string_ends_with(folder, "/") ? "" : "/", repeat);
}

static char *latest_below(const char *series, unsigned limit) {
  unsigned number = highest_in(series, limit);
  return number ? run_folder_of_repeat(series, number) : NULL;
}

static _Noreturn void fail_to_create(const char *path) {
  fatal("%s: cannot create: %s\nName another folder with --results.", path, strerror(errno));
}

void run_folder_create_at(const char *path) {
  if (!folder_create(path, ACCESSPERMS))
    fail_to_create(path);
}

char *run_folder_create(void) {
  if (mkdir(RUNS_FOLDER, ACCESSPERMS) == 0)
    output_write(RUNS_FOLDER "/.gitignore", &(Text){.data = (char[]){"*\n"}, .length = 2});
  // Another `run` may take the number first.
  for (unsigned number = highest_in(RUNS_FOLDER, UINT_MAX) + 1;; number++) {
    char *path = run_folder_of_repeat(RUNS_FOLDER, number);
    if (mkdir(path, ACCESSPERMS) == 0)
      return path;
    if (errno != EEXIST)
      fail_to_create(path);
    free(path);
  }
}

char *run_folder_latest(void) {
  return latest_below(RUNS_FOLDER, UINT_MAX);
}

char *run_folder_before(const char *folder) {
  char *simple = path_simplify(folder), *series = path_folder(simple);
  unsigned number = number_of(path_base_name(simple));
  char *before = number && string_equals(path_base_name(series), RUNS_FOLDER)
                     ? latest_below(series, number)
                     : run_folder_latest();
  free(simple);
  free(series);
  return before;
}
