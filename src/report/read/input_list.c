#include "report/read/input_list.h"

#include "abi/store.h"
#include "abi/stream.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/map.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#define NAME_START "instrumentor-"

static int is_result_name(const struct dirent *entry) {
  const char *name = entry->d_name;
  return *name != '.' && strstr(name, NAME_START) &&
         (string_ends_with(name, ".json") || string_ends_with(name, STORE_EXTENSION));
}

static bool is_among(const Strings *paths, const char *path) {
  bool is_found = false;
  struct stat own, other;
  FOR_EACH (each, paths)
    is_found |= stat(path, &own) == 0 && stat(*each, &other) == 0 && own.st_dev == other.st_dev &&
                own.st_ino == other.st_ino;
  return is_found;
}

static Strings results_in(const char *folder, const Strings *passed_over) {
  Strings files = {0};
  struct dirent **entries;
  int count = scandir(folder, &entries, is_result_name, versionsort);
  if (count < 0)
    fatal("%s: cannot read: %s", folder, strerror(errno));
  for (int i = 0; i < count; i++) {
    char *file = path_join(folder, entries[i]->d_name);
    if (!is_among(passed_over, file))
      strings_add(&files, file);
    free(file);
    free(entries[i]);
  }
  free(entries);
  return files;
}

bool folder_has_results(const char *path, const Strings *passed_over) {
  Strings files = results_in(path, passed_over);
  bool has_any = files.count;
  strings_finish(&files);
  return has_any;
}

bool run_has_results_of(const char *folder, const char *tool) {
  char *repeat = run_folder_of_repeat(folder, 1), *start = string_format(NAME_START "%s", tool);
  Strings files = results_in(file_exists(repeat) ? repeat : folder, &(Strings){0});
  bool has_any = false;
  FOR_EACH (file, &files) {
    const char *name = strstr(path_base_name(*file), start);
    has_any |= name && strchr("-.", name[strlen(start)]);
  }
  strings_finish(&files);
  free(repeat);
  free(start);
  return has_any;
}

static void add_results_in(InputList *list, const char *folder, bool is_run,
                           const Strings *passed_over) {
  Strings files = results_in(folder, passed_over);
  if (!files.count)
    fatal("%s: the folder holds no " NAME_START "*.json or " NAME_START "*" STORE_EXTENSION
          "\nRun an instrumented program, or name the folder of its results.",
          folder);
  list->run_count += is_run;
  FOR_EACH (file, &files)
    vector_push(&list->files, (Input){*file, is_run ? list->run_count : 0, .is_listed = true});
  vector_finish(&files);
}

// An operand may be one result of a run, or one of its repeats.
static void add_symbols_near(InputList *list, const char *folder) {
  static const char *const places[] = {RUN_SYMBOLS_NAME, "../" RUN_SYMBOLS_NAME};
  FOR_EACH_IN_ARRAY (place, places) {
    char *path = path_join(folder, *place);
    if (file_exists(path) && !strings_contain(&list->symbol_paths, path))
      strings_add(&list->symbol_paths, path);
    free(path);
  }
}

static void add_folder(InputList *list, const char *folder, const Strings *passed_over) {
  RunNote note = {0};
  bool is_run = run_note_read(folder, &note);
  // `run` notes a repeat once that has ended well. One that it has not noted is left out. But if
  // there is no other, it is reported as a run that has failed.
  char *next = run_folder_of_repeat(folder, note.repeats + 1);
  bool has_unnoted = is_run && file_exists(next) && folder_has_results(next, passed_over);
  if (has_unnoted && note.repeats)
    diagnose(SEVERITY_WARNING, "%s: this repeat has failed or was cut short, and is left out",
             next);
  else if (has_unnoted)
    note = (RunNote){note.command, note.started, .repeats = 1, .has_failed = true};
  free(next);
  if (!note.repeats)
    add_results_in(list, folder, is_run, passed_over);
  for (unsigned i = 1; i <= note.repeats; i++) {
    char *path = run_folder_of_repeat(folder, i);
    if (file_exists(path) && folder_has_results(path, passed_over))
      add_results_in(list, path, true, passed_over);
    else
      diagnose(SEVERITY_WARNING, "%s: this repeat has no results, and is left out", path);
    free(path);
  }
  add_symbols_near(list, folder);
  list->has_repeats |= note.repeats > 1;
  if (is_run) {
    note.has_failed |= list->note.has_failed;
    free(list->note.command);
    list->note = note;
  }
}

// A stream stands for its store.
static void add_file(InputList *list, const char *path, StringMap *noted_folders) {
  vector_push(&list->files, (Input){.path = string_ends_with(path, STREAM_EXTENSION)
                                                ? path_with_extension(path, STORE_EXTENSION)
                                                : string_copy(path)});
  char *folder = path_folder(path);
  add_symbols_near(list, folder);
  if (strstr(path_base_name(path), NAME_START) && !string_map_get(noted_folders, folder)) {
    string_map_put(noted_folders, folder, list);
    RunNote note = {0};
    run_note_read(folder, &note);
    list->note.has_failed |= note.has_failed;
    free(note.command);
  }
  free(folder);
}

InputList input_list_make(const Strings *paths, const Strings *passed_over) {
  InputList list = {0};
  StringMap noted_folders = {0};
  FOR_EACH (path, paths) {
    struct stat status;
    if (stat(*path, &status) == 0 && S_ISDIR(status.st_mode))
      add_folder(&list, *path, passed_over);
    else
      add_file(&list, *path, &noted_folders);
  }
  string_map_finish(&noted_folders);
  return list;
}

void input_list_finish(InputList *list) {
  FOR_EACH (input, &list->files) {
    free(input->path);
    free(input->copy_path);
  }
  vector_finish(&list->files);
  strings_finish(&list->symbol_paths);
  free(list->note.command);
}
