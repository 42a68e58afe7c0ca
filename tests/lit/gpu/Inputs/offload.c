void scale(float *data, int count, float *result) {
  float sum = 0;
#pragma omp target teams distribute parallel for map(data[0 : count]) reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += data[i] *= 2;
  *result = sum;
}
