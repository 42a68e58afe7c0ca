#include "report/passes/outline.h"

#include <ctype.h>

// The distinct lines that go with a name in a file, in rising order.
typedef struct {
  const char *name, *file;
  VECTOR(uint32_t) lines;
} Group;

static const Group *find_group(const Pool *groups, const char *name, const char *file) {
  static const Group empty;
  const Group *group = pool_find(groups, &(Group){name, .file = file});
  return group ? group : &empty;
}

static int compare_lines(const void *left, const void *right) {
  return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_line(Pool *groups, const char *name, const char *file, uint32_t line) {
  Group *group = pool_get(groups, &(Group){name, .file = file});
  vector_push(&group->lines, line);
}

static void put_in_order(Pool *groups) {
  FOR_EACH_IN_POOL (Group, group, groups) {
    vector_sort(&group->lines, compare_lines);
    size_t count = 0;
    FOR_EACH (line, &group->lines)
      if (!count || *line != group->lines.items[count - 1])
        group->lines.items[count++] = *line;
    group->lines.count = count;
  }
}

static Position position_in(const Group *group, uint32_t line) {
  const uint32_t *found =
      group->lines.count
          ? bsearch(&line, group->lines.items, group->lines.count, sizeof line, compare_lines)
          : NULL;
  return found ? (Position){(size_t)(found - group->lines.items), group->lines.count}
               : (Position){0};
}

const char *outline_family(const Outline *outline, const Location *place) {
  static const char *const marks[] = {"'lambda", "$_", "{closure"};
  const char *name = names_short(outline->names, place), *mark = NULL;
  FOR_EACH_IN_ARRAY (each, marks)
    mark = mark ? mark : strstr(name, *each);
  if (!mark)
    return NULL;
  Text family = {0};
  for (const char *letter = name; *letter; letter++)
    if (letter < mark || !isdigit((unsigned char)*letter))
      text_append_byte(&family, *letter);
  const char *kept = string_map_intern(outline->names->strings, family.data);
  text_finish(&family);
  return kept;
}

Outline outline_of(const Results *results, Names *names) {
  Pool groups = {offsetof(Group, lines), .item_size = sizeof(Group)};
  Outline outline = {names, groups, groups};
  FOR_EACH_IN_POOL (const Location, place, &results->profile.locations)
    if (place->line)
      add_line(&outline.lines, place->function, place->file, place->line);
  put_in_order(&outline.lines);
  FOR_EACH_IN_POOL (const Group, function, &outline.lines) {
    const char *family = outline_family(&outline, &(Location){function->name, .category = no_text});
    if (family)
      add_line(&outline.closures, family, function->file, function->lines.items[0]);
  }
  put_in_order(&outline.closures);
  return outline;
}

uint32_t outline_first_line(const Outline *outline, const Location *place) {
  const Group *group = find_group(&outline->lines, place->function, place->file);
  return group->lines.count ? group->lines.items[0] : 0;
}

Position outline_line(const Outline *outline, const Location *place) {
  return position_in(find_group(&outline->lines, place->function, place->file), place->line);
}

Position outline_closure(const Outline *outline, const Location *place) {
  return position_in(find_group(&outline->closures, outline_family(outline, place), place->file),
                     outline_first_line(outline, place));
}

void outline_finish(Outline *outline) {
  Pool *pools[] = {&outline->lines, &outline->closures};
  FOR_EACH_IN_ARRAY (groups, pools) {
    FOR_EACH_IN_POOL (Group, group, *groups)
      vector_finish(&group->lines);
    pool_finish(*groups);
  }
}
