# Finds the system's packages. Nothing is downloaded.

if(WARPTUNE_STATIC)
    set(Boost_USE_STATIC_LIBS ON)
    find_library(SQLite3_LIBRARY libsqlite3.a REQUIRED)
    add_link_options(-static-libstdc++ -static-libgcc)
endif()

find_package(Threads REQUIRED)
find_package(SQLite3 3.22 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
# This and toml++ are used as headers only, so that nothing depends on their shared libraries.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

if(NOT WARPTUNE_TUNER)
    return()
endif()

find_package(Boost REQUIRED COMPONENTS program_options)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

option(WARPTUNE_MPI "Let the ranks of an MPI job share a search, if MPI is found" ON)
if(WARPTUNE_MPI)
    find_package(MPI COMPONENTS C)
endif()

# Headers only: the driver and NVRTC are opened at run time.
find_program(WARPTUNE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(WARPTUNE_NVCC)
    file(REAL_PATH ${WARPTUNE_NVCC} nvcc_path)
    cmake_path(GET nvcc_path PARENT_PATH nvcc_folder)
    cmake_path(GET nvcc_folder PARENT_PATH WARPTUNE_CUDA_ROOT)
endif()
find_path(WARPTUNE_CUDA_INCLUDE_DIR nvrtc.h HINTS ${WARPTUNE_CUDA_ROOT} ENV CUDA_HOME ENV CUDA_PATH
          PATHS /usr/local/cuda PATH_SUFFIXES include)
if(NOT WARPTUNE_CUDA_INCLUDE_DIR)
    message(FATAL_ERROR "No CUDA toolkit found (nvrtc.h). Install one, or set CUDA_HOME; ./run says how.")
endif()
add_library(warptune_cuda_headers INTERFACE)
target_include_directories(warptune_cuda_headers SYSTEM INTERFACE ${WARPTUNE_CUDA_INCLUDE_DIR})
