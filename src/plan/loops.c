#include "plan/loops.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "ir/locations.h"

static LLVMValueRef terminator_of(const Graph *graph, uint32_t node) {
  return LLVMGetBasicBlockTerminator(graph->items[node].block);
}

// An exception leaves a loop as it does a function, with no hook. And a coroutine that suspends
// has not left.
static bool is_ordinary_way(Edge edge) {
  if (LLVMIsAInvokeInst(edge.terminator))
    return edge.successor == 0;
  return !LLVMIsASwitchInst(edge.terminator) || edge.successor != 0 ||
         !string_starts_with(called_intrinsic(LLVMGetOperand(edge.terminator, 0)),
                             "llvm.coro.suspend");
}

static void add_edge(Loop *loop, Edges *edges, Edge edge) {
  if (!LLVMIsABranchInst(edge.terminator) && !LLVMIsASwitchInst(edge.terminator) &&
      !(LLVMIsAInvokeInst(edge.terminator) && edge.successor == 0))
    loop->obstacle = "it is entered or left by a jump that cannot hold a hook";
  vector_push(edges, edge);
}

static LLVMMetadataRef place_in_notes(LLVMValueRef jump) {
  LLVMValueRef start = metadata_operand(instruction_loop_notes(jump), 1);
  LLVMMetadataRef place = start ? LLVMValueAsMetadata(start) : NULL;
  return place && LLVMGetMetadataKind(place) == LLVMDILocationMetadataKind ? place : NULL;
}

// A jump back has the loop's notes. After an earlier rewrite, it may be one of ours or lead to one.
static LLVMMetadataRef start_of_statement(const Graph *graph, uint32_t header) {
  FOR_EACH (latch, &graph->items[header].predecessors)
    if (*latch >= header && place_in_notes(terminator_of(graph, *latch)))
      return place_in_notes(terminator_of(graph, *latch));
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(graph->items[header].block)) {
    LLVMValueRef jump = LLVMIsAInstruction(LLVMGetUser(use));
    if (jump && !graph_find(graph, LLVMGetInstructionParent(jump)) && place_in_notes(jump))
      return place_in_notes(jump);
  }
  return NULL;
}

// Whether the block may make a call return again: setjmp after a longjmp, or vfork after an _exit.
static bool resumes_call(LLVMBasicBlockRef last) {
  LLVMValueRef call = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(last));
  const char *name = call && instruction_is_call(call) ? ir_name(LLVMGetCalledValue(call)) : "";
  return strstr(name, "longjmp") || string_equals(name, "_exit");
}

static bool ends_otherwise(LLVMBasicBlockRef last) {
  return !resumes_call(last);
}

// For each node, whether every end that it leads to resumes a call. The caller frees it.
static bool *find_ways_back(const Graph *graph) {
  bool *goes_back = graph_find_ways_out(graph, resumes_call),
       *goes_on = graph_find_ways_out(graph, ends_otherwise);
  for (size_t i = 0; i < graph->count; i++)
    goes_back[i] &= !goes_on[i];
  free(goes_on);
  return goes_back;
}

static void note_calls_that_return_twice(const Graph *graph, Loop **by_header, uint32_t node) {
  FOR_EACH_INSTRUCTION (call, graph->items[node].block)
    if (instruction_is_call(call) && attribute_is_set(call, ON_FUNCTION, "returns_twice"))
      for (int32_t loop = graph->items[node].loop; loop != NO_LOOP;
           loop = graph->items[loop].outer_loop)
        by_header[loop]->can_be_resumed = true;
}

// The way to a longjmp does not leave a loop that the jump may resume, unless the loop's own test
// has chosen that way.
static void sort_edge(const Graph *graph, Loop **by_header, const bool *goes_back, uint32_t from,
                      unsigned successor) {
  Edge edge = {terminator_of(graph, from), successor};
  uint32_t to = graph->items[from].successors.items[successor];
  for (int32_t left = graph->items[from].loop;
       left != NO_LOOP && !graph_loop_contains(graph, left, to) && is_ordinary_way(edge);
       left = graph->items[left].outer_loop) {
    Loop *loop = by_header[left];
    if (!loop->can_be_resumed || !goes_back[to] || edge.terminator == loop->to_body.terminator)
      add_edge(loop, &loop->exits, edge);
  }
  Loop *entered = by_header[to];
  if (entered && from < to)
    add_edge(entered, &entered->entries, edge);
}

static bool is_named(const Graph *graph, uint32_t node, const char *name) {
  return string_starts_with(LLVMGetBasicBlockName(graph->items[node].block), name);
}

static bool can_exit(const Graph *graph, int32_t loop, uint32_t node) {
  FOR_EACH (successor, &graph->items[node].successors)
    if (LLVMIsABranchInst(terminator_of(graph, node)) &&
        !graph_loop_contains(graph, loop, *successor))
      return true;
  return false;
}

// Clang's names for the blocks settle it. Without them, `while (x)` and `while (1) if (!x) break;`
// look alike, and both count as a test at the top.
static bool leads_to_body(const Graph *graph, int32_t loop, uint32_t node) {
  const Indices *successors = &graph->items[node].successors;
  if (successors->count != 2 || !LLVMIsABranchInst(terminator_of(graph, node)) ||
      !graph_loop_contains(graph, loop, successors->items[0]))
    return false;
  if (is_named(graph, loop, "for.cond") || is_named(graph, loop, "while.cond"))
    return is_named(graph, successors->items[0], "for.body") ||
           is_named(graph, successors->items[0], "while.body");
  return can_exit(graph, loop, node);
}

// The test is the first such branch, if every trip must pass it and none is tested at its end.
static Edge find_way_to_body(const Graph *graph, int32_t loop) {
  if (is_named(graph, loop, "do.body") || is_named(graph, loop, "while.body"))
    return (Edge){0};
  uint32_t last = 0, furthest = (uint32_t)loop;
  FOR_EACH (latch, &graph->items[loop].predecessors) {
    if (*latch >= (uint32_t)loop && can_exit(graph, loop, *latch))
      return (Edge){0};
    last = *latch > last ? *latch : last;
  }
  for (uint32_t node = (uint32_t)loop; node < last; node++) {
    if (!graph_loop_contains(graph, loop, node))
      continue;
    if (graph->items[node].loop == loop && furthest <= node && leads_to_body(graph, loop, node))
      return (Edge){terminator_of(graph, node), 0};
    FOR_EACH (successor, &graph->items[node].successors) {
      if (*successor == (uint32_t)loop)
        return (Edge){0};
      if (*successor > furthest && graph_loop_contains(graph, loop, *successor) &&
          is_ordinary_way((Edge){terminator_of(graph, node),
                                 (unsigned)(successor - graph->items[node].successors.items)}))
        furthest = *successor;
    }
  }
  return (Edge){0};
}

static bool is_jumped_back_to(const Graph *graph, uint32_t node) {
  FOR_EACH (predecessor, &graph->items[node].predecessors)
    if (*predecessor >= node)
      return true;
  return false;
}

// Inlining may leave only our code in the half of a block that keeps its name.
static bool is_added(Mark earlier_code, LLVMBasicBlockRef block) {
  const char *name = LLVMGetBasicBlockName(block);
  return !string_starts_with(name, "for.") && !string_starts_with(name, "while.") &&
         !string_starts_with(name, "do.") && block_is_ours(earlier_code, block);
}

// Maps each block that an earlier rewrite has added to the program's block that it leads to.
static Map find_added_blocks(LLVMValueRef function, Mark earlier_code) {
  Map leads_to = {0};
  Blocks known = {0};
  FOR_EACH_BLOCK (block, function)
    if (earlier_code.node && !is_added(earlier_code, block))
      vector_push(&known, block);
  while (known.count) {
    LLVMBasicBlockRef block = known.items[--known.count], beyond = map_get(&leads_to, block);
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
      LLVMValueRef jump = LLVMIsAInstruction(LLVMGetUser(use));
      LLVMBasicBlockRef from = jump ? LLVMGetInstructionParent(jump) : NULL;
      if (!from || map_get(&leads_to, from) || !is_added(earlier_code, from))
        continue;
      map_put(&leads_to, from, beyond ? beyond : block);
      vector_push(&known, from);
    }
  }
  vector_finish(&known);
  return leads_to;
}

Loops loops_find(LLVMValueRef function, Mark earlier_code) {
  Map added = find_added_blocks(function, earlier_code);
  Graph graph = graph_without(function, &added);
  map_finish(&added);
  size_t count = 0;
  for (uint32_t i = 0; i < graph.count; i++)
    count += graph.items[i].loop == (int32_t)i;
  Loops loops = {.items = allocate(count, sizeof(Loop))};
  Loop **by_header = allocate(graph.count, sizeof *by_header);
  for (uint32_t i = 0; i < graph.count; i++) {
    const GraphNode *node = &graph.items[i];
    if (node->loop != (int32_t)i) {
      loops.irreducible_count += is_jumped_back_to(&graph, i);
      continue;
    }
    const Loop *outer = node->outer_loop == NO_LOOP ? NULL : by_header[node->outer_loop];
    by_header[i] = &loops.items[loops.count++];
    *by_header[i] = (Loop){node->block, outer ? outer->depth + 1 : 1,
                           .to_body = find_way_to_body(&graph, (int32_t)i),
                           .place = start_of_statement(&graph, i)};
  }
  for (uint32_t i = 0; i < graph.count; i++)
    if (graph.items[i].loop != NO_LOOP)
      note_calls_that_return_twice(&graph, by_header, i);
  bool *goes_back = count ? find_ways_back(&graph) : NULL;
  for (uint32_t i = 0; count && i < graph.count; i++)
    for (unsigned j = 0; j < graph.items[i].successors.count; j++)
      sort_edge(&graph, by_header, goes_back, i, j);
  free(goes_back);
  free(by_header);
  graph_finish(&graph);
  return loops;
}

void loops_finish(Loops *loops) {
  FOR_EACH (loop, loops) {
    vector_finish(&loop->entries);
    vector_finish(&loop->exits);
  }
  free(loops->items);
}
