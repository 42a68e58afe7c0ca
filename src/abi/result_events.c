// The events of a timeline, in the Trace Event Format.
#include "abi/result_text.h"

static void put_microseconds(ResultWriter *writer, uint64_t nanoseconds) {
  unsigned rest = (unsigned)(nanoseconds % 1000);
  char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                     (char)('0' + rest % 10)};
  put_number(writer, nanoseconds / 1000);
  put_bytes(writer, decimals, sizeof decimals);
}

static void begin_event(ResultWriter *writer, char phase, const char *name, uint64_t pid,
                        uint64_t tid) {
  begin_item(writer);
  put(writer, "\"ph\":\"");
  put_bytes(writer, &phase, 1);
  put(writer, "\",\"name\":");
  put_string(writer, name);
  put_member(writer, "pid", pid);
  put_member(writer, "tid", tid);
}

// Some readers expect every event to have a time, a length and a category.
void result_write_name(ResultWriter *writer, const char *what, const char *name,
                       const ResultEvent *event) {
  begin_event(writer, 'M', what, event->pid, event->tid);
  put_key(writer, "ts");
  put_microseconds(writer, event->start_ns);
  put(writer, ",\"dur\":0,\"cat\":\"__metadata\",\"args\":{\"name\":");
  put_string(writer, name);
  put(writer, "}}");
}

static void put_arguments(ResultWriter *writer, const ResultEvent *event) {
  if (event->phase == EVENT_LOSS) {
    put(writer, ",\"s\":\"t\",\"args\":{\"until\":");
    put_microseconds(writer, event->end_ns);
  } else if (event->phase == EVENT_VALUE || event->amount) {
    put(writer, event->phase == EVENT_VALUE ? ",\"args\":{\"value\":"
                                            : ",\"args\":{\"" RESULT_BYTES_SENT_KEY "\":");
    put_number(writer, event->amount);
  } else if (event->is_continued) {
    put(writer, ",\"args\":{\"continued\":1");
  } else {
    return;
  }
  put(writer, "}");
}

void result_write_event(ResultWriter *writer, const ResultEvent *event) {
  begin_event(writer, (char)event->phase, event->name, event->pid, event->tid);
  put_key(writer, "ts");
  put_microseconds(writer, event->start_ns);
  if (event->phase == EVENT_CALL) {
    put_key(writer, "dur");
    put_microseconds(writer, event->end_ns - event->start_ns);
  }
  if (*event->category) {
    put_key(writer, "cat");
    put_string(writer, event->category);
  }
  put_arguments(writer, event);
  put(writer, "}");
}
