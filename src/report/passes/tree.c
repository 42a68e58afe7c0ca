#include "report/passes/tree.h"

#include "support/file.h"

typedef struct {
  Tree *tree;
  const Results *results;
  Names names;
  bool is_base;
  // For each path, its node under the owner that last had it.
  struct {
    Node *node;
    const Owner *owner;
  } *last;
} Grower;

static const char *intern(Tree *tree, const char *text) {
  return *text ? string_map_intern(&tree->strings, text) : no_text;
}

// What two runs have in common. Their owners are the same if their ranks and names are.
static Location comparable_place(Grower *grower, const Location *place, const Owner *owner) {
  Tree *tree = grower->tree;
  char *label = !owner ? string_copy(place->label)
                : owner->kind == BY_RANK || owner->kind == BY_KERNEL
                    ? owner_label(owner)
                    : string_copy(*owner->name ? owner->name : owner->process->program);
  Location shared = location_of_kind(place->kind);
  shared.function = intern(tree, names_short(&grower->names, place));
  shared.file = intern(tree, path_base_name(place->file));
  shared.label = intern(tree, label);
  shared.category = intern(tree, place->category);
  shared.line = place->kind == AT_LINE ? place->line : 0;
  free(label);
  return shared;
}

static Node *node_for(Grower *grower, Node *parent, Location place, const Owner *owner) {
  Tree *tree = grower->tree;
  bool is_inlined = place.is_inlined;
  if (tree->kind != TREE_OF_PATHS)
    place.is_inlined = place.origin = 0;
  if (tree->kind == TREE_OF_FUNCTIONS) {
    place.call_file = no_text;
    place.call_line = 0;
  }
  if (tree->kind != TREE_OF_PATHS && tree->results->base) {
    place = comparable_place(grower, &place, owner);
    owner = NULL;
  }
  size_t count = tree->nodes.count;
  Node *node =
      pool_get(&tree->nodes, &(Node){parent, pool_get(&tree->places, &place), .owner = owner});
  if (tree->nodes.count != count) {
    vector_push(&parent->children, node);
    node->is_inlined = true;
  }
  node->is_inlined &= is_inlined;
  return node;
}

static Node *top_for(Grower *grower, const Owner *owner) {
  Node *root = grower->tree->root;
  return owner ? node_for(grower, root, location_of_kind(AT_SITE), owner) : root;
}

static Node *node_of_path(Grower *grower, const Path *path, const Owner *owner) {
  if (!path)
    return top_for(grower, owner);
  __typeof__(grower->last) last = &grower->last[path->number];
  if (!last->node || last->owner != owner) {
    Node *parent = node_of_path(grower, path->caller, owner);
    bool is_hidden = path->location->kind == AT_SAMPLED_LINE && grower->tree->kind != TREE_OF_PATHS;
    last->node = is_hidden ? parent : node_for(grower, parent, *path->location, NULL);
    last->owner = owner;
  }
  return last->node;
}

// Lines move, so two runs are compared down to their functions.
static Node *node_of_site(Grower *grower, const Record *record) {
  const Location *site = record->path->location;
  Node *node =
      node_for(grower, top_for(grower, record->owner), location_reduce(site, PART_FILE), NULL);
  node = node_for(grower, node, location_reduce(site, PART_FUNCTION), NULL);
  return grower->tree->results->base
             ? node
             : node_for(grower, node, location_reduce(site, PART_FILE | PART_LINE), NULL);
}

static Node *node_of_callers(Grower *grower, const Record *record) {
  Node *node = top_for(grower, record->owner);
  const Path *path = record->path;
  while (path->caller &&
         (location_is_line(path->location) || path->location->origin == ORIGIN_HEADER))
    path = path->caller;
  for (const Location *callee = NULL; path; callee = path->location, path = path->caller) {
    Location place = *path->location;
    place.call_file = callee ? callee->call_file : no_text;
    place.call_line = callee ? callee->call_line : 0;
    node = node_for(grower, node, place, NULL);
  }
  return node;
}

static void add_record(Grower *grower, const Record *record) {
  const Layout *layout = &grower->results->layout;
  TreeKind kind = grower->tree->kind;
  uint64_t weight = metrics_sum(grower->tree->weight, record->values);
  bool is_site = record->path->location->kind == AT_SITE;
  if (is_site ? kind == TREE_OF_PATHS || (layout->has_call_sites && !weight)
              : kind == TREE_OF_CALLERS && !weight)
    return;
  Node *node = is_site                   ? node_of_site(grower, record)
               : kind == TREE_OF_CALLERS ? node_of_callers(grower, record)
                                         : node_of_path(grower, record->path, record->owner);
  node->own[grower->is_base] += weight;
  if (kind == TREE_OF_PATHS)
    node->history = profile_history_of(&grower->results->profile, record);
  if (!grower->is_base && (kind != TREE_OF_CALLERS || layout->level))
    layout_add_values(layout, node->values, &node->present, record->values, record->present);
}

static void add_results(Tree *tree, const Results *results, bool is_base) {
  Grower grower = {tree, results, names_of(results, &tree->strings), is_base,
                   allocate(results->profile.paths.count, sizeof *grower.last)};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    add_record(&grower, record);
  names_finish(&grower.names);
  free(grower.last);
}

static int compare_nodes(const void *left_item, const void *right_item) {
  const Node *left = *(Node *const *)left_item, *right = *(Node *const *)right_item;
  int orders[] = {
      ORDER(right->total[0], left->total[0]), strcmp(left->place->function, right->place->function),
      strcmp(left->place->file, right->place->file), ORDER(left->place->line, right->place->line),
      ORDER(left->place->call_line, right->place->call_line)};
  return first_order(orders, COUNT_OF(orders));
}

// A node comes after its parent, so one pass backwards sums them up.
static void add_up(Tree *tree) {
  const Layout *layout = &tree->results->layout;
  for (size_t i = tree->nodes.count; i--;) {
    Node *node = pool_at(&tree->nodes, i), *parent = (Node *)node->parent;
    for (int side = 0; side < 2; side++) {
      node->total[side] += node->own[side];
      if (parent)
        parent->total[side] += node->total[side];
    }
    if (parent)
      layout_add_values(layout, parent->values, &parent->present, node->values,
                        node->present &
                            (node->place->kind == AT_SAMPLED_LINE ? ~0U : tree->summed));
    if (tree->kind != TREE_OF_PATHS)
      vector_sort(&node->children, compare_nodes);
  }
}

void tree_init(Tree *tree, const Results *results, TreeKind kind) {
  tree_init_by(tree, results, kind, results->layout.weight);
}

// Memory is followed from the outermost call to the line that got it, in every column.
static MetricSet summed_metrics(const Layout *layout, TreeKind kind) {
  MetricSet summed = layout_inclusive_metrics(layout);
  for (unsigned i = 0; layout->level && kind != TREE_OF_PATHS && i < layout->metrics.count; i++)
    summed |= (MetricSet)!layout->metrics.items[i].derivation << i;
  return summed;
}

void tree_init_by(Tree *tree, const Results *results, TreeKind kind, MetricSet weight) {
  *tree = (Tree){
      results,
      kind,
      weight,
      summed_metrics(&results->layout, kind),
      .places = {sizeof(Location), .item_size = sizeof(Location)},
      .nodes = {offsetof(Node, children),
                .item_size = sizeof(Node) + results->layout.metrics.count * sizeof(uint64_t)}};
  Location nowhere = location_of_kind(AT_SITE);
  tree->root = pool_get(&tree->nodes, &(Node){.place = pool_get(&tree->places, &nowhere)});
  tree->names = names_of(results, &tree->strings);
  add_results(tree, results, false);
  if (results->base && kind != TREE_OF_PATHS)
    add_results(tree, results->base, true);
  add_up(tree);
}

char *tree_label(Tree *tree, const Node *node, bool is_full) {
  const Location *place = node->place;
  if (node->owner)
    return owner_label(node->owner);
  if (*place->function && place->kind != AT_LINE) {
    const char *name = is_full ? place->function : names_function(&tree->names, place);
    return names_needs_file(&tree->names, place)
               ? string_format("%s (%s)", name, names_file(&tree->names, place->file))
               : string_copy(name);
  }
  const char *file = *place->file ? names_file(&tree->names, place->file) : place->label;
  return place->line ? string_format("%s:%u", file, place->line) : string_copy(file);
}

void tree_finish(Tree *tree) {
  FOR_EACH_IN_POOL (Node, node, &tree->nodes)
    vector_finish(&node->children);
  pool_finish(&tree->nodes);
  pool_finish(&tree->places);
  names_finish(&tree->names);
  string_map_finish(&tree->strings);
}
