#undef _FORTIFY_SOURCE  // it forbids jumps between stacks
#include "threads.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstring>
#include <deque>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;
char* dynamic_shared;

namespace {

constexpr int MOST_THREADS = 1024, STACK_BYTES = 1 << 16, MOST_SHARED_BYTES = 1 << 18;

struct Copy { char* to; const char* from; int size; };

struct Thread {
  jmp_buf place;
  unsigned exchanges;
  bool flag;
  std::deque<std::vector<Copy>> copy_groups;  // the last is still open
};

struct Barrier { std::vector<int> waiting; bool flag; };

Thread threads[MOST_THREADS];
Barrier named_barriers[16], warp_barriers[MOST_THREADS / 32];
alignas(16) char shown[MOST_THREADS / 32][2][32][LANE_BYTES];
std::vector<int> ready;
int current, unfinished;
jmp_buf scheduler;
void (*kernel)(void**);
void** arguments;

void pause() {
  if (!_setjmp(threads[current].place)) _longjmp(scheduler, 1);
}

void run_kernels() {
  for (;; --unfinished) pause(), kernel(arguments);
}

bool wait_at(Barrier& barrier, unsigned count, bool flag) {
  barrier.waiting.push_back(current), barrier.flag |= flag;
  if (barrier.waiting.size() == count) {
    for (int t : barrier.waiting) threads[t].flag = barrier.flag, ready.push_back(t);
    barrier.waiting.clear(), barrier.flag = false;
  }
  pause();
  return threads[current].flag;
}

void start_thread(int t) {
  static char stacks[MOST_THREADS][STACK_BYTES];
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks[t], 0, STACK_BYTES}, current = t;
  makecontext(&context, run_kernels, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

void resume_thread(int t) {
  current = t, threadIdx = {t % blockDim.x, t / blockDim.x, 0};
  if (!_setjmp(scheduler)) _longjmp(threads[t].place, 1);
}

char* before_guard_page() {
  const int size = MOST_SHARED_BYTES, flags = MAP_PRIVATE | MAP_ANONYMOUS;
  char* end = (char*)mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, flags, -1, 0) + size;
  mprotect(end, size, PROT_NONE);
  return end;
}

}  // namespace

bool block_barrier(unsigned name, unsigned count, bool flag) {
  return wait_at(named_barriers[name], count, flag);
}

const char* exchange(const void* mine, int size) {
  auto& lanes = shown[current / 32][threads[current].exchanges++ % 2];
  memcpy(lanes[current % 32], mine, size);
  wait_at(warp_barriers[current / 32], 32, false);
  return lanes[0];
}

void defer_copy(char* to, const char* from, int size) {
  memset(to, 0xFF, 16);
  threads[current].copy_groups.back().push_back({to, from, size});
}

void close_copy_group() { threads[current].copy_groups.emplace_back(); }

void finish_copy_groups(int pending) {
  for (auto& groups = threads[current].copy_groups; groups.size() > pending + 1u; groups.pop_front())
    for (Copy copy : groups.front()) memcpy(memset(copy.to, 0, 16), copy.from, copy.size);
}

// Returns false if some threads wait for others that never come.
extern "C" bool launch(void (*function)(void**), void** values, const dim3* shape, int shared_bytes) {
  static char* const shared_end = before_guard_page();
  static int started = 0;
  kernel = function, arguments = values, gridDim = shape[0], blockDim = shape[1];
  dynamic_shared = shared_end - (shared_bytes + 127) / 128 * 128;
  const int count = blockDim.x * blockDim.y;
  while (started < count) start_thread(started++);

  for (unsigned block = 0; block < gridDim.x * gridDim.y; ++block) {
    blockIdx = {block % gridDim.x, block / gridDim.x, 0}, unfinished = count;
    memset(dynamic_shared, 0xFF, shared_end - dynamic_shared);
    for (int t = 0; t < count; ++t) {
      threads[t].exchanges = 0, threads[t].copy_groups.assign(1, {});
      ready.push_back(block % 2 ? t : count - 1 - t);
    }
    while (!ready.empty()) {
      const int t = ready.back();
      ready.pop_back(), resume_thread(t);
    }
    if (unfinished) {
      for (Barrier& barrier : named_barriers) barrier = {};
      for (Barrier& barrier : warp_barriers) barrier = {};
      started = 0;
      return false;
    }
  }
  return true;
}
