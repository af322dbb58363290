// For ranks.py: a tiny kernel that is quickest with MODE 5. The other modes take a fifth longer or more.
__global__ void spin(volatile float* out) {
    for (int turn = 0; turn < (MODE == 5 ? 1 : 32 + MODE); turn++) out[threadIdx.x] = 1;
}
