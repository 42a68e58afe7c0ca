// A small fuzzer for a function LLVMFuzzerTestOneInput. It keeps the inputs that take new edges,
// and pastes into them the values that the code was seen to compare with.
//
//   instrumentor cc --runtime fuzzer.c -O2 target.c -o target && ./target [RUNS]
#include <instrumentor/tool.h>
#include <stdio.h>
#include <stdlib.h>

enum { INPUT_SIZE = 16, MOST_INPUTS = 1 << 10, MOST_WORDS = 1 << 10 };

typedef struct {
  uint8_t bytes[INPUT_SIZE];
} Input;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct instrumentor_map edges, known_words;
static bool took_new_edge;
static Input inputs[MOST_INPUTS];
static uint64_t words[MOST_WORDS], input_count = 1, word_count = 1;

static void learn(int64_t word) {
  if (word_count < MOST_WORDS && !instrumentor_map_put(&known_words, (uint64_t)word, 1))
    words[word_count++] = (uint64_t)word;
}

void __instrumentor_pre_edge(const struct instrumentor_site *site) {
  took_new_edge |= !instrumentor_map_put(&edges, site->hash, 1);
}

// A constant is nearly always on the right.
void __instrumentor_pre_compare(int64_t right) {
  learn(right);
}

void __instrumentor_pre_branch(const int64_t *case_values, int32_t num_cases) {
  for (int32_t i = 0; i < num_cases; i++)
    learn(case_values[i]);
}

static uint64_t random_below(uint64_t bound) {
  static uint64_t state;
  state = state * UINT64_C(6364136223846793005) + 1;
  return (state >> 33) % bound;
}

static Input mutate(Input input) {
  size_t size = (size_t)1 << random_below(4), offset = random_below(INPUT_SIZE - size + 1);
  uint64_t word = random_below(2) ? words[random_below(word_count)] : random_below(UINT32_MAX);
  memcpy(input.bytes + offset, &word, size);
  return input;
}

int main(int argc, char **argv) {
  for (long runs = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000; runs > 0; runs--) {
    Input input = mutate(inputs[random_below(input_count)]);
    took_new_edge = false;
    LLVMFuzzerTestOneInput(input.bytes, INPUT_SIZE);
    if (took_new_edge && input_count < MOST_INPUTS)
      inputs[input_count++] = input;
  }
  printf("no crash; %llu inputs kept\n", (unsigned long long)input_count);
  return 0;
}
