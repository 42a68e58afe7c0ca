// A tiled matrix product.
enum { TILE = 16 };

__global__ void multiply(const float *left, const float *right, float *product, int side) {
  __shared__ float left_tile[TILE][TILE], right_tile[TILE][TILE];
  int x = THREAD % TILE, y = THREAD / TILE;
  int row = BLOCK / (side / TILE) * TILE + y, column = BLOCK % (side / TILE) * TILE + x;
  float sum = 0;
  for (int start = 0; start < side; start += TILE) {
    left_tile[y][x] = left[row * side + start + x];
    right_tile[y][x] = right[(start + y) * side + column];
    BARRIER();
    for (int i = 0; i < TILE; i++)
      sum += left_tile[y][i] * right_tile[i][x];
    BARRIER();
  }
  product[row * side + column] = sum;
}
