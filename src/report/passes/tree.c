#include "report/passes/tree.h"

#include "report/passes/noise.h"
#include "support/file.h"

#include <math.h>

typedef struct {
  Tree *tree;
  const Results *results;
  Names names;
  const Profile *profile;
  // Unless this is null, it gets the weights, and the tree stays as it is.
  uint64_t *weights;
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
                    ? owner_title(owner)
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

// Lines move, so a comparison has none of calls.
static bool compares(const Tree *tree) {
  return tree->kind != TREE_OF_PATHS && tree->results->base;
}

static Node *node_for(Grower *grower, Node *parent, Location place, const Owner *owner) {
  Tree *tree = grower->tree;
  Location origin = place;
  if (tree->kind != TREE_OF_PATHS)
    place.is_inlined = place.origin = 0;
  if (tree->kind == TREE_OF_FUNCTIONS) {
    place.call_file = no_text;
    place.call_line = 0;
  }
  if (compares(tree)) {
    place = comparable_place(grower, &place, owner);
    owner = NULL;
  }
  size_t count = tree->nodes.count;
  Node key = {parent, pool_get(&tree->places, &place), .owner = owner},
       *node = grower->weights ? pool_find(&tree->nodes, &key) : pool_get(&tree->nodes, &key);
  if (grower->weights)
    return node ? node : parent;
  if (tree->nodes.count != count) {
    vector_push(&parent->children, node);
    node->number = count;
    node->origin = pool_get(&tree->places, &origin);
    node->is_inlined = true;
  }
  node->is_inlined &= origin.is_inlined;
  if (origin.call_line && !place.call_line && !compares(tree))
    node->call_lines =
        line_set_add(&tree->line_sets, node->call_lines, origin.call_file, origin.call_line);
  return node;
}

static Node *top_for(Grower *grower, const Owner *owner) {
  Node *root = grower->tree->root;
  return owner ? node_for(grower, root, location_of_kind(AT_SITE), owner) : root;
}

static void add_call_lines(Grower *grower, Node *node, const Path *call, const Owner *owner) {
  Tree *tree = grower->tree;
  if (!grower->weights && !compares(tree))
    node->call_lines =
        line_set_unite(&tree->line_sets, node->call_lines, &grower->profile->line_sets,
                       profile_call_lines_of(grower->profile, call, owner));
}

static Node *node_of_path(Grower *grower, const Path *path, const Owner *owner) {
  if (!path)
    return top_for(grower, owner);
  __typeof__(grower->last) last = &grower->last[path->number];
  if (!last->node || last->owner != owner) {
    Node *parent = node_of_path(grower, path->caller, owner);
    // Lines move, so two runs are compared down to their functions.
    bool is_hidden =
        grower->tree->kind != TREE_OF_PATHS &&
        (path->location->kind == AT_SAMPLED_LINE ||
         (path->location->kind == AT_LINE && path->caller && grower->tree->results->base));
    last->node = is_hidden ? parent : node_for(grower, parent, *path->location, NULL);
    last->owner = owner;
    add_call_lines(grower, last->node, path, owner);
  }
  return last->node;
}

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
  for (const Path *callee = NULL; path; callee = path, path = path->caller) {
    Location place = *path->location;
    place.call_file = callee ? callee->location->call_file : no_text;
    place.call_line = callee ? callee->location->call_line : 0;
    node = node_for(grower, node, place, NULL);
    if (callee)
      add_call_lines(grower, node, callee, record->owner);
  }
  return node;
}

static void add_record(Grower *grower, const Record *record, MetricSet metrics) {
  const Layout *layout = &grower->results->layout;
  TreeKind kind = grower->tree->kind;
  uint64_t weight = metrics_sum(metrics, record->values);
  bool is_site = record->path->location->kind == AT_SITE;
  if (is_site ? kind == TREE_OF_PATHS || (layout->has_call_sites && !weight)
              : kind == TREE_OF_CALLERS && !weight)
    return;
  Node *node = is_site                   ? node_of_site(grower, record)
               : kind == TREE_OF_CALLERS ? node_of_callers(grower, record)
                                         : node_of_path(grower, record->path, record->owner);
  if (grower->weights) {
    grower->weights[node->number] += weight;
    return;
  }
  bool is_base = grower->results != grower->tree->results;
  node->own[is_base] += weight;
  if (kind == TREE_OF_PATHS)
    node->history = profile_history_of(&grower->results->profile, record);
  if (!is_base && (kind != TREE_OF_CALLERS || layout->level))
    layout_add_values(layout, node->values, &node->present, record->values, record->present);
}

static void add_records(Grower grower, MetricSet weight) {
  grower.names = names_of(grower.results, &grower.tree->strings);
  grower.last = allocate(grower.profile->paths.count, sizeof *grower.last);
  FOR_EACH_IN_POOL (const Record, record, &grower.profile->records)
    add_record(&grower, record, weight);
  names_finish(&grower.names);
  free(grower.last);
}

uint64_t *tree_weigh(Tree *tree, const Results *side, const Profile *profile, MetricSet weight) {
  uint64_t *weights = allocate(tree->nodes.count, sizeof *weights);
  add_records((Grower){tree, side, .profile = profile, .weights = weights}, weight);
  return weights;
}

void tree_add_up(const Tree *tree, uint64_t *weights) {
  for (size_t i = tree->nodes.count - 1; i; i--)
    weights[((const Node *)pool_at(&tree->nodes, i))->parent->number] += weights[i];
}

static void add_noise(Tree *tree, const Results *side, MetricSet weight) {
  bool is_base = side != tree->results;
  Deviations *deviations = allocate(tree->nodes.count, sizeof *deviations);
  for (size_t i = 0; i < noise_batch_count(side, weight); i++) {
    uint64_t *totals = tree_weigh(tree, side, &side->runs.batches.items[i], weight);
    tree_add_up(tree, totals);
    FOR_EACH_IN_POOL (const Node, node, &tree->nodes)
      deviations_add(&deviations[node->number], side, i, totals[node->number],
                     node->total[is_base]);
    free(totals);
  }
  FOR_EACH_IN_POOL (Node, node, &tree->nodes)
    node->noise =
        hypot(node->noise, noise_of(side, weight, node->total[is_base], deviations[node->number]));
  free(deviations);
}

static uint64_t size_of(const Node *node) {
  return node->total[0] > node->total[1] ? node->total[0] : node->total[1];
}

int node_compare_interest(const Node *left, const Node *right) {
  return left->change != right->change ? ORDER(right->change, left->change)
                                       : ORDER(size_of(right), size_of(left));
}

static int compare_nodes(const void *left_item, const void *right_item) {
  const Node *left = *(Node *const *)left_item, *right = *(Node *const *)right_item;
  int orders[] = {ORDER(right->change, left->change),
                  ORDER(right->total[0], left->total[0]),
                  strcmp(left->place->function, right->place->function),
                  strcmp(left->place->file, right->place->file),
                  ORDER(left->place->line, right->place->line),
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
  }
}

static void put_in_order(Tree *tree) {
  for (size_t i = tree->nodes.count; i--;) {
    Node *node = pool_at(&tree->nodes, i);
    if (tree->results->base)
      node->change = change_beyond(node->total[0], node->total[1], node->noise);
    FOR_EACH (child, &node->children)
      node->change = (*child)->change > node->change ? (*child)->change : node->change;
    vector_sort(&node->children, compare_nodes);
  }
}

// Memory is followed from the outermost call to the line that got it, in every column.
static MetricSet summed_metrics(const Layout *layout, TreeKind kind) {
  MetricSet summed = layout_inclusive_metrics(layout);
  for (unsigned i = 0; layout->level && kind != TREE_OF_PATHS && i < layout->metrics.count; i++)
    if (!layout->metrics.items[i].derivation)
      summed |= 1U << i;
  return summed;
}

void tree_init(Tree *tree, const Results *results, TreeKind kind) {
  const Results *base = kind == TREE_OF_PATHS ? NULL : results->base;
  MetricSet weight = results->layout.weight;
  *tree = (Tree){
      results,
      kind,
      weight,
      summed_metrics(&results->layout, kind),
      .line_sets = line_sets_create(),
      .places = {sizeof(Location), .item_size = sizeof(Location)},
      .nodes = {offsetof(Node, children),
                .item_size = sizeof(Node) + results->layout.metrics.count * sizeof(uint64_t)}};
  Location nowhere = location_of_kind(AT_SITE);
  tree->root = pool_get(&tree->nodes, &(Node){.place = pool_get(&tree->places, &nowhere)});
  tree->root->origin = tree->root->place;
  tree->names = names_of(results, &tree->strings);
  add_records((Grower){tree, results, .profile = &results->profile}, weight);
  if (base)
    add_records((Grower){tree, base, .profile = &base->profile},
                noise_weight_in_base(results, weight));
  add_up(tree);
  if (kind == TREE_OF_PATHS)
    return;
  tree->has_noise = noise_is_shown(results, weight);
  if (tree->has_noise)
    add_noise(tree, results, weight);
  if (tree->has_noise && base)
    add_noise(tree, base, noise_weight_in_base(results, weight));
  put_in_order(tree);
}

char *tree_call_lines(Tree *tree, const Node *node) {
  enum { MOST_SHOWN = 4 };
  if (node->place->call_line)
    return string_format("%s:%u", names_path(&tree->names, node->place->call_file),
                         node->place->call_line);
  Text text = {0};
  const char *file = NULL;
  size_t count = 0;
  bool has_unknown = false;
  FOR_EACH_IN_LINE_SET (entry, &tree->line_sets, node->call_lines) {
    has_unknown |= !entry->line;
    if (!entry->line || count++ >= MOST_SHOWN)
      continue;
    if (entry->file == file)
      text_printf(&text, ",%u", entry->line);
    else
      text_printf(&text, "%s%s:%u", file ? " " : "", names_path(&tree->names, entry->file),
                  entry->line);
    file = entry->file;
  }
  if (count > MOST_SHOWN)
    text_printf(&text, " and %zu more", count - MOST_SHOWN);
  if (count && has_unknown)
    text_append(&text, " and elsewhere");
  return text_release(&text);
}

char *tree_title(Tree *tree, const Node *node, bool is_full) {
  const Location *place = node->place;
  if (node->owner)
    return owner_title(node->owner);
  if (*place->function && place->kind != AT_LINE) {
    // With a base, it is short already.
    const char *name =
        is_full || tree->results->base ? place->function : names_function(&tree->names, place);
    return names_needs_file(&tree->names, node->origin)
               ? string_format("%s (%s)", name, names_file(&tree->names, node->origin->file))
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
  pool_finish(&tree->line_sets);
  names_finish(&tree->names);
  string_map_finish(&tree->strings);
}
