// Messages on stderr, and the exit statuses.
//
// A message's first line says what is wrong and where. Further lines say how to mend it, and are
// indented when printed.
#ifndef SUPPORT_DIAGNOSTIC_H
#define SUPPORT_DIAGNOSTIC_H

#include "support/text.h"

#include <setjmp.h>

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_USAGE = 2, STATUS_CHECK_FAILED = 3 };

typedef enum { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

PRINTF_LIKE(2) void diagnose(Severity severity, const char *format, ...);
// Blames the input or the system, and exits.
PRINTF_LIKE(1) _Noreturn void fatal(const char *format, ...);
// Blames the command line, and exits.
PRINTF_LIKE(1) _Noreturn void fatal_usage(const char *format, ...);

// From now on, warnings are errors.
void diagnostics_make_strict(void);
unsigned diagnostics_error_count(void);
void diagnostics_exit_on_errors(void);
// Collects messages in `sink` instead of printing them; null restores stderr.
void diagnostics_redirect(Text *sink);
// Also adds each warning to `warnings`, and gives none twice; null ends that.
void diagnostics_keep_warnings(Strings *warnings);
// An error in the input jumps to `way_out` instead of ending the program; null ends that. What was
// allocated on the way is lost, so the program must end through diagnostics_exit_on_errors.
void diagnostics_catch(jmp_buf *way_out);

#endif
