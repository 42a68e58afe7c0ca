#include "config/filter_tree.h"

// Kleene's logic: with this order, && is the minimum, || the maximum and ! the negation.
typedef enum { CERTAINLY_FALSE = -1, UNKNOWN = 0, CERTAINLY_TRUE = 1 } Truth;

static bool test_integer(const Filter *test, FilterInteger value) {
  switch (test->operation) {
  case FILTER_EQUAL:
    return value == test->integer;
  case FILTER_LESS:
    return value < test->integer;
  case FILTER_LESS_OR_EQUAL:
    return value <= test->integer;
  case FILTER_GREATER:
    return value > test->integer;
  case FILTER_GREATER_OR_EQUAL:
    return value >= test->integer;
  case FILTER_HAS_FLAG:
    return (value & test->integer) != 0;
  default:
    return value != test->integer;
  }
}

static bool test_string(const Filter *test, const char *value) {
  if (test->operation == FILTER_EQUAL || test->operation == FILTER_NOT_EQUAL) {
    bool equal = value && test->string ? string_equals(value, test->string) : value == test->string;
    return equal == (test->operation == FILTER_EQUAL);
  }
  if (!value)
    return false;
  switch (test->operation) {
  case FILTER_STARTS_WITH:
    return string_starts_with(value, test->string);
  case FILTER_ENDS_WITH:
    return string_ends_with(value, test->string);
  case FILTER_CONTAINS:
    return strstr(value, test->string);
  default:
    return regex_matches(test->regex, value);
  }
}

static Truth evaluate(const Filter *node, FilterLookup *lookup, void *site) {
  if (node->name) {
    FilterValue value = lookup(site, node->name);
    if (!value.is_known)
      return UNKNOWN;
    if (value.earlier && value.earlier == node->integer)
      value.integer = value.earlier;
    bool holds = node->name->type == ABI_STRING ? test_string(node, value.string)
                                                : test_integer(node, value.integer);
    return holds ? CERTAINLY_TRUE : CERTAINLY_FALSE;
  }
  if (node->operation == FILTER_NOT)
    return -evaluate(node->operands.items[0], lookup, site);

  Truth decisive = node->operation == FILTER_OR ? CERTAINLY_TRUE : CERTAINLY_FALSE;
  Truth result = -decisive;
  FOR_EACH (operand, &node->operands) {
    Truth truth = evaluate(*operand, lookup, site);
    if (truth == decisive)
      return decisive;
    if (truth == UNKNOWN)
      result = UNKNOWN;
  }
  return result;
}

bool filter_admits(const Filter *filter, FilterLookup *lookup, void *site) {
  return !filter || evaluate(filter, lookup, site) != CERTAINLY_FALSE;
}
