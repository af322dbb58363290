// The device function that arguments.cu only declares. It has that file's macro, with another value.
#ifndef SHIFT
#define SHIFT 3
#endif

__device__ float shape(float v) {
    return v * v + SHIFT;
}

#undef SHIFT
