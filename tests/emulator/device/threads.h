// CUDA's threads as coroutines. Thread blocks run one after another.
//
// A thread runs until it must wait, and those released last run first. So a warp gets as far ahead
// of the others as its barriers allow, and a missing barrier shows as a wrong result.
#pragma once

struct dim3 { unsigned x, y, z; };
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern char* dynamic_shared;  // filled with NaN for each block, and ending at a guard page

// Waits until `threads` threads have reached the barrier, and tells if any of them had `flag`.
bool block_barrier(unsigned name, unsigned threads, bool flag = false);

// Shows `size` bytes to the warp, and waits for all its lanes. Returns lane 0's, with the others'
// LANE_BYTES apart.
constexpr int LANE_BYTES = 32;
const char* exchange(const void* mine, int size);

// Asynchronous copies land as late as they may.
void defer_copy(char* to, const char* from, int size);
void close_copy_group();
void finish_copy_groups(int pending);
