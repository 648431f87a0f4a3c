extern "C" __global__ void saxpy(int count, float scale, const float *x, float *y) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) y[index] = scale * x[index] + y[index];
}
