// There is one tree, and each weight has a list with a number for each of its nodes.
#include "report/formats/html_flame.h"

#include "report/passes/noise.h"
#include "report/passes/tree.h"

#include <math.h>

typedef struct {
  JsonWriter *json;
  Tree tree;
  // For each weight, the own values of the nodes: of the results, and of the base or null.
  uint64_t *own[MOST_METRICS + 1][2];
  // By the numbers of the nodes: not 0 if the node, or one under it, has some weight.
  uint64_t *is_weighty;
  // The nodes that are written, in pre-order.
  VECTOR(const Node *) nodes;
  // Many nodes stand for one function. These are the first for each; and from their keys to their
  // positions plus 1.
  VECTOR(const Node *) labelled;
  StringMap positions;
} FlameWriter;

static uint64_t label_position(FlameWriter *writer, const Node *node) {
  const Location *place = node->place;
  char *key =
      string_format("%p %p %p %p %u", (const void *)place->function, (const void *)place->file,
                    (const void *)place->label, (const void *)node->owner,
                    *place->function && place->kind != AT_LINE ? 0 : place->line + 1);
  if (!string_map_get(&writer->positions, key)) {
    vector_push(&writer->labelled, node);
    string_map_put(&writer->positions, key, map_number(writer->labelled.count));
  }
  uint64_t position = (uintptr_t)string_map_get(&writer->positions, key) - 1;
  free(key);
  return position;
}

// Two numbers for each: its label and its depth.
static void write_nodes(FlameWriter *writer, const Node *parent, unsigned depth) {
  FOR_EACH (node, &parent->children) {
    if (!writer->is_weighty[(*node)->number])
      continue;
    vector_push(&writer->nodes, *node);
    json_write_count(writer->json, NULL, label_position(writer, *node));
    json_write_count(writer->json, NULL, depth);
    write_nodes(writer, *node, depth + 1);
  }
}

static void write_label(FlameWriter *writer, const Node *node) {
  JsonWriter *json = writer->json;
  char *shown = tree_title(&writer->tree, node, false),
       *full = tree_title(&writer->tree, node, true);
  Division division = writer->tree.results->request->division;
  json_open(json, NULL, '{');
  json_write_string(json, "shown", shown);
  json_write_string(json, "full", full);
  json_write_string(json, "function", node->place->kind == AT_CALL ? node->place->function : "");
  json_write_string(json, "file", node->origin->file);
  json_write_count(json, "line", node->origin->line);
  json_write_boolean(json, "isOwner",
                     division && node->parent == writer->tree.root && !*node->place->function &&
                         !*node->place->file);
  json_close(json, '}');
  free(shown);
  free(full);
}

// The list is empty if all of it would be 0.
static void write_values(FlameWriter *writer, const char *key, const uint64_t *values) {
  bool has_any = false;
  FOR_EACH (node, &writer->nodes)
    has_any |= values && values[(*node)->number];
  json_open(writer->json, key, '[');
  for (size_t i = 0; has_any && i < writer->nodes.count; i++)
    json_write_count(writer->json, NULL, values[writer->nodes.items[i]->number]);
  json_close(writer->json, ']');
}

static void weigh(FlameWriter *writer, const Weights *weights) {
  Tree *tree = &writer->tree;
  const Results *results = tree->results, *base = results->base;
  writer->is_weighty = allocate(tree->nodes.count, sizeof(uint64_t));
  for (size_t i = 0; i < weights->count; i++) {
    MetricSet weight = weights->items[i];
    // Such a tool's calls are on no path.
    if (i && results->layout.has_call_sites && weight == 1U << CALLS_COLUMN)
      continue;
    writer->own[i][0] = tree_weigh(tree, results, &results->profile, weight);
    if (base)
      writer->own[i][1] =
          tree_weigh(tree, base, &base->profile, noise_weight_in_base(results, weight));
    for (size_t node = 0; node < tree->nodes.count; node++)
      writer->is_weighty[node] |= writer->own[i][0][node] || (base && writer->own[i][1][node]);
  }
  tree_add_up(tree, writer->is_weighty);
}

// For each node, a position in a list of texts, since many have the same.
static void write_call_lines(FlameWriter *writer) {
  Tree *tree = &writer->tree;
  Map positions = {0};
  VECTOR(const Node *) firsts = {0};
  json_open(writer->json, "calledAt", '[');
  FOR_EACH (node, &writer->nodes) {
    const void *key = map_number((*node)->call_lines + UINT64_C(1));
    if (!map_get(&positions, key)) {
      vector_push(&firsts, *node);
      map_put(&positions, key, map_number(firsts.count));
    }
    json_write_count(writer->json, NULL, (uintptr_t)map_get(&positions, key) - 1);
  }
  json_close(writer->json, ']');
  json_open(writer->json, "callLines", '[');
  FOR_EACH (node, &firsts) {
    char *lines = tree_call_lines(tree, *node);
    json_write_string(writer->json, NULL, lines);
    free(lines);
  }
  json_close(writer->json, ']');
  vector_finish(&firsts);
  map_finish(&positions);
}

static void write_noise(FlameWriter *writer) {
  json_open(writer->json, "noise", '[');
  for (size_t i = 0; writer->tree.has_noise && i < writer->nodes.count; i++)
    json_write_count(writer->json, NULL, (uint64_t)ceil(writer->nodes.items[i]->noise));
  json_close(writer->json, ']');
}

void html_write_flame(JsonWriter *json, const Results *results, const Weights *weights) {
  if (results->layout.has_experiments || results_are_of_coverage(results))
    return;
  FlameWriter writer = {.json = json};
  tree_init(&writer.tree, results, TREE_OF_FUNCTIONS);
  weigh(&writer, weights);
  json_open(json, "flame", '{');
  json_open(json, "nodes", '[');
  write_nodes(&writer, writer.tree.root, 1);
  json_close(json, ']');
  json_open(json, "labels", '[');
  FOR_EACH (node, &writer.labelled)
    write_label(&writer, *node);
  json_close(json, ']');
  json_open(json, "weights", '[');
  for (size_t i = 0; i < weights->count; i++) {
    json_open(json, NULL, '{');
    write_values(&writer, "own", writer.own[i][0]);
    write_values(&writer, "before", writer.own[i][1]);
    json_close(json, '}');
    free(writer.own[i][0]);
    free(writer.own[i][1]);
  }
  json_close(json, ']');
  write_call_lines(&writer);
  write_noise(&writer);
  json_close(json, '}');
  free(writer.is_weighty);
  vector_finish(&writer.nodes);
  vector_finish(&writer.labelled);
  string_map_finish(&writer.positions);
  tree_finish(&writer.tree);
}
