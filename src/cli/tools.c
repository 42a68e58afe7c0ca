#include "cli/command.h"

#include "abi/perf_events.h"
#include "build.h"
#include "catalog/settings.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

// A tool's source starts with a comment, whose first sentence says what it records.
static void append_tool(Text *text, const char *name) {
  char *relative = string_format("source/tools/%s.c", name),
       *path = installation_runtime_file(relative);
  Text source = file_read(path);
  const char *sentence = source.data + strlen("// ");
  text_printf(text, "  %-9s %.*s\n", name, (int)strcspn(sentence, ".\n"), sentence);
  text_finish(&source);
  free(relative);
  free(path);
}

static void append_settings(Text *text) {
  FOR_EACH_IN_ARRAY (setting, setting_texts) {
    const char *end = strstr(setting->description, ". ");
    text_printf(
        text, "  " SETTING_PREFIX "%s=%s\n      %.*s\n", setting->name, setting->fallback,
        (int)(end ? (size_t)(end + 1 - setting->description) : strlen(setting->description)),
        setting->description);
  }
}

static void append_event(Text *text, const PerfEvent *event) {
  struct perf_event_attr request = perf_event_request(event);
  int descriptor = perf_event_is_in_usage(event)
                       ? -1
                       : (int)syscall(SYS_perf_event_open, &request, 0, -1, -1, 0);
  text_printf(text, "  %-24s %s\n", event->name,
              descriptor >= 0 || perf_event_is_in_usage(event) ? "yes"
              : errno == EACCES || errno == EPERM              ? "no: this user may not count it"
                                                               : "no: this machine has no counter");
  if (descriptor >= 0)
    close(descriptor);
}

static int run(const Arguments *arguments) {
  (void)arguments;
  Text text = {0};
  Strings tools = strings_split(BUILD_TOOLS, " ");
  text_append(&text, "Tools, for --tool\n");
  FOR_EACH (tool, &tools)
    append_tool(&text, *tool);
  text_append(&text, "\nSettings, and their defaults\n");
  append_settings(&text);
  text_append(&text,
              "\nEvents for " SETTING_PREFIX "EVENTS, and whether they can be counted here\n");
  for (unsigned i = 0; perf_event_at(i); i++)
    append_event(&text, perf_event_at(i));
  output_write(NULL, &text);
  text_finish(&text);
  strings_finish(&tools);
  return STATUS_DONE;
}

const Command tools_command = {
    .name = "tools",
    .operands = "",
    .summary = "List the shipped tools, their settings, and this machine's event counters",
    .options = (const CommandOption[]){{0}},
    .run = run};
