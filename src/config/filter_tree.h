// The syntax tree that the filter parser and evaluator share.
#ifndef CONFIG_FILTER_TREE_H
#define CONFIG_FILTER_TREE_H

#include "config/filter.h"
#include "support/regex.h"

typedef enum {
  FILTER_OR,
  FILTER_AND,
  FILTER_NOT,
  FILTER_EQUAL,
  FILTER_NOT_EQUAL,
  FILTER_LESS,
  FILTER_LESS_OR_EQUAL,
  FILTER_GREATER,
  FILTER_GREATER_OR_EQUAL,
  FILTER_HAS_FLAG,
  FILTER_STARTS_WITH,
  FILTER_ENDS_WITH,
  FILTER_CONTAINS,
  FILTER_MATCHES,
} FilterOperator;

struct Filter {
  FilterOperator operation;
  // Chains of || and && are lists, so that only nesting costs stack.
  VECTOR(Filter *) operands;
  // A test compares the name with one of the three. The string is null for `null`.
  const Argument *name;
  FilterInteger integer;
  char *string;
  Regex *regex;
};

#endif
