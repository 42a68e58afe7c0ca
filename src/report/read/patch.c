#include "report/read/patch.h"

#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/file.h"

#include <ctype.h>

#define ADVICE "\nGive what 'git diff' or 'diff -u' writes, as it is."

typedef struct {
  const char *name;
  TextLines lines;
  Patch patch;
  // Some line has shown that this is a patch, if only of renames.
  bool has_header;
} PatchReader;

_Noreturn static void reject(const PatchReader *reader, const char *problem) {
  fatal("%s:%u: %s" ADVICE, reader->name, reader->lines.number, problem);
}

// Git quotes a name with unusual bytes as C does.
static char *unquote(const PatchReader *reader, const char *quoted) {
  static const char letters[] = "abtnvfr", controls[] = "\a\b\t\n\v\f\r";
  Text path = {0};
  for (quoted++; *quoted != '"'; quoted++) {
    bool is_escaped = *quoted == '\\';
    quoted += is_escaped;
    if (!*quoted)
      reject(reader, "the quoted name has no end");
    if (is_escaped && strspn(quoted, "01234567") >= 3) {
      text_append_byte(&path,
                       (char)((quoted[0] & 3) << 6 | (quoted[1] & 7) << 3 | (quoted[2] & 7)));
      quoted += 2;
    } else {
      const char *letter = is_escaped ? strchr(letters, *quoted) : NULL;
      text_append_byte(&path, letter ? controls[letter - letters] : *quoted);
    }
  }
  return text_release(&path);
}

static void begin_file(PatchReader *reader, const char *name) {
  char *path = *name == '"' ? unquote(reader, name) : string_copy_bytes(name, strcspn(name, "\t"));
  vector_push(&reader->patch, (PatchedFile){.path = path});
}

typedef struct {
  unsigned long first, count;
} HunkSide;

// As in "-12,3 ". Returns what follows.
static const char *read_side(const PatchReader *reader, const char *text, char sign,
                             HunkSide *side) {
  char *end = NULL;
  if (*text == sign && isdigit((unsigned char)text[1]))
    *side = (HunkSide){strtoul(text + 1, &end, 10), 1};
  if (end && *end == ',' && isdigit((unsigned char)end[1]))
    side->count = strtoul(end + 1, &end, 10);
  if (!end || *end != ' ')
    reject(reader, "the head of this hunk is not of the form @@ -1,2 +3,4 @@");
  return end + 1;
}

// Mail and editors take the space off an empty line of context.
static void read_hunk(PatchReader *reader, const char *head) {
  HunkSide old, new;
  read_side(reader, read_side(reader, head + strlen("@@ "), '-', &old), '+', &new);
  if (!reader->patch.count)
    reject(reader, "no line with +++ has named the file of this hunk");
  bool has_change = false;
  while (old.count || new.count) {
    const char *line = text_lines_next(&reader->lines);
    if (!line)
      reject(reader, "the patch ends in the middle of a hunk");
    bool is_old = *line != '+', is_new = *line != '-';
    if (*line == '\\')
      continue;
    if (!strchr(" +-", *line) || (is_old && !old.count--) || (is_new && !new.count--))
      reject(reader, "this line does not fit the counts at the head of its hunk");
    if (!is_old)
      vector_push(&vector_last(&reader->patch)->lines,
                  (AddedLine){(uint32_t)new.first, string_copy(line + 1)});
    new.first += is_new;
    has_change |= is_old != is_new;
  }
  if (!has_change)
    reject(reader, "this hunk adds and removes no line; leave out --word-diff");
}

static void add_hidden_file(PatchReader *reader, char *path) {
  vector_push(&reader->patch, (PatchedFile){.path = path, .is_hidden = true});
}

// As in: Binary files old/x.c and new/x.c differ. A name may have " and " too, and both names then
// have as many, so the middle one parts them.
static char *new_name_of_binary(const PatchReader *reader, const char *line) {
  VECTOR(const char *) starts = {0};
  for (const char *found = line; (found = strstr(found, " and ")); found++)
    vector_push(&starts, found + strlen(" and "));
  bool is_new = string_starts_with(line, "Binary files /dev/null and ");
  const char *start = starts.count ? starts.items[is_new ? 0 : starts.count / 2] : line;
  vector_finish(&starts);
  size_t length = strlen(start);
  return *start == '"' ? unquote(reader, start)
                       : string_copy_bytes(
                             start, length > strlen(" differ") ? length - strlen(" differ") : 0);
}

// As in: diff --git a/my file.c b/my file.c. Unless the file is renamed, the two are equally long.
static char *new_name_in_head(const PatchReader *reader, const char *head) {
  const char *names = head + strlen("diff --git "), *quote = strstr(names, " \""),
             *prefix = strstr(names, " b/");
  return quote ? unquote(reader, quote + 1)
               : string_copy(prefix ? prefix + 1 : names + (strlen(names) + 1) / 2);
}

// Three kinds of line name a file, and show nothing of it. `head` is the last "diff --git" line.
static void read_hidden_file(PatchReader *reader, const char *line, const char *head) {
  const char *colon = strstr(line, ": ");
  if (string_starts_with(line, "Binary files ") && string_ends_with(line, " differ"))
    add_hidden_file(reader, new_name_of_binary(reader, line));
  else if (string_equals(line, "GIT binary patch") && head)
    add_hidden_file(reader, new_name_in_head(reader, head));
  else if (string_starts_with(line, "Only in ") && colon)
    add_hidden_file(reader, string_format("%.*s/%s", (int)(colon - line - strlen("Only in ")),
                                          line + strlen("Only in "), colon + strlen(": ")));
}

// Whatever else lies between hunks is a commit's message, or says nothing of lines.
static void read_lines(PatchReader *reader) {
  bool follows_old_name = false, follows_hunk = false;
  char *head = NULL;
  for (const char *line; (line = text_lines_next(&reader->lines));) {
    bool is_hunk = string_starts_with(line, "@@ ");
    reader->has_header |= string_starts_with(line, "diff --git ") || is_hunk;
    if (string_starts_with(line, "\033["))
      reject(reader, "the patch is in colour; use --color=never");
    if (string_starts_with(line, "@@@"))
      reject(reader, "this is the combined diff of a merge; compare with one parent");
    if (string_starts_with(line, "diff --git ")) {
      free(head);
      head = string_copy(line);
    }
    read_hidden_file(reader, line, head);
    if (follows_hunk && *line == '+')
      reject(reader, "this line does not fit the counts at the head of its hunk");
    if (follows_old_name && string_starts_with(line, "+++ "))
      begin_file(reader, line + strlen("+++ "));
    follows_old_name = string_starts_with(line, "--- ");
    follows_hunk = is_hunk;
    if (is_hunk)
      read_hunk(reader, line);
  }
  free(head);
}

Patch patch_read(const char *path) {
  Text text = file_read(path);
  if (!encoding_to_utf8(&text))
    fatal("%s: its encoding is damaged" ADVICE, file_display_name(path));
  bool is_blank = strspn(text_string(&text), " \t\r\n") == text.length;
  PatchReader reader = {file_display_name(path), .lines = text_lines_of(&text)};
  read_lines(&reader);
  if (!reader.has_header && !is_blank)
    fatal("%s:1: this is no unified diff" ADVICE, reader.name);
  if (is_blank)
    diagnose(SEVERITY_WARNING,
             "%s: the patch is empty\nCheck that the command which made it has not failed.",
             reader.name);
  text_finish(&text);
  return reader.patch;
}

void patch_finish(Patch *patch) {
  FOR_EACH (file, patch) {
    FOR_EACH (line, &file->lines)
      free(line->text);
    vector_finish(&file->lines);
    free(file->path);
  }
  vector_finish(patch);
}
