#include "report/passes/flame.h"

#include "support/file.h"

#include <inttypes.h>

static FlameWeights *weights_of(Flame *flame, const Row *node) {
  if (!map_get(&flame->weights, node))
    map_put(&flame->weights, node, allocate(1, sizeof(FlameWeights)));
  return map_get(&flame->weights, node);
}

const FlameWeights *flame_weights(const Flame *flame, const Row *node) {
  return map_get(&flame->weights, node);
}

static const char *intern(Flame *flame, const char *text) {
  return *text ? string_map_intern(&flame->strings, text) : no_text;
}

// The owners of two runs are the same if their ranks and names are.
static Key comparable_key(Flame *flame, Names *names, Key key) {
  const Owner *owner = key.owner;
  char *label = !owner ? string_copy(key.label)
                : owner->kind == BY_RANK || owner->kind == BY_KERNEL
                    ? owner_label(owner)
                    : string_copy(*owner->name ? owner->name : owner->process->program);
  Key shared = {intern(flame, names_short(names, &key)),
                intern(flame, path_base_name(key.file)),
                intern(flame, label),
                intern(flame, key.category),
                .line = key.is_line ? key.line : 0,
                .is_line = key.is_line};
  free(label);
  return shared;
}

typedef struct {
  Flame *flame;
  const Results *results;
  Names names;
  bool is_base;
} Builder;

static Row *node_for(Builder *builder, Row *parent, Key key) {
  Flame *flame = builder->flame;
  Row *node = row_set_get(&flame->nodes, parent,
                          flame->results->base ? comparable_key(flame, &builder->names, key) : key);
  weights_of(flame, node);
  return node;
}

// Each owner's part of a divided report hangs under a node of its own.
static Row *top_for(Builder *builder, const Row *record) {
  Row *root = &builder->flame->root;
  return record->key.owner ? node_for(builder, root, key_reduce(record->key, PART_OWNER)) : root;
}

static void add_values(Builder *builder, Row *node, const Row *record) {
  const Layout *layout = &builder->results->layout;
  weights_of(builder->flame, node)->own[builder->is_base] += row_weight(layout, record);
  if (!builder->is_base)
    row_add(layout, node, record);
}

static void add_path(Builder *builder, Row *parent, const Row *record) {
  Key key = record->key;
  key.owner = NULL;
  Row *node = node_for(builder, parent, key);
  add_values(builder, node, record);
  FOR_EACH (callee, &record->children)
    add_path(builder, node, *callee);
}

// Lines move, so two runs are compared down to their functions.
static void add_site(Builder *builder, const Row *record) {
  Row *node = node_for(builder, top_for(builder, record), key_reduce(record->key, PART_FILE));
  node = node_for(builder, node, key_reduce(record->key, PART_FUNCTION));
  Key line = key_reduce(record->key, PART_FILE | PART_LINE);
  add_values(builder, builder->flame->results->base ? node : node_for(builder, node, line), record);
}

static void add_results(Flame *flame, const Results *results, bool is_base) {
  Builder builder = {flame, results, names_of(results, &flame->strings), is_base};
  FOR_EACH (record, &results->records.set.rows)
    if (!(*record)->parent)
      add_site(&builder, *record);
    else if ((*record)->parent == &results->root)
      add_path(&builder, top_for(&builder, *record), *record);
  names_finish(&builder.names);
}

static int compare_nodes(const void *left_item, const void *right_item, void *flame) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  int orders[] = {
      ORDER(flame_weights(flame, right)->total[0], flame_weights(flame, left)->total[0]),
      strcmp(left->key.function, right->key.function), strcmp(left->key.file, right->key.file),
      ORDER(left->key.line, right->key.line)};
  return first_order(orders, COUNT_OF(orders));
}

static const FlameWeights *add_up(Flame *flame, Row *node) {
  FlameWeights *weights = weights_of(flame, node);
  memcpy(weights->total, weights->own, sizeof weights->total);
  FOR_EACH (child, &node->children) {
    const FlameWeights *below = add_up(flame, *child);
    weights->total[0] += below->total[0];
    weights->total[1] += below->total[1];
  }
  if (node->children.count)
    qsort_r(node->children.items, node->children.count, sizeof(Row *), compare_nodes, flame);
  return weights;
}

void flame_init(Flame *flame, const Results *results) {
  *flame = (Flame){.results = results, .root.key = key_reduce((Key){0}, 0)};
  flame->names = names_of(results, &flame->strings);
  add_results(flame, results, false);
  if (results->base)
    add_results(flame, results->base, true);
  add_up(flame, &flame->root);
}

char *flame_label(Flame *flame, const Row *node, bool is_full) {
  const Key *key = &node->key;
  if (key->owner)
    return owner_label(key->owner);
  if (*key->function && !key->is_line)
    return string_copy(is_full ? key->function : names_function(&flame->names, key));
  const char *file = *key->file ? names_file(&flame->names, key->file) : key->label;
  return key->line ? string_format("%s:%u", file, key->line) : string_copy(file);
}

void flame_finish(Flame *flame) {
  FOR_EACH (node, &flame->nodes.rows)
    free(map_get(&flame->weights, *node));
  free(map_get(&flame->weights, &flame->root));
  map_finish(&flame->weights);
  row_set_finish(&flame->nodes);
  vector_finish(&flame->root.children);
  names_finish(&flame->names);
  string_map_finish(&flame->strings);
}
