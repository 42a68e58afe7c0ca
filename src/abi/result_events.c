// The events of a timeline, in the Trace Event Format.
#include "abi/hash.h"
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

// Returns whether the event must tell its source. One in every event would double the file, so a
// call of the program's own leaves it out if the last call of that name had the same.
static bool note_source(ResultWriter *writer, const ResultEvent *event) {
  if (*event->category || event->phase != EVENT_CALL)
    return *event->file;
  enum { SLOTS = sizeof writer->told_sources / sizeof *writer->told_sources };
  uint64_t name = hash_string(HASH_SEED, event->name), *told = &writer->told_sources[name % SLOTS],
           source = hash_word(hash_word(name, (uintptr_t)event->file), event->line);
  if (*told == source || (!*told && !*event->file))
    return false;
  *told = source;
  return true;
}

static void put_argument_key(ResultWriter *writer, const char *key, bool *has_arguments) {
  put(writer, *has_arguments ? "," : ",\"args\":{");
  *has_arguments = true;
  put_string(writer, key);
  put(writer, ":");
}

static void put_arguments(ResultWriter *writer, const ResultEvent *event) {
  bool has_arguments = false;
  if (event->phase == EVENT_LOSS) {
    put(writer, ",\"s\":\"t\"");
    put_argument_key(writer, "until", &has_arguments);
    put_microseconds(writer, event->end_ns);
  } else if (event->phase == EVENT_VALUE || event->amount) {
    put_argument_key(writer, event->phase == EVENT_VALUE ? "value" : RESULT_BYTES_SENT_KEY,
                     &has_arguments);
    put_number(writer, event->amount);
  } else if (event->is_continued) {
    put_argument_key(writer, "continued", &has_arguments);
    put_number(writer, 1);
  }
  if (note_source(writer, event)) {
    put_argument_key(writer, "file", &has_arguments);
    put_string(writer, event->file);
    put_member(writer, "line", event->line);
  }
  put(writer, has_arguments ? "}" : "");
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
