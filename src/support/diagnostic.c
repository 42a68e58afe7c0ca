#include "support/diagnostic.h"

#include <stdio.h>

static bool strict;
static unsigned error_count;
static Text *redirection;
static Strings *kept_warnings;
static jmp_buf *catcher;

// Names come from users' files, and must not reach a terminal as control sequences.
static void append_printable(Text *text, const char *message) {
  for (; *message; message++) {
    unsigned char byte = (unsigned char)*message;
    if (byte == '\n')
      text_append(text, message[1] ? "\n  " : "");
    else if ((byte < ' ' && byte != '\t') || byte == 0x7f)
      text_printf(text, "\\x%02x", byte);
    else
      text_append_bytes(text, message, 1);
  }
}

static void report(Severity severity, const char *format, va_list arguments) {
  bool is_error = severity == SEVERITY_ERROR || strict;
  error_count += is_error;
  Text message = {0}, line = {0};
  text_vprintf(&message, format, arguments);
  text_printf(&line, "instrumentor: %s: ", is_error ? "error" : "warning");
  append_printable(&line, text_string(&message));
  text_append(&line, "\n");
  bool is_kept = kept_warnings && !is_error,
       is_new = !is_kept || !strings_contain(kept_warnings, text_string(&message));
  if (is_kept && is_new)
    strings_add(kept_warnings, text_string(&message));
  if (is_new && redirection)
    text_append(redirection, line.data);
  else if (is_new)
    fputs(line.data, stderr);
  text_finish(&message);
  text_finish(&line);
}

void diagnose(Severity severity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(severity, format, arguments);
  va_end(arguments);
}

// Nothing is torn down: LLVM may be in any state.
static _Noreturn void leave(int status) {
  if (catcher && status == STATUS_FAILED)
    longjmp(*catcher, true);
  fflush(NULL);
  quick_exit(status);
}

void fatal(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(SEVERITY_ERROR, format, arguments);
  va_end(arguments);
  leave(STATUS_FAILED);
}

void fatal_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(SEVERITY_ERROR, format, arguments);
  va_end(arguments);
  leave(STATUS_BAD_USAGE);
}

void diagnostics_make_strict(void) {
  strict = true;
}

unsigned diagnostics_error_count(void) {
  return error_count;
}

void diagnostics_exit_on_errors(void) {
  if (error_count)
    leave(STATUS_FAILED);
}

void diagnostics_keep_warnings(Strings *warnings) {
  kept_warnings = warnings;
}

void diagnostics_catch(jmp_buf *way_out) {
  catcher = way_out;
}

void diagnostics_redirect(Text *sink) {
  redirection = sink;
}
