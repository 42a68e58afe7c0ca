// A libFuzzer target: any result or store gives a report in every format or a message, and nothing
// else. The linker sends each fatal error's exit here, so what was allocated before is never freed.
#include "report/formats/formats.h"
#include "report/read/inputs.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
_Noreturn void __wrap_quick_exit(int status);

static jmp_buf rejected;

void __wrap_quick_exit(int status) {
  if (status != STATUS_FAILED)
    abort();
  longjmp(rejected, true);
}

static void write_report(const Report *report, void (*write)(Sink *, const Report *)) {
  static Sink sink;
  sink = sink_open("/dev/null");
  if (!setjmp(rejected))
    write(&sink, report);
  sink_close(&sink);
}

static void report_on(char *path, const Request *request) {
  if (setjmp(rejected))
    return;
  Report report = report_read(&(Strings){.items = &path, .count = 1}, &(Strings){0}, request);
#define WRITE(format) write_report(&report, report_write_##format);
  REPORT_FORMATS(WRITE)
  report_finish(&report);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  Text messages = {0};
  diagnostics_redirect(&messages);
  int file = memfd_create("result", 0);
  char *path = string_format("/proc/self/fd/%d", file);
  if (write(file, bytes, length) != (ssize_t)length)
    abort();
  report_on(path, &(Request){.division = (Division)(length % (BY_KERNEL + 1)),
                             .shows_tree = length % 2,
                             .shows_callers = length % 4 == 3});
  free(path);
  // A rejected input may have left more open.
  closefrom(file);
  text_finish(&messages);
  return 0;
}
