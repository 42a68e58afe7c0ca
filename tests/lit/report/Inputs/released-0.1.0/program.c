static double cells[8];

static double scaled(int index) {
  return cells[index] * 2 + 1;
}

static int depth(int left) {
  return left ? depth(left - 1) + 1 : 0;
}

void never(void) {
  cells[0] = 0;
}

int main(void) {
  for (int i = 0; i < 8; i++)
    cells[i] = scaled(i);
  return depth(3) != 3;
}
