#include "report/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static char task[72];
static uint64_t steps;
static time_t shown_at;
static bool is_shown;

// Work of a second or less shows nothing.
static void show(void) {
  time_t now = time(NULL);
  shown_at = shown_at ? shown_at : now + 1;
  if (now <= shown_at || !isatty(STDERR_FILENO))
    return;
  shown_at = now;
  is_shown = true;
  fprintf(stderr, steps ? CLEAR_LINE "%s: %.1f million items\r" : CLEAR_LINE "%s\r", task,
          (double)steps / 1e6);
}

void progress_begin(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(task, sizeof task, format, arguments);
  va_end(arguments);
  steps = 0;
  show();
}

void progress_step(void) {
  enum { STEPS_BETWEEN_LOOKS = 1 << 14 };
  if (++steps % STEPS_BETWEEN_LOOKS == 0)
    show();
}

void progress_hide(void) {
  if (is_shown)
    fputs(CLEAR_LINE, stderr);
  is_shown = false;
}
