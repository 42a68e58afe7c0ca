// A real program to instrument: it encodes a picture as a PNG with stb, decodes that as many times
// as its argument says, and compares.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The analyser is for our code, not for the library's.
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { SIDE = 256, CHANNELS = 3, SIZE = SIDE * SIDE * CHANNELS };

static unsigned char picture[SIZE], png[2 * SIZE];
static int png_size;

static void paint(void) {
  for (int i = 0; i < SIZE; i++) {
    int x = i / CHANNELS % SIDE, y = i / CHANNELS / SIDE;
    picture[i] = (unsigned char)((x * x + y * y) / (32 + 16 * (i % CHANNELS)) + (x ^ y) % 7);
  }
}

static void keep_png(void *unused, void *bytes, int size) {
  (void)unused;
  memcpy(png + png_size, bytes, (size_t)size);
  png_size += size;
}

static int decodes_to_picture(void) {
  int width, height, channels;
  unsigned char *decoded = stbi_load_from_memory(png, png_size, &width, &height, &channels, 0);
  int is_same = decoded && memcmp(decoded, picture, SIZE) == 0;
  stbi_image_free(decoded);
  return is_same;
}

int main(int argc, char **argv) {
  paint();
  stbi_write_png_to_func(keep_png, NULL, SIDE, SIDE, CHANNELS, picture, 0);
  for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--)
    if (!decodes_to_picture())
      return 1;
  printf("%d bytes of pixels came back unchanged from a PNG of %d\n", SIZE, png_size);
  return 0;
}
