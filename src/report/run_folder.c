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

static double number_in(const JsonDocument *note, const char *key, double least, double most) {
  double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(note->root, key));
  if (!(number >= least && number <= most))
    fatal("%s: its '%s' is missing or out of range\nIt is damaged, or from a newer instrumentor.",
          note->name, key);
  return number;
}

bool run_note_read(const char *folder, RunNote *note) {
  enum { MOST_REPEATS = 1 << 20 };
  char *path = path_join(folder, RUN_NOTE_NAME);
  bool exists = file_exists(path);
  if (exists) {
    Text source = file_read(path);
    JsonDocument document;
    if (!json_parse(&document, path, &source))
      diagnostics_exit_on_errors();
    number_in(&document, "version", 1, NOTE_VERSION);
    const char *command =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(document.root, "command"));
    *note = (RunNote){string_copy(command ? command : ""),
                      (time_t)number_in(&document, "started", 0, UINT32_MAX),
                      (unsigned)number_in(&document, "repeats", 0, MOST_REPEATS)};
    json_finish(&document);
  }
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
  json_close(&json, '}');
  char *path = path_join(folder, RUN_NOTE_NAME);
  output_write(path, &text);
  free(path);
  text_finish(&text);
}

char *run_folder_of_repeat(const char *folder, unsigned repeat) {
  return string_format("%s%s%u", folder, string_ends_with(folder, "/") ? "" : "/", repeat);
}

// 0 unless the name is a number.
static unsigned number_of(const char *name) {
  unsigned long number = name[strspn(name, "0123456789")] ? 0 : strtoul(name, NULL, 10);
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

static char *latest_below(const char *series, unsigned limit) {
  unsigned number = highest_in(series, limit);
  return number ? run_folder_of_repeat(series, number) : NULL;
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
      fatal("%s: cannot create: %s\nName another folder with --results.", path, strerror(errno));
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
