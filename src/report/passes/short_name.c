#include "report/passes/short_name.h"

#include "abi/openmp_names.h"
#include "abi/rust_names.h"
#include "ir/demangle.h"
#include "support/text.h"

#include <stdio.h>

static bool skip(const char **cursor, const char *text) {
  bool is_there = string_starts_with(*cursor, text);
  *cursor += is_there ? strlen(text) : 0;
  return is_there;
}

// As in _QMmoduleFouterPinner. Names are in lower case, and a capital says what the next one is.
static char *demangle_fortran(const char *symbol) {
  if (string_starts_with(symbol, "_QQmain"))
    return string_format("main program%s", symbol + strlen("_QQmain"));
  if (string_starts_with(symbol, "_QQro") || string_starts_with(symbol, "_QQcl"))
    return string_copy("(constant)");
  Text name = {0};
  for (const char *next = symbol + strlen("_Q"); *next;) {
    size_t length = strcspn(next + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!strchr("MSFPE", *next)) {
      text_finish(&name);
      return string_copy(symbol);
    }
    if (length)
      text_printf(&name, "%s%.*s", name.length ? "::" : "", (int)length, next + 1);
    next += 1 + length;
  }
  return name.length ? text_release(&name) : string_copy(symbol);
}

// Past the bracket that closes the one at `cursor`.
static const char *skip_brackets(const char *cursor) {
  // Within parentheses, < and > may be operators.
  int parentheses = 0, others = 0;
  do {
    if (skip(&cursor, "->"))
      continue;
    parentheses += (*cursor == '(') - (*cursor == ')');
    if (!parentheses)
      others += (*cursor == '<' || *cursor == '[') - (*cursor == '>' || *cursor == ']');
    cursor++;
  } while (*cursor && (parentheses > 0 || others > 0));
  return cursor;
}

static const char *take_operator(Text *name, const char *cursor) {
  size_t length = strspn(cursor, "+-*/%^&|~!=<>,");
  if (string_starts_with(cursor, "()") || string_starts_with(cursor, "[]"))
    length = 2;
  else if (*cursor == ' ' || *cursor == '"')
    length = strcspn(cursor, "(<");
  // In operator<<<T>, the last bracket starts the template's arguments.
  else if (length > 1 && cursor[length - 1] == '<' && cursor[length] != '(')
    length--;
  text_printf(name, "operator%.*s", (int)length, cursor);
  return cursor + length;
}

// The libraries' own versions of a namespace, which no programmer writes.
static bool skip_inline_namespace(const char **cursor) {
  return skip(cursor, "__1::") || skip(cursor, "__cxx11::");
}

// `*parts` has a bit for each of the brackets to come, of which this takes one.
static const char *take_brackets(Text *name, const char *cursor, uint32_t *parts, unsigned depth) {
  const char *after = skip_brackets(cursor);
  for (unsigned level = 0; *parts % 2 && cursor < after;) {
    if (skip(&cursor, "(anonymous namespace)::") || skip_inline_namespace(&cursor))
      continue;
    // In Rust, a bracket that follows no name starts a type.
    if (*cursor == '<' && level >= depth && !strchr("< &(", cursor[-1])) {
      cursor = skip_brackets(cursor);
      continue;
    }
    level += (*cursor == '<' || *cursor == '(') - (level && (*cursor == '>' || *cursor == ')'));
    text_append_byte(name, *cursor++);
  }
  *parts /= 2;
  return after;
}

static void append_short(Text *name, const char *cursor, const char *end, NameDetail detail);

// Outside all inner brackets; or `end`.
static const char *find_word(const char *cursor, const char *end, const char *word) {
  while (cursor < end && !string_starts_with(cursor, word))
    cursor = *cursor == '<' ? skip_brackets(cursor) : cursor + 1;
  return cursor < end ? cursor : end;
}

static void append_type(Text *name, const char *start, const char *end) {
  Text type = {0};
  append_short(&type, start, end, (NameDetail){0});
  if (type.length)
    text_append(name, type.data);
  else if (start < end)
    text_append_bytes(name, start, (size_t)(end - start));
  text_finish(&type);
}

// Rust's <Type as Trait>::method is Type::method.
static const char *take_qualified_type(Text *name, const char *cursor) {
  const char *after = skip_brackets(cursor);
  append_type(name, cursor + 1, find_word(cursor + 1, after - 1, " as "));
  return after;
}

// So are <impl Trait for Type>::method and <impl Type>::method. The module that holds the impl
// stays only before a type that has no path of its own.
static const char *take_type_of_impl(Text *name, const char *cursor) {
  const char *after = skip_brackets(cursor), *start = cursor + strlen("<impl "),
             *word = find_word(start, after - 1, " for ");
  start = word < after - 1 ? word + strlen(" for ") : start;
  if (find_word(start, after - 1, "::") < after - 1)
    name->length = 0;
  append_type(name, start, after - 1);
  return after;
}

static void append_short(Text *name, const char *cursor, const char *end, NameDetail detail) {
  for (uint32_t parts = detail.parts; cursor < end;) {
    bool starts_word = !name->length || !is_word_letter(name->data[name->length - 1]);
    if (skip(&cursor, "(anonymous namespace)::") || (starts_word && skip_inline_namespace(&cursor)))
      continue;
    // Rust's brackets with a type and its trait are a part too. If it is kept, take_brackets copies
    // it.
    bool keeps_part = parts % 2;
    if (rust_hash_is_at(cursor)) {
      cursor += RUST_HASH_LENGTH;
    } else if (starts_word && string_starts_with(cursor, "operator") &&
               !is_word_letter(cursor[strlen("operator")])) {
      cursor = take_operator(name, cursor + strlen("operator"));
    } else if (*cursor == '<' && !name->length && !keeps_part) {
      cursor = take_qualified_type(name, cursor);
      parts /= 2;
    } else if (string_starts_with(cursor, "::<impl ")) {
      text_append(name, "::");
      cursor += strlen("::");
      if (!keeps_part) {
        cursor = take_type_of_impl(name, cursor);
        parts /= 2;
      }
    } else if (string_starts_with(cursor, "::<")) {
      cursor = take_brackets(name, cursor + strlen("::"), &parts, detail.depth);
    } else if (*cursor == '(') {
      bool is_in_result = !name->length || string_ends_with(name->data, "decltype");
      cursor = take_brackets(name, cursor, &parts, detail.depth);
      while (skip(&cursor, " const") || skip(&cursor, " volatile") || skip(&cursor, " &&") ||
             skip(&cursor, " &"))
        continue;
      // What follows the parameters is a local name's scope, or else no part of the name.
      if (*cursor == ' ' && !is_in_result)
        break;
    } else if (*cursor == '<' || *cursor == '[') {
      cursor = take_brackets(name, cursor, &parts, detail.depth);
    } else if (*cursor == ' ') {
      // All so far was the type of the result.
      name->length = 0;
      text_append(name, "");
      parts = detail.parts;
      cursor++;
    } else {
      text_append_byte(name, *cursor++);
    }
  }
}

#define TRANSFER_MARK "__tgt_target_data_"

// The same calls serve `target data`, and `target enter data` and its pair.
static char *describe_transfer(const char *name) {
  return string_format("omp target %s%s",
                       string_starts_with(name, "begin") ? "data (enter)"
                       : string_starts_with(name, "end") ? "data (exit)"
                                                         : "update",
                       strstr(name, "nowait") ? " nowait" : "");
}

// The name goes on with two numbers for the file, the function and the line, as in
// fe00_aa65_main_l6.
static char *describe_target(const char *name, NameDetail detail) {
  int start = 0;
  sscanf(name, "%*[0-9a-f]_%*[0-9a-f]_%n", &start);
  const char *line = NULL;
  for (const char *found = name + start; (found = strstr(found, "_l")); found++)
    line = found;
  if (!line)
    return string_copy("omp target");
  char *symbol = string_copy_bytes(name + start, (size_t)(line - name - start)),
       *outer = demangle(symbol), *shortened = short_name_with(outer ? outer : symbol, detail),
       *described = string_format("omp target%s at line %lu of %s",
                                  string_ends_with(name, "_debug__") ? " body" : "",
                                  strtoul(line + strlen("_l"), NULL, 10), shortened);
  free(symbol);
  free(outer);
  free(shortened);
  return described;
}

// The compilers make a function of the code in a construct of OpenMP, and most are named after the
// one that it stands in. Null for any other name.
static char *describe_outlined(const char *name, NameDetail detail) {
  if (string_starts_with(name, TRANSFER_MARK))
    return describe_transfer(name + strlen(TRANSFER_MARK));
  if (string_starts_with(name, TARGET_REGION_START) && !strchr(name, '.'))
    return describe_target(name + strlen(TARGET_REGION_START), detail);
  if (string_starts_with(name, ".omp_task_entry.") || string_starts_with(name, ".omp_outlined."))
    return string_copy(string_starts_with(name, ".omp_task") ? "omp task" : "omp task body");
  const char *mark = strstr(name, "..omp_par");
  mark = mark ? mark : strstr(name, ".omp_outlined");
  if (!mark)
    return NULL;
  // The demangler puts a suffix in parentheses.
  size_t length = (size_t)(mark - name);
  length -= length >= 2 && string_starts_with(mark - 2, " (") ? 2 : 0;
  // Nested constructs add a suffix each. With debug info, the last calls one that has the code.
  const char *last = mark;
  while (strstr(last + 1, ".omp_"))
    last = strstr(last + 1, ".omp_");
  const char *construct = string_starts_with(last, ".omp_outlined_debug__") ? "region body"
                          : strstr(last, ".omp.reduction")                  ? "reduction"
                                                                            : "region";
  char *outer = string_copy_bytes(name, length), *shortened = short_name_with(outer, detail),
       *described = string_format("omp %s in %s", construct, shortened);
  free(outer);
  free(shortened);
  return described;
}

char *short_name_with(const char *name, NameDetail detail) {
  char *outlined = describe_outlined(name, detail);
  if (outlined)
    return outlined;
  if (string_starts_with(name, "_Q"))
    return demangle_fortran(name);
  // Our own names, such as "(unknown)", are in brackets.
  bool is_ours = *name == '(' && !string_starts_with(name, "(anonymous");
  if (is_ours || (!strstr(name, "::") && !strchr(name, '(')))
    return string_copy(name);
  Text text = {0};
  append_short(&text, name, name + strlen(name), detail);
  if (!text.length)
    text_append(&text, name);
  return text_release(&text);
}

bool names_agree(const char *left, const char *right) {
  if (left == right)
    return true;
  char *names[] = {short_name(left), short_name(right)};
  const char *last[] = {strrchr(names[0], ':'), strrchr(names[1], ':')};
  bool agree = last[0] && last[1] ? string_equals(names[0], names[1])
                                  : string_equals(last[0] ? last[0] + 1 : names[0],
                                                  last[1] ? last[1] + 1 : names[1]);
  free(names[0]);
  free(names[1]);
  return agree;
}
