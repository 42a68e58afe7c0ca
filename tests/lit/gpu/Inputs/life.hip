// Launches a kernel, and goes on in the way that the argument names.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
__global__ void fill(int *cells) { cells[threadIdx.x] = 1; }
static hipStream_t stream;
static const pid_t parent = getpid();
static void launch() {
  fill<<<1, 32, 0, stream>>>(nullptr);
  printf("launch: %d\n", hipGetLastError());
}
#define IS(way) !strcmp(words[1], way)
int main(int, char **words) {
  if (IS("atexit"))
    atexit([] { std::thread(launch).join(); });
  if (IS("child"))
    (void)hipFree(nullptr), atexit([] {
      if (getpid() != parent)
        _exit(0);
    });
  if (IS("thread"))
    std::thread(launch).join();
  else if (!IS("none"))
    launch();
  if (IS("two"))
    (void)hipSetDevice(1), launch();
  if (IS("reset"))
    (void)hipDeviceReset(), launch();
  if (IS("stream"))
    (void)hipSetDevice(1), (void)hipStreamCreate(&stream), (void)hipSetDevice(0), launch();
  fflush(stdout);
  int status = 0;
  if (IS("fork") && !fork())
    execl("/bin/true", "true", nullptr);
  // HIP's own exit handlers cannot run in a child, so it is ended after ours and before those.
  if (IS("child") && !fork())
    exit(0);
  if (IS("fork") || IS("child"))
    wait(&status);
  if (IS("exec"))
    execl("/bin/true", "true", nullptr);
  printf("the end: %d\n", status);
}
