find_library(WARPTUNE_NVRTC_LIBRARY nvrtc HINTS ${WARPTUNE_CUDA_ROOT} ${WARPTUNE_CUDA_INCLUDE_DIR}/..
             PATH_SUFFIXES lib64 lib REQUIRED)
warptune_test(source_test SOURCES compile.cpp preprocess_test.cpp extract_test.cpp program_test.cpp needed_code_test.cpp
                      nvcc_options_test.cpp
              USES warptune_source warptune_cuda_headers ${WARPTUNE_NVRTC_LIBRARY})
target_compile_definitions(source_test PRIVATE WARPTUNE_CUDA_INCLUDE_DIR="${WARPTUNE_CUDA_INCLUDE_DIR}")
