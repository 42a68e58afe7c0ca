#include "cli/report.h"

#include "abi/settings_table.h"
#include "report/read/input_list.h"
#include "run/child.h"
#include "run/preload.h"
#include "support/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  const Strings *command;
  ReportOrder order;
  Strings warnings;
  // Null until it has been made.
  char *folder;
  // LD_PRELOAD with its value, or null.
  char *preload;
  unsigned repeats;
  bool report_needs_streams;
} Run;

static unsigned read_repeats(const Arguments *arguments) {
  const char *given = arguments_value(arguments, "repeat");
  unsigned long count = given ? strtoul(given, NULL, 10) : 1;
  if (!count || count > MOST_REPEATS || (given && !string_is_number(given)))
    fatal_usage("--repeat: '%s' is not a number of runs\nGive one from 1 to %d.", given,
                MOST_REPEATS);
  return (unsigned)count;
}

// Any link may lead to a descriptor, as /dev/stdin does.
static bool is_link(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool may_name_stream(const Arguments *arguments) {
  FOR_EACH (given, &arguments->options)
    if (given->value &&
        (string_equals(given->value, "-") || strstr(given->value, "/fd/") || is_link(given->value)))
      return true;
  return false;
}

static char *take_given_folder(const char *path) {
  run_folder_create_at(path);
  RunNote note = {0};
  if (run_note_read(path, &note) || folder_has_results(path, &(Strings){0}))
    fatal("%s: the folder has results already, which would be mixed with the new ones\n"
          "Remove it, or name another.",
          path);
  return string_copy(path);
}

// A mistake in the options must not cost a long run.
static void check_output(const char *path) {
  struct stat status;
  if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    fatal("%s: cannot write: %s\nName a file.", path, strerror(EISDIR));
  char *folder = output_is_stdout(path) || file_exists(path) ? NULL : path_folder(path);
  if (folder && access(folder, W_OK) != 0)
    fatal("%s: cannot write: %s\nCheck that the folder exists and that you may write there.", path,
          strerror(errno));
  free(folder);
}

// Each process must keep its own result. The line that names that file would only be noise here.
static Ending run_once(const Run *run, const char *folder, bool is_last) {
  Strings settings = strings_split(SETTING_PREFIX "USE_PID=1", " ");
  char *absolute = path_absolute(folder);
  vector_push(&settings, string_format(SETTING_PREFIX "OUTPUT_PATH=%s", absolute));
  if (!getenv(SETTING_PREFIX "LOG_LEVEL"))
    strings_add(&settings, SETTING_PREFIX "LOG_LEVEL=warn");
  if (run->preload)
    strings_add(&settings, run->preload);
  Ending ending = child_run(run->command, &settings, !is_last || run->report_needs_streams);
  strings_finish(&settings);
  free(absolute);
  return ending;
}

// What one run has read from a pipe, the next would lack.
static void check_input_can_be_repeated(void) {
  // A pipe that stays silent is only what a CI job or a test harness has left there.
  enum { PIPE_PATIENCE_MS = 200 };
  struct stat status;
  int waiting = 0;
  if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
      poll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, PIPE_PATIENCE_MS) > 0 &&
      ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting)
    fatal("--repeat: stdin is a pipe, which only the first run could read\n"
          "Redirect it from a file, or from /dev/null.");
}

// Stops at a run that fails or is interrupted. That may be cut short, and so counts only if there
// is no other.
static int run_repeatedly(const Run *run, RunNote *note) {
  off_t start_of_input = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Ending ending = {0};
  const char *mishap = NULL;
  for (unsigned i = 1; i <= run->repeats && !mishap; i++) {
    char *folder = run_folder_of_repeat(run->folder, i);
    run_folder_create_at(folder);
    if (start_of_input >= 0)
      lseek(STDIN_FILENO, start_of_input, SEEK_SET);
    ending = run_once(run, folder, i == run->repeats);
    bool is_empty = rmdir(folder) == 0;
    mishap = ending.was_interrupted ? "was interrupted"
             : ending.status        ? "has failed"
             : is_empty             ? "has left no result"
                                    : NULL;
    note->repeats += !is_empty && (!mishap || i == 1);
    note->has_failed = mishap && i == 1;
    run_note_write(run->folder, note);
    // The report tells of a later repeat that it finds and leaves out.
    if (mishap && note->repeats && (i == 1 || is_empty))
      diagnose(SEVERITY_WARNING, "run %u of %u %s, so the report is of %s", i, run->repeats, mishap,
               i == 1 ? "that run alone" : "those before it");
    free(folder);
  }
  return ending.status;
}

static int make_report(void *context) {
  Run *run = context;
  if (!run->order.output)
    dup2(STDERR_FILENO, STDOUT_FILENO);
  char *symbols_path = path_join(run->folder, RUN_SYMBOLS_NAME);
  run->order.request.symbols_path = symbols_path;
  int status =
      report_make(&run->order, &(Strings){.items = &run->folder, .count = 1}, &run->warnings);
  free(symbols_path);
  return status;
}

static void say_nothing_was_recorded(const Run *run) {
  const char *name = run->command->items[0];
  const Strings *tools = &run->order.request.tools;
  if (run->preload)
    diagnose(SEVERITY_ERROR,
             "%s has left no result\nIts processes may be static or set-uid, or have cleared their "
             "environment. Build them with 'instrumentor cc --tool'.",
             name);
  else if (tools->count)
    diagnose(SEVERITY_ERROR,
             "%s has left no result, since nothing that it ran was built with the tool '%s'\n"
             "Only time and heap need no rebuild. 'instrumentor tools' lists the others.",
             name, tools->items[0]);
  else
    diagnose(SEVERITY_ERROR,
             "%s has left no result, since nothing that it ran was built with a tool\n"
             "Add --tool time or --tool heap, which need no rebuild; or build it with "
             "'instrumentor cc --tool NAME'.",
             name);
}

static void remove_empty_run(const Run *run, bool owns_folder) {
  char *note = path_join(run->folder, RUN_NOTE_NAME);
  unlink(note);
  free(note);
  if (owns_folder)
    rmdir(run->folder);
}

// Returns a status as `wait` gives it: the command's, or else the report's. The note comes first,
// in case we are killed.
static int run_and_report(Run *run, bool owns_folder) {
  RunNote note = {child_quote_command(run->command), .started = time(NULL)};
  run_note_write(run->folder, &note);
  int status =
          run->repeats > 1 ? run_repeatedly(run, &note) : run_once(run, run->folder, true).status,
      report_status = W_EXITCODE(STATUS_FAILED, 0);
  if (note.repeats || folder_has_results(run->folder, &(Strings){0})) {
    note.has_failed |= status && !note.repeats;
    run_note_write(run->folder, &note);
    report_status = child_do(make_report, run).status;
  } else {
    say_nothing_was_recorded(run);
    remove_empty_run(run, owns_folder);
  }
  free(note.command);
  return status ? status : report_status;
}

static int run(const Arguments *arguments) {
  const char *name = arguments->operands.items[0], *given = arguments_value(arguments, "results");
  if (*name == '-')
    fatal_usage("unknown option '%s'\nSee 'instrumentor run --help'.", name);
  Run run = {&arguments->operands, .repeats = read_repeats(arguments),
             .report_needs_streams = may_name_stream(arguments)};
  diagnostics_keep_warnings(&run.warnings);
  report_order_read(&run.order, arguments);
  report_order_find_bases(&run.order, NULL);
  if (run.repeats > 1)
    check_input_can_be_repeated();
  char *program = child_find_program(name);
  run.preload = preload_setting(&run.order.request.tools);
  if (run.preload)
    preload_check_program(program);
  if (given)
    run.folder = take_given_folder(given);
  check_output(run.order.output);
  if (!given)
    run.folder = run_folder_create();
  int status = run_and_report(&run, !given);
  diagnostics_keep_warnings(NULL);
  report_order_finish(&run.order);
  strings_finish(&run.warnings);
  free(run.folder);
  free(run.preload);
  free(program);
  return child_pass_on_ending(status);
}

static const CommandOption command_options[] = {
    {"tool", 0, "NAME", "report on this tool only; time and heap need no rebuild", NULL},
    {"results", 0, "FOLDER", "keep the results here instead of in " RUNS_FOLDER "/N", NULL},
    {"repeat", 0, "N", "run it N times, for a mean and its noise", NULL},
    REPORT_OPTIONS,
    {"output", 'o', "FILE", "write the report to FILE instead of stderr", NULL},
    {0}};

const Command run_command = {.name = "run",
                             .operands = "[--] COMMAND...",
                             .summary = "Run a command, keep its results apart, and report on them",
                             .options = command_options,
                             .least_operands = 1,
                             .most_operands = SIZE_MAX,
                             .passes_rest_on = true,
                             .run = run};
